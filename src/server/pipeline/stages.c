/* The job spec of each stage, and what its result changes. */
#include "private.h"

#include "wheelyard/server/db/history.h"
#include "wheelyard/server/pipeline/project_cache.h"
#include "wheelyard/server/pipeline/publication.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"

#include <inttypes.h>

/* A job with its release, its cells and its wheel. */
typedef struct {
    WyStore *store;
    WyJob *job;
    WyRelease *release;
    GPtrArray *cells; /* the job's own or, for a snapshot, all that wait for it */
    WyCell *cell;     /* the first of them */
    WyWheel *wheel;   /* that cell's, once it has one */
} JobContext;

static void context_clear(JobContext *s)
{
    wy_job_free(s->job);
    wy_release_free(s->release);
    wy_wheel_free(s->wheel);
    g_clear_pointer(&s->cells, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobContext, context_clear)

/* False only after a failure of the store. */
static bool context_load(JobContext *s, WyStore *store, int64_t job)
{
    s->store = store;
    if (!(s->job = wy_store_job(store, job)) ||
        !(s->release = wy_store_release(store, s->job->release)))
        return false;
    if (!s->job->cell) {
        s->cells = wy_store_cells(store, s->release->id);
        for (guint i = s->cells->len; i-- > 0;) {
            const WyCell *cell = s->cells->pdata[i];
            if (cell->stage != WY_STAGE_SNAPSHOT || wy_cell_is_finished(cell->state))
                g_ptr_array_remove_index(s->cells, i);
        }
        return true;
    }
    s->cells = wy_record_list(&wy_cell_type);
    if (!(s->cell = wy_store_cell(store, s->job->cell)))
        return false;
    g_ptr_array_add(s->cells, s->cell);
    return !s->cell->wheel || (s->wheel = wy_store_wheel(store, s->cell->wheel));
}

static void save_cells(const JobContext *s)
{
    WY_EACH (const WyCell, cell, s->cells)
        wy_cell_save(s->store, cell);
}

static void end_cells(const JobContext *s, WyCellState state, WyFault fault, const char *reason)
{
    WY_EACH (WyCell, cell, s->cells) {
        cell->reused = false;
        wy_cell_set_state(cell, state, fault, reason);
    }
    save_cells(s);
}

void wy_pipeline_start(WyStore *store, int64_t job)
{
    g_autoptr(WyJob) started = wy_store_job(store, job);
    bool is_remote = started && wy_stage_is_remote(started->demand.stage);
    g_autoptr(WyCell) cell = is_remote ? wy_store_cell(store, started->cell) : NULL;
    if (cell) {
        wy_dependencies_resolve(store, cell, started->demand.stage);
        wy_cell_save(store, cell);
    }
    wy_cell_follow_job(store, job, WY_CELL_RUNNING, NULL);
}

void wy_pipeline_give_up(WyStore *store, int64_t job, const char *reason)
{
    g_auto(JobContext) s = {0};
    /* The scheduler may not yet have heard that the cell was cancelled. */
    if (!context_load(&s, store, job) || (s.cell && wy_cell_is_finished(s.cell->state)))
        return;
    bool unbuilt = s.job->demand.stage == WY_STAGE_BUILD;
    end_cells(&s, unbuilt ? WY_CELL_SKIPPED : WY_CELL_FAILED,
              unbuilt ? WY_FAULT_NONE : WY_FAULT_FARM, reason);
    wy_store_close_job(store, job);
}

/* Job specs. */

static void add_file(const JobContext *s, WyJobSpec *spec, const char *path)
{
    const char *sha256 = path ? g_hash_table_lookup(s->release->files, path) : NULL;
    if (sha256)
        wy_map_set(spec->inputs, path, sha256);
}

static void add_wheel(WyJobSpec *spec, const char *filename, const char *sha256)
{
    spec->wheel = g_strdup(filename);
    wy_map_set(spec->inputs, WY_BLOB_WHEEL, sha256);
}

static void prepare_snapshot(const JobContext *s, WyJobSpec *spec)
{
    g_autoptr(GPtrArray) paths = wy_map_keys(s->release->files);
    WY_EACH (const char, path, paths)
        add_file(s, spec, path);
}

static void prepare_build(const JobContext *s, WyJobSpec *spec)
{
    wy_map_set(spec->inputs, WY_BLOB_SOURCE, wy_pipeline_snapshot(s->release, s->cell));
    add_file(s, spec, spec->recipe.build.before);
    wy_project_cache_prepare(s->store, s->cell, spec);
    wy_dependencies_add(spec, s->cell);

    /* Less than the usual allowance may only mean that the last build had few files to compile. */
    g_autoptr(WyMeasure) last =
        wy_store_measure_of(s->store, spec->project, spec->stage, &spec->target);
    if (!spec->recipe.build.memory_per_job && last && last->memory > WY_DEFAULT_MEMORY_PER_JOB)
        spec->recipe.build.memory_per_job = last->memory;
}

static void prepare_stamp(const JobContext *s, WyJobSpec *spec)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(s->cell->raw_name, NULL);
    if (!wy_stamp_is_wide(s->wheel->tags))
        wy_abi_range_narrow(name, s->cell->target.python);
    g_autofree char *filename = wy_wheel_name_format(name);
    add_wheel(spec, filename, s->cell->raw);
    spec->build_tag = s->wheel->build ? g_strdup_printf("%" PRId64, s->wheel->build) : NULL;
    g_autoptr(WyResult) build = wy_publication_build_result(s->store, s->cell);
    if (build && build->environment) {
        g_hash_table_unref(spec->static_links);
        spec->static_links = g_hash_table_ref(build->environment->static_links);
    }
}

static void prepare_audit(const JobContext *s, WyJobSpec *spec)
{
    add_wheel(spec, s->wheel->filename, s->wheel->sha256);
    spec->profile = g_strdup(s->cell->profile);
    g_autoptr(WyResult) build = wy_publication_build_result(s->store, s->cell);
    if (build && build->environment)
        wy_strings_extend(spec->left_out_archs, build->environment->left_out_archs);
}

static void prepare_smoke(const JobContext *s, WyJobSpec *spec)
{
    add_wheel(spec, s->wheel->filename, s->wheel->sha256);
    add_file(s, spec, spec->recipe.smoke.script);
    wy_dependencies_add(spec, s->cell);
}

/* Results. Each of these is given one that passed, and says whether it holds what it should. */

static const char *output(const JobContext *s, const WyResult *result, const char *name)
{
    const char *sha256 = g_hash_table_lookup(result->outputs, name);
    return wy_store_has_blob(s->store, sha256) ? sha256 : NULL;
}

static int oldest_first(const void *a, const void *b)
{
    const WyBuildConfig *x = &((const WyCell *)a)->target, *y = &((const WyCell *)b)->target;
    int order = wy_version_compare(x->torch, y->torch);
    return order ? order : wy_version_compare(x->python, y->python);
}

static bool accept_snapshot(JobContext *s, const WyResult *result)
{
    if (!output(s, result, WY_BLOB_SOURCE))
        return false;
    WY_EACH (const char, set, s->release->source.patch_sets) {
        g_autofree char *name = g_strconcat(WY_BLOB_SOURCE, set, NULL);
        if (!output(s, result, name))
            return false;
        wy_map_set(s->release->files, name, output(s, result, name));
    }
    wy_set(&s->release->snapshot, output(s, result, WY_BLOB_SOURCE));
    wy_set(&s->release->revision, result->revision);
    wy_set(&s->release->source_version, result->source_version);
    wy_store_save_release(s->store, s->release);
    /* A stable ABI carries forward only, so the oldest build is the one that may serve the rest. */
    wy_list_sort(s->cells, oldest_first);
    WY_EACH (WyCell, cell, s->cells) {
        wy_reuse_start_cell(s->store, s->release, cell);
        wy_cell_save(s->store, cell);
    }
    g_ptr_array_set_size(s->cells, 0); /* saved, and a later one may have changed them since */
    return true;
}

static bool accept_build(JobContext *s, const WyResult *result)
{
    g_autoptr(WyWheelName) name = result->wheel ? wy_wheel_name_parse(result->wheel, NULL) : NULL;
    if (!name || !g_str_equal(name->project, s->release->project) ||
        !output(s, result, WY_BLOB_WHEEL) || !wy_hash_is_valid(result->profile))
        return false;
    g_autofree char *pack = wy_pipeline_profile_path(s->store, result->profile);
    if (!wy_file_exists(pack) && output(s, result, WY_BLOB_PROFILE))
        wy_store_link_blob(s->store, output(s, result, WY_BLOB_PROFILE), pack);

    wy_transition_adopt_build(s->cell, &(WyCell){.raw = (char *)output(s, result, WY_BLOB_WHEEL),
                                                 .raw_name = result->wheel,
                                                 .profile = result->profile,
                                                 .built_by = s->job->attempt,
                                                 .reach = result->reach});
    wy_stamp_queue(s->store, s->cell);
    wy_reuse_share_build(s->store, s->cell);
    return true;
}

static bool accept_stamp(JobContext *s, const WyResult *result)
{
    WyWheel *wheel = s->wheel;
    g_autoptr(WyWheelName) name = result->wheel ? wy_wheel_name_parse(result->wheel, NULL) : NULL;
    if (!name || !output(s, result, WY_BLOB_WHEEL) || !output(s, result, WY_BLOB_METADATA))
        return false;

    /* Another release may have stamped this wheel meanwhile, and its bytes stand (I2). */
    if (!wheel->sha256) {
        g_autofree char *blob = wy_store_blob_path(s->store, output(s, result, WY_BLOB_WHEEL));
        wy_wheel_set_name(wheel, name);
        wheel->filename = g_strdup(result->wheel);
        wheel->sha256 = g_strdup(output(s, result, WY_BLOB_WHEEL));
        wheel->metadata = g_strdup(output(s, result, WY_BLOB_METADATA));
        wheel->size = wy_file_size(blob);

        /* The same bytes may have been imported from a farm that built them too. */
        g_autoptr(WyWheel) twin = wy_store_wheel_by_sha256(s->store, wheel->sha256);
        if (twin) {
            wy_set(&twin->metadata, wheel->metadata);
            s->cell->wheel = twin->id;
        }
        wy_store_save_wheel(s->store, twin ? twin : wheel);
    }
    wy_transition_to(s->store, s->cell, WY_STAGE_AUDIT);
    return true;
}

/* The manifest is kept whether or not the audit passed. */
static bool store_manifest(const JobContext *s, const WyResult *result)
{
    const char *sha256 = output(s, result, WY_BLOB_MANIFEST);
    g_autofree char *path = sha256 ? wy_store_blob_path(s->store, sha256) : NULL;
    g_autoptr(WyManifest) manifest = path ? wy_record_load(&wy_manifest_type, path, NULL) : NULL;
    if (!manifest)
        return false;
    wy_store_set_manifest(s->store, s->wheel, manifest);
    g_ptr_array_set_size(s->wheel->ruled_out, 0);
    wy_strings_extend(s->wheel->ruled_out, result->ruled_out);
    wy_store_save_wheel(s->store, s->wheel);
    return true;
}

static bool accept_audit(JobContext *s, const WyResult *result)
{
    wy_set(&s->wheel->audited, g_hash_table_lookup(result->inputs, WY_BLOB_WHEEL));
    if (!wy_equal(s->wheel->audited, s->wheel->sha256) || !store_manifest(s, result))
        return false;
    wy_transition_to(s->store, s->cell, WY_STAGE_SMOKE);
    return true;
}

/* Publishing needs no job of its own: it is this part of the smoke result's transaction. */
static bool accept_smoke(JobContext *s, const WyResult *result)
{
    WyWheel *wheel = s->wheel;
    g_autofree char *channel = wy_build_config_channel(&s->cell->target);
    g_autoptr(WyWheel) namesake = wy_store_wheel_in_channel(s->store, channel, wheel->filename);
    wy_set(&wheel->smoked, g_hash_table_lookup(result->inputs, WY_BLOB_WHEEL));
    if (!result->evidence || !wy_equal(wheel->smoked, wheel->sha256) ||
        (namesake && namesake->id != wheel->id))
        return false;

    wy_evidence_free(wheel->evidence);
    wheel->evidence = wy_record_copy(&wy_evidence_type, result->evidence);
    wy_store_add_test(s->store, wheel);
    wy_publication_admit(s->store, s->release, s->cell, wheel);
    return true;
}

static const struct {
    void (*prepare)(const JobContext *s, WyJobSpec *spec);
    bool (*accept)(JobContext *s, const WyResult *result);
} stages[] = {
    [WY_STAGE_SNAPSHOT] = {prepare_snapshot, accept_snapshot},
    [WY_STAGE_BUILD] = {prepare_build, accept_build},
    [WY_STAGE_STAMP] = {prepare_stamp, accept_stamp},
    [WY_STAGE_AUDIT] = {prepare_audit, accept_audit},
    [WY_STAGE_SMOKE] = {prepare_smoke, accept_smoke},
};

WyJobSpec *wy_pipeline_job_spec(WyStore *store, int64_t job, int64_t attempt)
{
    g_auto(JobContext) s = {0};
    if (!context_load(&s, store, job))
        return NULL;
    WyJobSpec *spec = wy_job_spec_new();
    spec->attempt = attempt;
    spec->stage = s.job->demand.stage;
    spec->project = g_strdup(s.release->project);
    spec->source_version = g_strdup(s.release->source_version);
    wy_record_assign(&wy_source_spec_type, &spec->source, &s.release->source);
    if (s.cell) {
        wy_record_assign(&wy_build_config_type, &spec->target, &s.cell->target);
        wy_record_assign(&wy_recipe_type, &spec->recipe, &s.cell->recipe);
    }
    stages[spec->stage].prepare(&s, spec);
    return spec;
}

static void record_failure(const JobContext *s, const WyResult *result)
{
    if (result->fault && s->wheel && s->job->demand.stage == WY_STAGE_AUDIT)
        store_manifest(s, result);
    if (result->fault == WY_FAULT_PACKAGE && s->wheel && s->job->demand.stage == WY_STAGE_SMOKE) {
        wy_store_add_failed_test(s->store, s->wheel->id, &s->cell->target, result->reason);
        wy_yank_failed_builds(s->store, s->release, s->cell);
    }
    g_autoptr(WyWheel) wheel = s->wheel ? wy_store_wheel(s->store, s->wheel->id) : NULL;
    if (wheel && wheel->published_at && !wheel->yanked)
        wy_strings_add_once(
            s->cell->notes,
            wy_build_config_equal(s->wheel->target, &s->cell->target)
                ? "an earlier release published this wheel; `wheelyard yank` withdraws it"
                : "another Python's cell published this wheel; `wheelyard yank` withdraws it");
    end_cells(s, WY_CELL_FAILED, result->fault ? result->fault : WY_FAULT_FARM,
              result->fault ? result->reason
                            : "the attempt's result is incomplete, or is about other bytes");
}

void wy_pipeline_finish(WyStore *store, int64_t job, int64_t attempt, const WyResult *result)
{
    g_auto(JobContext) s = {0};
    if (!context_load(&s, store, job))
        return;
    s.job->attempt = attempt;
    wy_store_close_job(store, job);
    WY_EACH (WyCell, cell, s.cells)
        WY_EACH (const char, warning, result->warnings)
            wy_strings_add_once(cell->notes, warning);
    if (s.job->demand.stage == WY_STAGE_BUILD)
        wy_project_cache_review(store, s.release, s.cell, result);

    if (!result->fault && result->preflight)
        end_cells(&s, WY_CELL_SKIPPED, WY_FAULT_NONE,
                  "its preflight passed, and no build was asked for");
    else if (!result->fault && stages[s.job->demand.stage].accept(&s, result))
        save_cells(&s);
    else
        record_failure(&s, result);
    if (s.job->demand.stage >= WY_STAGE_AUDIT)
        wy_reuse_rebuild_failed(store, s.cell);
}

char *wy_pipeline_profile_path(const WyStore *store, const char *key)
{
    g_autofree char *folder = wy_path(wy_store_folder(store), WY_STATE_PROFILES);
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(folder);
    return wy_profile_set_path(profile_set, key);
}
