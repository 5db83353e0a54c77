#include "wheelyard/cli/release/commands.h"

#include "preflight.h"
#include "wheelyard/matrix/folder.h"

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
    json_t *json =
        json_pack("{ss so so}", "name", wy_matrix_name(matrix), "cells", cells, "skipped", skipped);
    if (wy_matrix_fixed(matrix)->ref)
        json_object_set_new(json, "ref", wy_json_string(wy_matrix_fixed(matrix)->ref));
    return json;
}

static guint count_to_build(const GPtrArray *plan)
{
    guint count = 0;
    WY_EACH (const WyPlannedCell, cell, plan)
        count += !cell->skipped;
    return count;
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
    const char *tag = wy_matrix_fixed(matrix)->ref;
    wy_cli_print("%s%s%s: %u cell%s to build, %u skipped\n", wy_matrix_name(matrix),
                 tag ? " at " : "", tag ? tag : "", count, wy_plural(count), plan->len - count);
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
    guint count = count_to_build(plan);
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

static WyExitStatus plan_several(WyCli *cli, GStrv only, const char *torch_index, GError **error)
{
    g_autoptr(GPtrArray) matrices =
        wy_cli_load_recipes(cli->arguments, torch_index, WY_FIX_OPEN, error);
    g_autoptr(GPtrArray) plans = matrices ? wy_cli_plan_each(matrices, only, error) : NULL;
    if (!plans)
        return WY_EXIT_ERROR;
    guint total = 0;
    g_autoptr(json_t) json = json_pack("{s[]}", "matrices");
    WY_EACH (const WyRecipePlan, plan, plans) {
        total += count_to_build(plan->cells);
        if (!cli->json) {
            print_plan(plan->matrix, plan->cells, count_to_build(plan->cells));
            wy_cli_print("\n");
            continue;
        }
        json_t *entry = to_json(plan->matrix, plan->cells);
        json_object_set_new(entry, "file", wy_json_string(wy_matrix_label(plan->matrix)));
        json_array_append_new(json_object_get(json, "matrices"), entry);
    }
    if (cli->json)
        wy_cli_print_json(json);
    else
        wy_cli_print("In all: %u cell%s to build\n", total, wy_plural(total));
    return total ? WY_EXIT_YES : WY_EXIT_NO;
}

/* Rather than one matrix or source, which a cell may follow. */
static bool names_several(const WyCli *cli, const WyInferFlags *infer)
{
    const char *second = wy_cli_argument(cli, 1);
    if (second)
        return cli->arguments->len > 2 || wy_file_exists(second) ||
               wy_matches("(?i)\\.ya?ml$|[/\\\\]", second);
    return !wy_infer_flags_are_given(infer) && wy_folder_has_recipes(wy_cli_argument(cli, 0));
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
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, options, 1, G_MAXUINT, error))
        return WY_EXIT_ERROR;
    if (names_several(cli, &infer))
        return preflight || wy_infer_flags_are_given(&infer)
                   ? wy_cli_fail(error, WY_ERROR_INPUT,
                                 "--preflight, and the options for a source, take one matrix or "
                                 "source; name just one")
                   : plan_several(cli, only, worker.torch_index, error);
    const char *cell = wy_cli_argument(cli, 1);
    if (cell && preflight)
        return wy_cli_fail(error, WY_ERROR_INPUT, "with --preflight, choose cells with --only %s",
                           cell);

    if (!wy_cli_resolve_matrix(cli, &infer, &worker, error))
        return WY_EXIT_ERROR;
    g_autoptr(WyMatrix) matrix =
        wy_cli_load_matrix(wy_cli_argument(cli, 0), worker.torch_index, error);
    g_autoptr(GPtrArray) plan = matrix ? wy_cli_plan_only(matrix, only, error) : NULL;
    if (!plan)
        return WY_EXIT_ERROR;
    if (cell)
        return show_settings(matrix, plan, cell, error) ? WY_EXIT_YES : WY_EXIT_ERROR;
    return show_plan(cli, matrix, plan, preflight ? &worker : NULL, error);
}
