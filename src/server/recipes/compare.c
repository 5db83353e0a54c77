/* What has become of each cell that a recipe wants. */
#include "private.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/server/pipeline/submission.h"

#define FIRST_PAUSE_MS INT64_C(3600000)
#define MAX_DOUBLINGS 7 /* about five days */

static bool settle(WyWant *want, WyWantedState state, const WyEarlierCell *earlier)
{
    want->cell = earlier->id;
    want->report->state = state;
    want->report->release = earlier->release;
    return true;
}

static bool gives_same_result(const WyEarlierCell *earlier, const WyWant *want)
{
    return !earlier->inputs || wy_equal(earlier->inputs->result, want->inputs->result);
}

static bool find_filled(WyWant *want, const GPtrArray *cells)
{
    WY_EACH (const WyEarlierCell, earlier, cells)
        if (earlier->state == WY_CELL_PUBLISHED && !earlier->yanked && !earlier->replaced &&
            gives_same_result(earlier, want))
            return settle(want, WY_WANTED_PUBLISHED, earlier);
    WY_EACH (const WyEarlierCell, earlier, cells) {
        bool is_held = earlier->state == WY_CELL_HELD;
        if ((is_held || !wy_cell_is_finished(earlier->state)) && gives_same_result(earlier, want))
            return settle(want, is_held ? WY_WANTED_HELD : WY_WANTED_BUILDING, earlier);
    }
    return false;
}

static bool has_newer_dependency(WyStore *store, const WyEarlierCell *failed, const WyWant *want)
{
    g_autofree char *channel = wy_build_config_channel(&want->planned->target);
    return wy_db_int(store, "has_newer_dependency",
                     json_pack("{sI ss}", "id", failed->id, "channel", channel));
}

/* A try that was not the package's fault is repeated, but ever more rarely, so that none loops. */
static bool must_pause(WyWant *want, const WyEarlierCell *last, int tries)
{
    if (tries < 2)
        return false;
    int64_t pause_ms = FIRST_PAUSE_MS << MIN(tries - 2, MAX_DOUBLINGS);
    int64_t left_ms = last->created_at + pause_ms - wy_store_now();
    if (left_ms <= 0)
        return false;
    g_autofree char *pause = wy_text_duration(pause_ms / 1000);
    wy_setf(&want->report->reason, "%s; after %d tries, the next comes %s after the last",
            last->reason ? last->reason : "another build of this version replaced its wheel", tries,
            pause);
    return settle(want, WY_WANTED_FAILING, last);
}

static bool find_failure(WyStore *store, WyWant *want, const GPtrArray *cells)
{
    const WyEarlierCell *last = NULL;
    int tries = 0;
    WY_EACH (const WyEarlierCell, earlier, cells) {
        if (!earlier->inputs || earlier->state == WY_CELL_CANCELLED)
            continue;
        if (earlier->yanked && gives_same_result(earlier, want)) {
            wy_setf(&want->report->reason, "its wheel was yanked%s%s", *earlier->yanked ? ": " : "",
                    earlier->yanked);
            return settle(want, WY_WANTED_FAILING, earlier);
        }
        if (!wy_equal(earlier->inputs->all, want->inputs->all))
            continue;
        last = last ? last : earlier;
        tries++;
    }
    if (!last || last->state != WY_CELL_FAILED || last->fault == WY_FAULT_FARM)
        return must_pause(want, last, tries);
    if (has_newer_dependency(store, last, want))
        return false;
    wy_set(&want->report->reason, last->reason);
    return settle(want, WY_WANTED_FAILING, last);
}

static const WyInputs *inputs_of(WyComparison *c, const WyBuildConfig *config)
{
    g_autofree char *id = wy_matrix_recipe_id(c->matrix, config);
    if (!g_hash_table_contains(c->inputs, id)) {
        g_autoptr(WyRecipe) recipe = wy_matrix_recipe(c->matrix, config);
        g_hash_table_insert(c->inputs, g_strdup(id), wy_inputs_of(recipe, c->submission->files));
    }
    return g_hash_table_lookup(c->inputs, id);
}

static WyWant *add_want(WyComparison *c, const WyPlannedCell *planned)
{
    WyWant *want = g_new(WyWant, 1);
    *want = (WyWant){planned, inputs_of(c, &planned->target), wy_wanted_cell_new()};
    want->report->id = g_strdup(planned->id);
    want->report->state = WY_WANTED_NEW;
    g_ptr_array_add(c->wants, want);
    return want;
}

static void want_free(void *want)
{
    wy_wanted_cell_free(((WyWant *)want)->report);
    g_free(want);
}

static char *describe_source(const WyRelease *release)
{
    const WySourceSpec *source = &release->source;
    const char *ref = source->ref ? source->ref : "HEAD";
    return wy_text_redact(source->git ? ref : source->path ? source->path : source->sdist);
}

/*
 * A branch or a folder promises no version. An import of any version stands for it until it first
 * changes, which is what lets such a farm move here without rebuilding.
 */
static WyHistory *load_history(WyStore *store, const WyComparison *c, const WyRelease *wanted)
{
    if (c->submission->rebuild)
        return wy_history_new();
    const WyFixed *fixed = wy_matrix_fixed(c->matrix);
    g_autofree char *first = wy_db_string(store, "first_source", WY_NAME(c->report->file));
    return wy_history_load(store, wanted, fixed ? fixed->version : NULL,
                           !first || g_str_equal(first, c->source_key));
}

static void compare(WyStore *store, WyComparison *c, bool retry)
{
    g_autoptr(WyRelease) wanted = wy_submission_release(c->submission, c->matrix);
    c->source_key = wy_inputs_source_key(wanted);
    c->report->source = describe_source(wanted);
    g_autoptr(WyHistory) history = load_history(store, c, wanted);
    WY_EACH (const WyPlannedCell, planned, c->plan) {
        if (planned->skipped)
            continue;
        WyWant *want = add_want(c, planned);
        const GPtrArray *earlier = wy_history_cells(history, planned->id);
        if (!find_filled(want, earlier) && !retry)
            find_failure(store, want, earlier);
    }
    wy_cost_estimate(store, wanted->project, history, c->wants);

    WY_EACH (const WyWant, want, c->wants)
        if (want->report->state == WY_WANTED_PUBLISHED)
            c->report->published++;
        else
            g_ptr_array_add(c->report->cells, wy_record_copy(&wy_wanted_cell_type, want->report));
}

WyComparison *wy_comparison_new(WyStore *store, const WySubmission *submission, bool retry)
{
    WyComparison *c = g_new(WyComparison, 1);
    *c = (WyComparison){
        submission, wy_recipe_report_new(), .wants = g_ptr_array_new_with_free_func(want_free),
        .inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, wy_inputs_free)};
    c->report->file = g_strdup(submission->file);
    g_autoptr(GError) problem = NULL;
    if ((c->matrix = wy_submission_matrix(submission, &problem))) {
        c->report->project = g_strdup(wy_matrix_name(c->matrix));
        c->plan = wy_matrix_plan(c->matrix, submission->only, &problem);
    }
    if (c->plan)
        compare(store, c, retry);
    else
        c->report->problem = g_strdup(problem->message);
    return c;
}

void wy_comparison_free(void *pointer)
{
    WyComparison *c = pointer;
    wy_recipe_report_free(c->report);
    g_ptr_array_unref(c->wants);
    g_hash_table_unref(c->inputs);
    g_clear_pointer(&c->plan, g_ptr_array_unref);
    g_clear_pointer(&c->matrix, wy_matrix_free);
    g_free(c->source_key);
    g_free(c);
}
