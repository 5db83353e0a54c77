#include "cell_grid.h"

#include "wheelyard/cli/common/cli.h"

struct WyCellGrid {
    GPtrArray *tables; /* each has the name of its OS in its corner */
};

WyCellGrid *wy_cell_grid_new(void)
{
    WyCellGrid *grid = g_new(WyCellGrid, 1);
    grid->tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    return grid;
}

void wy_cell_grid_free(WyCellGrid *grid)
{
    g_ptr_array_unref(grid->tables);
    g_free(grid);
}

static GPtrArray *table_of(WyCellGrid *grid, const char *os)
{
    WY_EACH (GPtrArray, table, grid->tables)
        if (wy_equal(wy_list_at(table->pdata[0], 0), os))
            return table;
    GPtrArray *table = wy_cli_table_new();
    wy_cli_table_add(table, os);
    g_ptr_array_add(grid->tables, table);
    return table;
}

static GPtrArray *row_of(GPtrArray *table, const char *side)
{
    WY_EACH (GPtrArray, row, table)
        if (wy_equal(wy_list_at(row, 0), side))
            return row;
    wy_cli_table_add(table, side);
    return table->pdata[table->len - 1];
}

void wy_cell_grid_add(WyCellGrid *grid, const WyBuildConfig *config, char *label)
{
    g_autofree char *torch = g_strjoin(".", config->torch, config->torch_source, NULL);
    g_autofree char *cuda = wy_cuda_tag(config->cuda);
    g_autofree char *side = g_strjoin(" ", "torch", torch, cuda, config->variant, NULL);
    g_autofree char *top = g_strconcat("Python ", config->python, NULL);
    GPtrArray *table = table_of(grid, config->os), *row = row_of(table, side);

    guint column = 0;
    wy_strings_add_once(table->pdata[0], top);
    g_ptr_array_find_with_equal_func(table->pdata[0], top, g_str_equal, &column);
    while (row->len <= column)
        wy_strings_add(row, "");
    wy_take((char **)&row->pdata[column], label);
}

void wy_cell_grid_print(const WyCellGrid *grid)
{
    WY_EACH (const GPtrArray, table, grid->tables) {
        wy_cli_print("\n");
        wy_cli_print_table(table);
    }
}
