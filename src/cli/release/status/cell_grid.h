/* Cells as a grid for each OS: torch and CUDA down the side, and Python along the top. */
#pragma once

#include "wheelyard/compat/stack/build_config.h"

typedef struct WyCellGrid WyCellGrid;

WyCellGrid *wy_cell_grid_new(void);
void wy_cell_grid_free(WyCellGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyCellGrid, wy_cell_grid_free)

/* Rows and columns appear in the order of their first cells. Takes the label. */
void wy_cell_grid_add(WyCellGrid *grid, const WyBuildConfig *config, char *label);
void wy_cell_grid_print(const WyCellGrid *grid);

/* The build config of a report that has its parts as members. It borrows them. */
#define WY_CONFIG_OF(cell)                                                                         \
    (&(WyBuildConfig){(cell)->torch, (cell)->cuda, (cell)->python, (cell)->os,                     \
                      (cell)->torch_source, (cell)->variant})
