/* A first matrix for a project, from what its files say. Nothing of the project is run. */
#pragma once

#include "wheelyard/util/base/file.h"

#define WY_MAX_INIT_FILES 20000 /* that are looked at */

/* The matrix's text. `path` is how it is to name the folder. */
char *wy_matrix_init(const char *folder, const char *path, GError **error);
