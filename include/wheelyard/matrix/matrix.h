/* A matrix file: one package, its source and its axes. See docs/reference/matrix.md. */
#pragma once

#include "wheelyard/matrix/recipe.h"

#define WY_MAX_BASES 32 /* files that one matrix extends, at any depth */

typedef struct WyMatrix WyMatrix;

/*
 * Reads and checks a matrix. An error names the file, the line and the fix. Only a matrix that is
 * loaded from a file may extend others.
 */
WyMatrix *wy_matrix_parse(const char *file, const char *text, size_t size, GError **error);
WyMatrix *wy_matrix_load(const char *path, GError **error);
void wy_matrix_free(WyMatrix *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyMatrix, wy_matrix_free)

/* An empty list that owns matrices. */
GPtrArray *wy_matrix_list_new(void);

const char *wy_matrix_label(const WyMatrix *matrix); /* its file, as messages name it */
const char *wy_matrix_name(const WyMatrix *matrix);  /* normalised */
const WySourceSpec *wy_matrix_source(const WyMatrix *matrix);

/* In UTF-8, and with all that it inherits written out. */
const char *wy_matrix_text(const WyMatrix *matrix);
/* The absolute paths of the file that it was loaded from, and then of those that it extends. */
const GPtrArray *wy_matrix_files(const WyMatrix *matrix);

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
 * So is a matrix that is still open; see fixed.h.
 */
GPtrArray *wy_matrix_plan(const WyMatrix *matrix, const GPtrArray *only, GError **error);
/* Whether wy_matrix_plan() would take this as an item of `only`. */
bool wy_matrix_check_choice(const WyMatrix *matrix, const char *choice, GError **error);

WyRecipe *wy_matrix_recipe(const WyMatrix *matrix, const WyBuildConfig *config);
/* Cells of a matrix that have the same id here have the same recipe, which is slow to make. */
char *wy_matrix_recipe_id(const WyMatrix *matrix, const WyBuildConfig *config);
