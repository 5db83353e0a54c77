#pragma once

#include "wheelyard/compat/wheel/archive.h"

#include <zip.h>

struct WyArchive {
    zip_t *zip;
    char *label; /* how errors name it */
    GPtrArray *members;
    GHashTable *by_name;
    char *dist_info;
    GError *failure; /* why the bytes of a remote one did not come */
};

/* The two halves of opening one. Between them the caller sets `zip`, unless libzip refuses. */
WyArchive *wy_archive_new(const char *label);
bool wy_archive_list(WyArchive *archive, uint64_t file_size, GError **error);
