#include "wheelyard/server/recipes/sync.h"

#include "private.h"
#include "wheelyard/matrix/folder.h"
#include "wheelyard/server/db/db.h"
#include "wheelyard/server/pipeline/submission.h"
#include "wheelyard/util/base/hash.h"

#include <inttypes.h>
#include <string.h>

static bool check_request(const WyRecipesRequest *request, GError **error)
{
    if (request->recipes->len + request->unchanged->len + g_hash_table_size(request->problems) >
        WY_MAX_RECIPES)
        return wy_fail(error, WY_ERROR_INPUT, "a sync takes at most %d recipes", WY_MAX_RECIPES);
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    WY_EACH (const WySubmission, submission, request->recipes)
        if (!submission || !submission->file || !g_hash_table_add(files, submission->file))
            return wy_fail(error, WY_ERROR_INPUT, "each recipe needs a `file` of its own");
    return request->max_cells >= 0 ||
           wy_fail(error, WY_ERROR_INPUT, "max_cells must be a whole number from 1 up");
}

static void pass_over(WyComparison *c, const char *problem)
{
    wy_set(&c->report->problem, problem);
    c->report->published = 0;
    g_ptr_array_set_size(c->report->cells, 0);
    g_ptr_array_set_size(c->wants, 0);
}

/* Each would replace the other's wheel at every sync. */
static void refuse_overlap(WyComparison *c, const WyComparison *earlier)
{
    if (!wy_equal(c->report->project, earlier->report->project) ||
        !wy_equal(c->report->source, earlier->report->source))
        return;
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    WY_EACH (const WyWant, want, earlier->wants)
        g_hash_table_add(taken, want->planned->id);
    WY_EACH (const WyWant, want, c->wants)
        if (g_hash_table_contains(taken, want->planned->id)) {
            g_autofree char *problem = g_strdup_printf(
                "%s also builds %s of %s from %s; exclude that cell from one of the two",
                earlier->report->file, want->planned->id, c->report->project, c->report->source);
            pass_over(c, problem);
            return;
        }
}

static GPtrArray *compare_all(WyStore *store, const WyRecipesRequest *request, GError **error)
{
    if (!check_request(request, error))
        return NULL;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(wy_comparison_free);
    int64_t cells = 0;
    WY_EACH (const WySubmission, submission, request->recipes) {
        WyComparison *c = wy_comparison_new(store, submission, request->retry);
        WY_EACH (const WyComparison, earlier, all)
            refuse_overlap(c, earlier);
        g_ptr_array_add(all, c);
        if ((cells += c->wants->len) > WY_MAX_WANTED_CELLS)
            return wy_fail_null(error, WY_ERROR_INPUT,
                                "the recipes want more than the limit of %d cells",
                                WY_MAX_WANTED_CELLS);
    }
    return g_steal_pointer(&all);
}

static char *check_limit(const GPtrArray *comparisons, int64_t max_cells)
{
    int64_t limit = max_cells ? max_cells : WY_DEFAULT_SYNC_CELLS, missing = 0;
    WY_EACH (const WyComparison, c, comparisons)
        missing += wy_recipe_report_missing(c->report);
    if (missing <= limit)
        return NULL;
    return g_strdup_printf("%" PRId64 " cells are missing, and one sync may submit %" PRId64
                           ", so it submits none; if they are all meant, sync once with "
                           "--max-cells %" PRId64,
                           missing, limit, missing);
}

/* Of all that note_wants() writes. */
static char *digest_of(const WyComparison *c)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s %s", c->report->project, c->source_key);
    WY_EACH (const WyWant, want, c->wants)
        g_string_append_printf(text, " %s %" PRId64, want->planned->id, want->cell);
    return wy_hash_bytes(text->str, text->len);
}

static bool has_changed(WyStore *store, const WyComparison *c)
{
    if (c->report->problem || wy_recipe_report_missing(c->report))
        return true;
    g_autofree char *noted = wy_db_string(store, "recipe_digest", WY_NAME(c->report->file));
    g_autofree char *digest = digest_of(c);
    return !wy_equal(noted, digest);
}

WySyncReport *wy_sync_plan(WyStore *store, const WyRecipesRequest *request, GError **error)
{
    g_autoptr(GPtrArray) comparisons = compare_all(store, request, error);
    if (!comparisons)
        return NULL;
    WySyncReport *report = wy_sync_report_new();
    report->problem = check_limit(comparisons, request->max_cells);
    WY_EACH (WyComparison, c, comparisons) {
        c->report->changed = has_changed(store, c);
        g_ptr_array_add(report->recipes, g_steal_pointer(&c->report));
    }
    return report;
}

static void submit_missing(WyStore *store, WyComparison *c)
{
    g_autoptr(GPtrArray) plan = g_ptr_array_new();
    WY_EACH (const WyWant, want, c->wants)
        if (wy_wanted_is_missing(want->report->state))
            g_ptr_array_add(plan, (WyPlannedCell *)want->planned);
    if (plan->len == 0)
        return;
    g_autoptr(GError) problem = NULL;
    c->report->release = wy_submission_add(store, c->submission, c->matrix, plan, &problem);
    if (problem)
        pass_over(c, problem->message);
    WY_EACH (WyWant, want, c->wants)
        if (wy_wanted_is_missing(want->report->state))
            want->cell = wy_db_int(
                store, "cell_of_release",
                json_pack("{sI ss}", "release", c->report->release, "name", want->planned->id));
}

static void note_wants(WyStore *store, const WyComparison *c)
{
    const WyFixed *fixed = wy_matrix_fixed(c->matrix);
    g_autofree char *digest = digest_of(c);
    wy_db_run(store, "note_recipe",
              json_pack("{ss ss so so ss ss}", "file", c->report->file, "project",
                        c->report->project, "source", wy_json_string(c->report->source), "version",
                        wy_json_string(fixed ? fixed->version : NULL), "digest", digest,
                        "first_source", c->source_key));
    json_t *names = json_array();
    WY_EACH (const WyWant, want, c->wants) {
        json_array_append_new(names, json_string(want->planned->id));
        wy_db_run(store, "note_wanted_cell",
                  json_pack("{ss ss so sI}", "recipe", c->report->file, "name", want->planned->id,
                            "target",
                            wy_record_to_json(&wy_build_config_type, &want->planned->target),
                            "cell", want->cell));
    }
    wy_db_run(store, "forget_unwanted_cells",
              json_pack("{ss so}", "recipe", c->report->file, "names", names));
}

/* Anyone may read the farm's status, and a problem may quote a URL. */
static json_t *public_problem(const char *problem)
{
    g_autofree char *redacted = problem ? wy_text_redact(problem) : NULL;
    g_autofree char *line = redacted ? wy_text_one_line(redacted) : NULL;
    return wy_json_string(line);
}

static void note_recipe_problem(WyStore *store, const char *file, const char *problem)
{
    wy_db_run(store, "note_recipe_problem",
              json_pack("{ss so}", "file", file, "problem", public_problem(problem)));
}

void wy_sync_note_problem(WyStore *store, const char *problem)
{
    wy_db_run(store, "note_sync",
              json_pack("{sI so}", "now", wy_store_now(), "problem", public_problem(problem)));
}

WySyncReport *wy_sync_apply(WyStore *store, const WyRecipesRequest *request, GError **error)
{
    g_autoptr(WySyncReport) report = wy_sync_report_new();
    if (request->problem) {
        wy_sync_note_problem(store, request->problem);
        return g_steal_pointer(&report);
    }
    g_autoptr(GPtrArray) comparisons = compare_all(store, request, error);
    if (!comparisons)
        return NULL;
    report->problem = check_limit(comparisons, request->max_cells);

    g_autoptr(GPtrArray) files = wy_map_keys(request->problems);
    WY_EACH (const char, file, files)
        note_recipe_problem(store, file, g_hash_table_lookup(request->problems, file));
    wy_strings_extend(files, request->unchanged);
    WY_EACH (WyComparison, c, comparisons) {
        c->report->changed = has_changed(store, c);
        if (!report->problem)
            submit_missing(store, c);
        if (c->report->problem)
            note_recipe_problem(store, c->report->file, c->report->problem);
        else
            note_wants(store, c);
        wy_strings_add(files, c->report->file);
        g_ptr_array_add(report->recipes, g_steal_pointer(&c->report));
    }
    wy_db_run(store, "forget_other_recipes", json_pack("{so}", "files", wy_json_strings(files)));
    wy_sync_note_problem(store, report->problem);
    return g_steal_pointer(&report);
}
