/* The `matrix` section's axes, or an entry of `include`. */
#pragma once

#include "rule.h"

#define WY_ALL "all"

typedef struct {
    /* Values. The first three may also be open: WY_ALL, comparisons or, for torch, "newest 3". */
    GPtrArray *torch, *cuda, *python, *os;
    GPtrArray *variants;
} WyGrid;

/* `others` is as for wy_yaml_read(). */
WyGrid *wy_grid_read(const WyYaml *node, WyVariantAxes *axes, const char *const *others,
                     GError **error);
void wy_grid_free(void *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyGrid, wy_grid_free)

bool wy_grid_value_is_open(const char *value);
bool wy_grid_is_open(const WyGrid *grid);

/* The number of cells in a grid that is not open. */
int64_t wy_grid_size(const WyGrid *grid);

/* Those of torch's builds (WyBuildConfig) that the axes admit, borrowed and in the same order. */
GPtrArray *wy_grid_choose(const WyGrid *grid, const GPtrArray *builds);
