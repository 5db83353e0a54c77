/* Finds files on the package index. uv does the asking, so its settings say which index that is. */
#pragma once

#include "wheelyard/compat/stack/build_config.h"

typedef struct {
    char *filename, *url;
    char *sha256; /* NULL if the index gives none */
} WyRemoteFile;
WY_DECLARE_RECORD(WyRemoteFile, wy_remote_file);

/* The file at a URL, with the hash of its "#sha256=" if it has one. */
WyRemoteFile *wy_remote_file_at(const char *url);

/* The sdist that a requirement such as "fused-ops==1.2.0" selects. None of its code is run. */
WyRemoteFile *wy_registry_sdist(const char *requirement, GError **error);

/* The configuration's torch wheel, then those of NVIDIA's libraries that it needs. */
GPtrArray *wy_registry_torch(const WyBuildConfig *config, const char *index, GError **error);
