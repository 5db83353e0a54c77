/* A matrix as matrix.c has read it, for plan.c to expand. */
#pragma once

#include "grid.h"
#include "wheelyard/matrix/fixed.h"

struct WyMatrix {
    char *name;
    WySourceSpec source;
    GPtrArray *paths, *smoke_scripts, *cell_patches;

    char *text;
    GPtrArray *files;
    WyFixed *fixed; /* NULL until wy_matrix_fix() */

    WyYaml *root;
    WyVariantAxes *axes;
    GPtrArray *grids;    /* WyGrid: the matrix's own, then each include */
    GPtrArray *excludes; /* WyRule */
    GPtrArray *whens;    /* WyRule, one for each override */
    GPtrArray *settings; /* WyRecipe: the top level's alone, then each override's alone */
};

/* The parts of the records that a matrix writes: at its top, and under an override's `source`. */
extern const WyRecordType wy_source_keys_type, wy_recipe_keys_type, wy_override_source_keys_type;

/* The tree with its `extends` applied. Adds the absolute path of each file, its own first. */
WyYaml *wy_matrix_extend(const WyYaml *root, GPtrArray *files, GError **error);
