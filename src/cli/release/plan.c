#include "wheelyard/cli/release/commands.h"

#include "preflight.h"

#include <string.h>

GPtrArray *wy_cli_plan_only(const WyMatrix *matrix, GStrv only, GError **error)
{
    g_autoptr(GPtrArray) choices = wy_strings_from((const char *const *)only);
    return wy_matrix_plan(matrix, choices, error);
}

static json_t *to_json(const WyMatrix *matrix, const GPtrArray *plan)
{
    json_t *cells = json_array(), *skipped = json_array();
    WY_EACH (const WyPlannedCell, cell, plan) {
        json_t *entry = json_pack("{ss}", "id", cell->id);
        json_object_update_new(entry, wy_record_to_json(&wy_build_config_type, &cell->target));
        if (!cell->target.torch_source)
            json_object_del(entry, "torch_source");
        if (!cell->target.variant)
            json_object_del(entry, "variant");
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

static WyExitStatus show_plan(WyCli *cli, const WyMatrix *matrix, const GPtrArray *plan,
                              const WyWorkerFlags *preflight, GError **error)
{
    guint count = 0;
    WY_EACH (const WyPlannedCell, cell, plan)
        count += !cell->skipped;
    if (!cli->json)
        print_plan(matrix, plan, count);
    fflush(stdout);

    g_autoptr(json_t) json = cli->json ? to_json(matrix, plan) : json_object();
    g_autoptr(json_t) found = json_array();
    WyExitStatus status = count ? WY_EXIT_YES : WY_EXIT_NO;
    if (preflight)
        json_object_set(json, "preflight", found);
    if (preflight && count)
        status = wy_cli_preflight(cli, matrix, plan, preflight, found, error);
    if (cli->json && !*error)
        wy_cli_print_json(json);
    return status;
}

WyExitStatus wy_cli_plan(WyCli *cli, GError **error)
{
    enum { OWN_OPTIONS = 2 };
    g_auto(GStrv) only = NULL;
    gboolean preflight = false;
    g_auto(WyInferFlags) infer = {0};
    g_auto(WyWorkerFlags) worker = {0};
    GOptionEntry options[OWN_OPTIONS + WY_INFER_OPTIONS + G_N_ELEMENTS(worker.entries)] = {
        WY_ONLY_OPTION(&only),
        {"preflight", 0, 0, G_OPTION_ARG_NONE, &preflight,
         "Try each build here, with compilers that only record, and check two of its files"},
    };
    wy_infer_flags_entries(&infer, options + OWN_OPTIONS);
    memcpy(options + OWN_OPTIONS + WY_INFER_OPTIONS, wy_worker_flags_entries(&worker),
           sizeof worker.entries);
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, options, 1, 2, error))
        return WY_EXIT_ERROR;
    const char *cell = wy_cli_argument(cli, 1);
    if (cell && preflight)
        return wy_cli_fail(error, WY_ERROR_INPUT, "with --preflight, choose cells with --only %s",
                           cell);

    if (!wy_cli_resolve_matrix(cli, &infer, &worker, error))
        return WY_EXIT_ERROR;
    g_autoptr(WyMatrix) matrix = wy_matrix_load(wy_cli_argument(cli, 0), error);
    g_autoptr(GPtrArray) plan = matrix ? wy_cli_plan_only(matrix, only, error) : NULL;
    if (!plan)
        return WY_EXIT_ERROR;
    if (cell)
        return show_settings(matrix, plan, cell, error) ? WY_EXIT_YES : WY_EXIT_ERROR;
    return show_plan(cli, matrix, plan, preflight ? &worker : NULL, error);
}
