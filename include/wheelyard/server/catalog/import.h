/* Other people's wheels in the catalog. They keep their origin's URL. */
#pragma once

#include "wheelyard/server/pipeline/pipeline.h"

/* What reading a wheel gave, which is all that the catalog needs: its bytes stay where they are. */
typedef struct {
    char *origin;
    char *sha256;
    int64_t size;
    WyManifest *manifest;
    GPtrArray *ruled_out; /* its cached verdicts */

    /* To test it for a channel, the wheel and its METADATA are uploaded as blobs too. */
    WyBuildConfig *test;
    char *metadata;
    GPtrArray *skip_load;
} WyImport;
WY_DECLARE_RECORD(WyImport, wy_import);

WyImport *wy_import_read(const char *path, const char *filename, const char *origin,
                         GError **error);

/* In a transaction. Sets `release` to that of the test, if one was asked for. */
bool wy_import_add(WyStore *store, const WyImport *import, bool *is_new, int64_t *release,
                   GError **error);
