#pragma once

#include "wheelyard/compat/wheel/archive.h"

#include <zip.h>

struct WyArchive {
    zip_t *zip;
    char *label; /* how errors name it */
    GPtrArray *members;
    GHashTable *by_name;
    char *dist_info;
};
