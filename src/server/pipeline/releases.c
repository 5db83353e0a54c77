/* What people do with a release: submit it, cancel it, retry it and read its status. */
#include "private.h"

#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/server/db/compiles.h"
#include "wheelyard/server/db/db.h"
#include "wheelyard/server/pipeline/precedence.h"
#include "wheelyard/server/pipeline/project_cache.h"
#include "wheelyard/server/pipeline/publication.h"
#include "wheelyard/server/pipeline/submission.h"

#include <string.h>

static void queue_snapshot(WyStore *store, int64_t release)
{
    if (!wy_store_open_job_of(store, release, 0))
        wy_store_add_job(store, release, 0, &(WyJobRequirements){.stage = WY_STAGE_SNAPSHOT});
}

static WyCell *cell_new(int64_t release, const WyBuildConfig *config)
{
    WyCell *cell = wy_cell_new();
    cell->release = release;
    cell->name = wy_build_config_id(config);
    wy_record_assign(&wy_build_config_type, &cell->target, config);
    return cell;
}

static void add_patch_sets(GPtrArray *sets, const WyMatrix *matrix, const GPtrArray *plan)
{
    WY_EACH (const WyPlannedCell, planned, plan) {
        g_autoptr(WyRecipe) recipe = wy_matrix_recipe(matrix, &planned->target);
        g_autofree char *set = wy_recipe_patch_set(recipe);
        if (*set && !planned->skipped)
            wy_strings_add_once(sets, set);
    }
}

static void add_planned(WyStore *store, int64_t release, const WyMatrix *matrix,
                        const WyPlannedCell *planned, const WySubmission *submission)
{
    g_autoptr(WyCell) cell = cell_new(release, &planned->target);
    if (planned->skipped) {
        wy_cell_set_state(cell, WY_CELL_SKIPPED, WY_FAULT_NONE, planned->reason);
    } else {
        g_autoptr(WyRecipe) recipe = wy_matrix_recipe(matrix, &planned->target);
        wy_record_assign(&wy_recipe_type, &cell->recipe, recipe);
        cell->recipe.build.no_cache |=
            submission->no_cache || wy_project_cache_is_off(store, wy_matrix_name(matrix));
        if (submission->preflight)
            cell->recipe.build.preflight = WY_PREFLIGHT_ONLY;
        cell->stage = WY_STAGE_SNAPSHOT;
        if (planned->reason)
            wy_strings_add(cell->notes, planned->reason);
        queue_snapshot(store, release);
    }
    wy_store_add_cell(store, cell);
}

WyMatrix *wy_submission_matrix(const WySubmission *submission, GError **error)
{
    const char *text = submission->matrix ? submission->matrix : "";
    g_autoptr(WyMatrix) matrix =
        wy_matrix_parse(submission->file ? submission->file : "matrix", text, strlen(text), error);
    if (!matrix || (submission->fixed && !wy_matrix_fix(matrix, submission->fixed, error)))
        return NULL;
    return g_steal_pointer(&matrix);
}

WyRelease *wy_submission_release(const WySubmission *submission, const WyMatrix *matrix)
{
    WyRelease *release = wy_release_new();
    WY_EACH (const char, path, wy_matrix_paths(matrix))
        if (g_hash_table_contains(submission->files, path))
            wy_map_set(release->files, path, g_hash_table_lookup(submission->files, path));
    release->project = g_strdup(wy_matrix_name(matrix));
    release->rebuild = submission->rebuild;
    release->attached = submission->attached;
    release->revision = submission->fixed ? g_strdup(submission->fixed->commit) : NULL;
    wy_record_assign(&wy_source_spec_type, &release->source, wy_matrix_source(matrix));
    if (wy_source_git_is_local(&release->source)) {
        const char *folder = submission->folder && g_path_is_absolute(submission->folder)
                                 ? submission->folder
                                 : NULL;
        wy_take(&release->source.git, g_canonicalize_filename(release->source.git, folder));
    }
    return release;
}

int64_t wy_submission_add(WyStore *store, const WySubmission *submission, const WyMatrix *matrix,
                          const GPtrArray *plan, GError **error)
{
    if (!wy_dependencies_check_cycle(store, matrix, error))
        return 0;
    WY_EACH (const char, path, wy_matrix_paths(matrix))
        if (!wy_store_has_blob(store, g_hash_table_lookup(submission->files, path)))
            return wy_fail(error, WY_ERROR_INPUT, "the matrix names %s, which was not uploaded",
                           path);
    g_autoptr(WyRelease) release = wy_submission_release(submission, matrix);
    add_patch_sets(release->source.patch_sets, matrix, plan);
    if (release->source.patch_sets->len > WY_MAX_PATCH_SETS)
        return wy_fail(error, WY_ERROR_INPUT,
                       "the overrides give more than %d sets of patches; split the matrix",
                       WY_MAX_PATCH_SETS);
    wy_store_add_release(store, release, wy_matrix_text(matrix));
    wy_store_save_release(store, release); /* for its revision, which a failed snapshot keeps */
    wy_waits_alert(store, release->project);
    if (submission->reset_cache)
        wy_store_reset_cache(store, release->project);
    if (submission->verify_cache)
        wy_store_verify_cache(store, release->id);
    if (submission->hold)
        wy_publication_hold(store, release->id);

    WY_EACH (const WyPlannedCell, planned, plan)
        add_planned(store, release->id, matrix, planned, submission);
    return release->id;
}

int64_t wy_pipeline_submit(WyStore *store, const WySubmission *submission, GError **error)
{
    g_autoptr(WyMatrix) matrix = wy_submission_matrix(submission, error);
    g_autoptr(GPtrArray) plan = matrix ? wy_matrix_plan(matrix, submission->only, error) : NULL;
    return plan ? wy_submission_add(store, submission, matrix, plan, error) : 0;
}

int64_t wy_pipeline_test_import(WyStore *store, WyWheel *wheel, const WyBuildConfig *config,
                                const GPtrArray *skip_load, GError **error)
{
    g_autofree char *why = NULL;
    g_autofree char *channel = wy_build_config_channel(config);
    g_autoptr(WyWheel) namesake = wy_store_wheel_in_channel(store, channel, wheel->filename);
    if (wy_torch_was_shipped(config, &why) == WY_NEVER_SHIPPED)
        return wy_fail(error, WY_ERROR_INPUT, "%s", why);
    if (!wy_store_has_blob(store, wheel->sha256) || !wy_store_has_blob(store, wheel->metadata))
        return wy_fail(error, WY_ERROR_INPUT, "%s and its METADATA were not uploaded",
                       wheel->filename);
    if (namesake && namesake->id != wheel->id)
        return wy_fail(error, WY_ERROR_INPUT, "the channel %s already has other bytes named %s",
                       channel, wheel->filename);
    if (wheel->published_at && !wy_equal(wheel->channel, channel))
        return wy_fail(error, WY_ERROR_INPUT, "%s is already in the channel %s", wheel->filename,
                       wheel->channel);

    g_autoptr(WyRelease) release = wy_release_new();
    release->project = g_strdup(wheel->project);
    wy_store_add_release(store, release, NULL);
    wy_waits_alert(store, release->project);
    g_autoptr(WyCell) cell = cell_new(release->id, config);
    cell->wheel = wheel->id;
    wy_strings_extend(cell->recipe.smoke.skip_load, skip_load);
    wy_store_add_cell(store, cell);
    wy_transition_to(store, cell, WY_STAGE_AUDIT);
    wy_cell_save(store, cell);
    return release->id;
}

static bool is_chosen(const WyCell *cell, const GPtrArray *patterns)
{
    return !patterns || patterns->len == 0 || wy_strings_match(patterns, cell->name);
}

static void close_job_of(WyStore *store, int64_t release, int64_t cell)
{
    int64_t job = wy_store_open_job_of(store, release, cell);
    if (job)
        wy_store_close_job(store, job);
}

guint wy_pipeline_cancel(WyStore *store, int64_t release, const GPtrArray *patterns,
                         const char *reason)
{
    guint cancelled = 0, left = 0;
    g_autoptr(GPtrArray) cells = wy_store_cells(store, release);
    WY_EACH (WyCell, cell, cells) {
        if (wy_cell_is_finished(cell->state) && cell->state != WY_CELL_HELD)
            continue;
        if (!is_chosen(cell, patterns)) {
            left++;
            continue;
        }
        close_job_of(store, release, cell->id);
        cell->reused = false;
        wy_cell_set_state(cell, WY_CELL_CANCELLED, WY_FAULT_NONE, reason);
        wy_cell_save(store, cell);
        cancelled++;
    }
    if (left == 0)
        close_job_of(store, release, 0);
    return cancelled;
}

static bool can_retry(const WyCell *cell, const GPtrArray *patterns, WyStage from)
{
    bool is_named = patterns && patterns->len;
    bool passed = wy_cell_has_passed(cell->state);
    bool is_import = !cell->build_key && cell->wheel;
    if (!wy_cell_is_finished(cell->state) || cell->stage == WY_STAGE_PLAN ||
        !is_chosen(cell, patterns))
        return false;
    if (from == WY_STAGE_PLAN)
        return !passed;
    return cell->stage >= from && (!passed || is_named) && (!is_import || from >= WY_STAGE_AUDIT);
}

static void resume(WyStore *store, const WyRelease *release, WyCell *cell)
{
    if (cell->stage == WY_STAGE_BUILD && !wy_dependencies_await(store, cell, WY_STAGE_BUILD) &&
        wy_reuse_take_build(store, release, cell)) {
        wy_stamp_queue(store, cell);
    } else if (cell->stage != WY_STAGE_SNAPSHOT) {
        wy_transition_to(store, cell, MIN(cell->stage, WY_STAGE_SMOKE));
    } else if (release->snapshot) {
        wy_reuse_start_cell(store, release, cell);
    } else {
        wy_cell_set_state(cell, WY_CELL_QUEUED, WY_FAULT_NONE, NULL);
        queue_snapshot(store, release->id);
    }
}

guint wy_pipeline_retry(WyStore *store, int64_t id, const GPtrArray *patterns, WyStage from)
{
    guint retried = 0;
    g_autoptr(WyRelease) release = wy_store_release(store, id);
    g_autoptr(GPtrArray) cells = wy_store_cells(store, id);
    WY_EACH (WyCell, cell, cells) {
        if (!can_retry(cell, patterns, from))
            continue;
        if (retried++ == 0)
            wy_transition_reopen(store, release);
        cell->reused = false;
        if (from == WY_STAGE_PLAN)
            resume(store, release, cell);
        else if (from == WY_STAGE_BUILD)
            wy_transition_build(store, cell);
        else
            wy_transition_to(store, cell, from);
        wy_cell_save(store, cell);
    }
    return retried;
}

GPtrArray *wy_pipeline_cell_reports(WyStore *store, int64_t release, const char *name)
{
    json_t *parameters = json_pack("{sI so sI}", "release", release, "name", wy_json_string(name),
                                   "now", wy_store_now());
    GPtrArray *reports = wy_db_records(store, "cell_reports", parameters, &wy_cell_report_type);
    WY_EACH (WyCellReport, report, reports)
        if (report->state == WY_CELL_PUBLISHED && report->wheel)
            wy_precedence_review(store, report);
    return reports;
}
