/* The text formats inside .dist-info: mail-style headers (METADATA, WHEEL), and RECORD's CSV. */
#pragma once

#include "wheelyard/util/formats/record.h"

typedef struct {
    GPtrArray *lines; /* one for each header, with its continuation lines and no final newline */
    char *body;
} WyHeaders;
WY_DECLARE_RECORD(WyHeaders, wy_headers);

WyHeaders *wy_headers_parse(const char *text);
char *wy_headers_format(const WyHeaders *headers);

GPtrArray *wy_headers_all(const WyHeaders *headers, const char *name);
char *wy_headers_first(const WyHeaders *headers, const char *name);
/* Puts one header for each value where the first of that name stood, or else at the end. */
void wy_headers_replace(WyHeaders *headers, const char *name, const GPtrArray *values);

/* Maps each path in a RECORD to the rest of its row, "HASH,SIZE". */
GHashTable *wy_rows_parse(const char *text);
void wy_rows_append(GString *text, const char *path, const char *rest);
