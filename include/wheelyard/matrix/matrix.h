/* A matrix file: one package, its source and its axes. See docs/reference/matrix.md. */
#pragma once

#include "wheelyard/matrix/recipe.h"

typedef struct WyMatrix WyMatrix;

/* Reads and checks a matrix. An error names the file, the line and the fix. */
WyMatrix *wy_matrix_parse(const char *file, const char *text, size_t size, GError **error);
WyMatrix *wy_matrix_load(const char *path, GError **error);
void wy_matrix_free(WyMatrix *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyMatrix, wy_matrix_free)

const char *wy_matrix_name(const WyMatrix *matrix); /* normalised */
const WySourceSpec *wy_matrix_source(const WyMatrix *matrix);

/* Every path that it names, as written: the folder or sdist, patches and scripts. */
const GPtrArray *wy_matrix_paths(const WyMatrix *matrix);
const GPtrArray *wy_matrix_smoke_scripts(const WyMatrix *matrix);
const GPtrArray *wy_matrix_cell_patches(const WyMatrix *matrix); /* those of its overrides */

typedef struct {
    char *id;
    WyBuildConfig target; /* its build config, under the name that JSON gives it */
    bool skipped;         /* torch never shipped it */
    char *reason;         /* why it is skipped or, if it is not, why it may fail; else NULL */
} WyPlannedCell;
WY_DECLARE_RECORD(WyPlannedCell, wy_planned_cell);

/*
 * The cells in the order of the axes, less those excluded, then those included. No id repeats.
 * Unless `only` is empty, just those that one of its items picks: a pattern over ids or their parts
 * ("py3.12"), or a rule ("python=3.12,torch>=2.13"). An item that picks none is an error.
 */
GPtrArray *wy_matrix_plan(const WyMatrix *matrix, const GPtrArray *only, GError **error);

WyRecipe *wy_matrix_recipe(const WyMatrix *matrix, const WyBuildConfig *config);
