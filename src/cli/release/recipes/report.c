/* Asks how the farm compares with some recipes, and shows the answer. */
#include "wheelyard/cli/release/recipes.h"

#include <inttypes.h>

bool wy_cli_check_served(const WyCli *cli, const WyClient *client, GError **error)
{
    return wy_client_is_served(client) ||
           wy_fail(error, WY_ERROR_INPUT,
                   "no coordinator runs in %s, so there is nothing to wait for; use `wheelyard "
                   "build`",
                   cli->state);
}

WySyncReport *wy_sync_send(WyClient *client, const WyRecipesRequest *request, bool dry_run,
                           GError **error)
{
    g_autoptr(json_t) reply =
        wy_client_post(client, wy_record_to_json(&wy_recipes_request_type, request), error,
                       "/sync%s", dry_run ? "/plan" : "");
    return reply ? wy_record_from_json(&wy_sync_report_type, reply, error) : NULL;
}

typedef struct {
    int64_t cells[WY_WANTED_STATES];
    int64_t seconds;    /* to compile the new cells that have a history */
    int64_t unmeasured; /* the new cells that have none */
} Tally;

static void tally_add(Tally *tally, const WyRecipeReport *recipe)
{
    tally->cells[WY_WANTED_PUBLISHED] += recipe->published;
    WY_EACH (const WyWantedCell, cell, recipe->cells) {
        tally->cells[cell->state]++;
        tally->seconds += cell->seconds;
        tally->unmeasured += cell->state == WY_WANTED_NEW && !cell->seconds;
    }
}

static Tally tally_of(const WySyncReport *report)
{
    Tally tally = {0};
    WY_EACH (const WyRecipeReport, recipe, report->recipes)
        tally_add(&tally, recipe);
    return tally;
}

int64_t wy_sync_report_count(const WySyncReport *report, WyWantedState state)
{
    return tally_of(report).cells[state];
}

static const char *state_words(WyWantedState state)
{
    return state == WY_WANTED_FAILING ? "known to fail" : wy_wanted_state_names[state];
}

static char *describe_tally(const Tally *tally)
{
    g_autoptr(GPtrArray) parts = wy_strings_new();
    for (int state = WY_WANTED_STATES; state-- > 0;)
        if (tally->cells[state])
            wy_strings_addf(parts, "%" PRId64 " %s", tally->cells[state], state_words(state));
    return parts->len ? wy_strings_join(parts, ", ") : g_strdup("no cells");
}

static void print_cells(const WyRecipeReport *recipe, bool dry_run)
{
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    WY_EACH (const WyWantedCell, cell, recipe->cells) {
        g_autofree char *time = cell->seconds ? wy_text_duration(cell->seconds) : g_strdup("");
        if (cell->state == WY_WANTED_FAILING || (dry_run && wy_wanted_is_missing(cell->state)))
            wy_cli_table_add(table, "", state_words(cell->state), cell->id,
                             cell->reason ? cell->reason : time);
    }
    wy_cli_print_table(table);
}

static void print_recipe(const WyRecipeReport *recipe, bool dry_run)
{
    Tally tally = {0};
    tally_add(&tally, recipe);
    g_autofree char *counts = describe_tally(&tally);
    wy_cli_print("%s (%s): %s", recipe->project, recipe->source, counts);
    if (recipe->release)
        wy_cli_print("; submitted as release %" PRId64, recipe->release);
    wy_cli_print("\n");
    print_cells(recipe, dry_run);
}

static void print_estimate(const Tally *tally)
{
    int64_t measured = tally->cells[WY_WANTED_NEW] - tally->unmeasured;
    g_autofree char *time = tally->seconds < 3600
                                ? wy_text_duration(tally->seconds)
                                : g_strdup_printf("%.1f hours", (double)tally->seconds / 3600);
    if (measured)
        wy_cli_print("By earlier builds, %" PRId64 " new cell%s should take %s to compile.\n",
                     measured, wy_plural(measured), time);
    if (tally->unmeasured)
        wy_cli_print("There is no earlier build to estimate %" PRId64 " new cell%s by.\n",
                     tally->unmeasured, wy_plural(tally->unmeasured));
}

static void print_text(const WySyncReport *report, bool dry_run)
{
    WY_EACH (const WyRecipeReport, recipe, report->recipes)
        if (recipe->cells->len)
            print_recipe(recipe, dry_run);
    Tally tally = tally_of(report);
    g_autofree char *counts = describe_tally(&tally);
    bool is_idle = !tally.cells[WY_WANTED_NEW] && !tally.cells[WY_WANTED_REUSED];
    wy_cli_print("%u recipe%s: %s%s\n", report->recipes->len, wy_plural(report->recipes->len),
                 counts, is_idle ? "; nothing to submit" : "");
    print_estimate(&tally);
}

static void add_totals(json_t *json, const Tally *tally)
{
    for (int state = 0; state < WY_WANTED_STATES; state++)
        json_object_set_new(json, wy_wanted_state_names[state], json_integer(tally->cells[state]));
    json_object_set_new(json, "compile_seconds", json_integer(tally->seconds));
    json_object_set_new(json, "unmeasured", json_integer(tally->unmeasured));
}

static void print_json(const WySyncReport *report)
{
    g_autoptr(json_t) json = wy_record_to_json(&wy_sync_report_type, report);
    WY_EACH (const WyRecipeReport, recipe, report->recipes) {
        Tally own = {0};
        tally_add(&own, recipe);
        add_totals(json_array_get(json_object_get(json, "recipes"), recipe_index), &own);
    }
    Tally all = tally_of(report);
    add_totals(json, &all);
    wy_cli_print_json(json);
}

void wy_sync_report_print(const WyCli *cli, const WySyncReport *report, bool dry_run)
{
    if (cli->json)
        print_json(report);
    else
        print_text(report, dry_run);
    fflush(stdout);
    WY_EACH (const WyRecipeReport, recipe, report->recipes) {
        g_autofree char *line = recipe->problem ? wy_text_one_line(recipe->problem) : NULL;
        if (line)
            fprintf(stderr, "passed over %s: %s\n", recipe->file, line);
    }
    if (report->problem)
        fprintf(stderr, "%s\n", report->problem);
}
