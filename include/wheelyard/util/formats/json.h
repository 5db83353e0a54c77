/* Jansson with automatic cleanup and GErrors. */
#pragma once

#include "wheelyard/util/base/error.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

json_t *wy_json_parse(const char *text, size_t size, GError **error);

/* Compact, with sorted keys: equal values give equal text. */
char *wy_json_text(const json_t *json);

/* A string, with bytes that are not UTF-8 replaced; null for NULL. */
json_t *wy_json_string(const char *text);
json_t *wy_json_strings(const GPtrArray *strings);

/* A member of an object; NULL or 0 if it is absent or of another type. */
const char *wy_json_get_string(const json_t *object, const char *key);
int64_t wy_json_get_int(const json_t *object, const char *key);
