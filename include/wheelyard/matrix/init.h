/* A first matrix for a project, from what its files say. Nothing of the project is run. */
#pragma once

#include "wheelyard/matrix/recipe.h"

#define WY_MAX_INIT_FILES 20000 /* that are looked at */
#define WY_MAX_INIT_FILE_BYTES (4 * WY_MIB)

typedef struct {
    const char *root;           /* a folder that holds the source's files */
    const WySourceSpec *source; /* how the matrix is to name them */
    const char *version;        /* what git describes a folder as; or NULL */

    /* For a matrix of one cell, in which a NULL torch, CUDA or Python is chosen; else NULL. */
    const WyBuildConfig *cell;
    const char *preferred_python; /* chosen if it will do; or NULL */
    const GPtrArray *gpu_archs;   /* or NULL */
} WyInitRequest;

/* The matrix's text. Its comments give the reason for each setting. */
char *wy_matrix_init(const WyInitRequest *request, GError **error);

/* The distribution that provides a module, as "yaml" gives "PyYAML"; NULL if it is not known. */
char *wy_module_distribution(const char *module);
