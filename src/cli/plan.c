#include "release_commands.h"

#include "wheelyard/matrix/matrix.h"

static json_t *to_json(const WyMatrix *matrix, const GPtrArray *plan)
{
    json_t *cells = json_array(), *skipped = json_array();
    WY_EACH (const WyPlannedCell, cell, plan) {
        json_t *entry = json_pack("{ss}", "id", cell->id);
        json_object_update_new(entry, wy_record_to_json(&wy_target_type, &cell->target));
        if (cell->reason)
            json_object_set_new(entry, cell->skipped ? "reason" : "note",
                                wy_json_string(cell->reason));
        json_array_append_new(cell->skipped ? skipped : cells, entry);
    }
    return json_pack("{ss so so}", "name", wy_matrix_name(matrix), "cells", cells, "skipped",
                     skipped);
}

static void print_plan(const WyMatrix *matrix, const GPtrArray *plan, guint count)
{
    WY_EACH (const WyPlannedCell, cell, plan)
        if (!cell->skipped)
            wy_cli_print("%s%s%s\n", cell->id, cell->reason ? "  note: " : "",
                         cell->reason ? cell->reason : "");
    WY_EACH (const WyPlannedCell, cell, plan)
        if (cell->skipped)
            wy_cli_print("skipped %s: %s\n", cell->id, cell->reason);
    wy_cli_print("%s: %u cell%s to build, %u skipped\n", wy_matrix_name(matrix), count,
                 wy_plural(count), plan->len - count);
}

static bool show_settings(const WyMatrix *matrix, const GPtrArray *plan, const char *id,
                          GError **error)
{
    WY_EACH (const WyPlannedCell, cell, plan)
        if (g_str_equal(cell->id, id)) {
            g_autoptr(WyRecipe) recipe = wy_matrix_recipe(matrix, &cell->target);
            g_autoptr(json_t) json = wy_record_to_json(&wy_recipe_type, recipe);
            wy_cli_print_json(json);
            return true;
        }
    return wy_fail(error, WY_ERROR_NOT_FOUND, "the matrix has no cell %s", id);
}

WyExitStatus wy_cli_plan(WyCli *cli, GError **error)
{
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, NULL, 1, 2, error))
        return WY_EXIT_ERROR;
    g_autoptr(WyMatrix) matrix = wy_matrix_load(wy_cli_argument(cli, 0), error);
    if (!matrix)
        return WY_EXIT_ERROR;
    g_autoptr(GPtrArray) plan = wy_matrix_plan(matrix);
    if (wy_cli_argument(cli, 1))
        return show_settings(matrix, plan, wy_cli_argument(cli, 1), error) ? WY_EXIT_YES
                                                                           : WY_EXIT_ERROR;

    guint count = 0;
    WY_EACH (const WyPlannedCell, cell, plan)
        count += !cell->skipped;
    if (cli->json) {
        g_autoptr(json_t) json = to_json(matrix, plan);
        wy_cli_print_json(json);
    } else {
        print_plan(matrix, plan, count);
    }
    return count ? WY_EXIT_YES : WY_EXIT_NO;
}
