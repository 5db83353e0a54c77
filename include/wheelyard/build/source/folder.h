/* A folder as a source. */
#pragma once

#include "wheelyard/util/base/error.h"

/* Packs a matrix's folder, less what tools leave behind and the absolute paths in `leave_out`. */
bool wy_source_pack_folder(const char *folder, const char *archive, const GPtrArray *leave_out,
                           GError **error);

/*
 * Unpacks into the folder `*tree`. An sdist keeps everything in one folder, which `*tree` becomes.
 */
bool wy_source_unpack_sdist(const char *archive, char **tree, GError **error);
