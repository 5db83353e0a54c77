/* A matrix as matrix.c has read it, for plan.c to expand. */
#pragma once

#include "rule.h"
#include "wheelyard/matrix/matrix.h"

/* The `matrix` section's axes, or an entry of `include`. */
typedef struct {
    GPtrArray *torch, *cuda, *python, *os;
    GPtrArray *variants;
} WyGrid;

struct WyMatrix {
    char *name;
    WySourceSpec source;
    GPtrArray *paths, *smoke_scripts;

    WyYaml *root;
    WyVariantAxes *axes;
    GPtrArray *grids;         /* WyGrid: the matrix's own, then each include */
    GPtrArray *excludes;      /* WyRule */
    GPtrArray *whens;         /* WyRule, one for each override */
    GPtrArray *torch_sources; /* the top level's, then each override's; NULL where it has none */
};
