#include "transitions.h"

#include "build_reuse.h"
#include "dependencies.h"
#include "narrowing.h"
#include "requirements.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/server/db/db.h"
#include "wheelyard/server/pipeline/precedence.h"
#include "wheelyard/server/pipeline/publication.h"
#include "wheelyard/server/pipeline/waits.h"
#include "wheelyard/util/base/hash.h"

#include <string.h>

void wy_transition_to(WyStore *store, WyCell *cell, WyStage stage)
{
    cell->stage = stage;
    wy_waits_forget(store, cell);
    if (wy_stage_is_remote(stage) && wy_dependencies_await(store, cell, stage))
        return;
    wy_cell_set_state(cell, WY_CELL_QUEUED, WY_FAULT_NONE, NULL);
    g_autoptr(WyJobRequirements) requirements = wy_job_requirements_of(store, cell);
    wy_store_add_job(store, cell->release, cell->id, requirements);
}

/* Drops what is unset, so that a later version's new setting leaves old keys as they were. */
static void prune(json_t *object)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(object, next, key, value)
    {
        if (json_is_object(value))
            prune(value);
        bool is_container = json_is_array(value) || json_is_object(value);
        if (json_is_null(value) || json_is_false(value) ||
            (json_is_integer(value) && !json_integer_value(value)) ||
            (is_container && json_array_size(value) + json_object_size(value) == 0))
            json_object_del(object, key);
    }
}

static char *key_of(json_t *parts)
{
    g_autoptr(json_t) owned = parts;
    prune(owned);
    g_autofree char *text = wy_json_text(owned);
    return wy_hash_bytes(text, strlen(text));
}

/* A script counts by its content. Limits on time and memory change no result, so they do not. */
static json_t *settings_of(const json_t *recipe, const char *section, const char *script,
                           const WyRelease *release)
{
    json_t *settings = json_copy(json_object_get(recipe, section));
    const char *path = wy_json_get_string(settings, script);
    json_object_set_new(settings, script,
                        wy_json_string(path ? g_hash_table_lookup(release->files, path) : NULL));
    json_object_del(settings, "timeout");
    json_object_del(settings, "silence");
    json_object_del(settings, "jobs");
    json_object_del(settings, "no_cache");
    json_object_del(settings, "memory_per_job");
    return settings;
}

static json_t *build_parts(const WyRelease *release, const json_t *recipe, const char *cell)
{
    return json_pack("{ss ss ss? ss? ss so}", "project", release->project, "snapshot",
                     release->snapshot, "subdir", release->source.subdir, "version",
                     release->source_version, "cell", cell, "build",
                     settings_of(recipe, "build", "before", release));
}

/* The cell's torch and Python count only as far as they reach its settings. */
static char *share_key_of(const WyRelease *release, const WyCell *cell, const json_t *recipe)
{
    const WyBuildConfig *config = &cell->target;
    const WyBuildSettings *build = &cell->recipe.build;
    g_autofree char *id = wy_build_config_id(
        &(WyBuildConfig){"", config->cuda, "", config->os, config->torch_source, config->variant});
    json_t *parts = build_parts(release, recipe, id), *env = json_array();
    g_autoptr(GPtrArray) names = wy_map_keys(build->env);
    WY_EACH (const char, name, names) {
        g_autofree char *value =
            wy_recipe_expand(g_hash_table_lookup(build->env, name), config, build->gpu_archs);
        json_array_append_new(env, wy_json_string(value));
    }
    json_object_set_new(parts, "env", env);

    if (wy_build_config_has_cuda(config) && build->gpu_archs->len == 0) {
        g_autoptr(WyGpuCode) code = wy_torch_gpu_code(config->torch, config->cuda, config->os);
        json_object_set_new(parts, "gpu_archs",
                            code ? wy_record_to_json(&wy_gpu_code_type, code)
                                 : wy_json_string(config->torch));
    }
    return key_of(parts);
}

static void set_keys(const WyRelease *release, WyCell *cell)
{
    g_autoptr(json_t) recipe = wy_record_to_json(&wy_recipe_type, &cell->recipe);
    wy_take(&cell->build_key, key_of(build_parts(release, recipe, cell->name)));
    wy_take(&cell->share_key, share_key_of(release, cell, recipe));
    wy_take(&cell->key, key_of(json_pack("{ss sO sO so}", "build", cell->build_key, "metadata",
                                         json_object_get(recipe, "metadata"), "audit",
                                         json_object_get(recipe, "audit"), "smoke",
                                         settings_of(recipe, "smoke", "script", release))));
}

static void copy_map(GHashTable *to, GHashTable *from)
{
    g_hash_table_remove_all(to);
    g_autoptr(GPtrArray) keys = wy_map_keys(from);
    WY_EACH (const char, key, keys)
        wy_map_set(to, key, g_hash_table_lookup(from, key));
}

void wy_transition_adopt_build(WyCell *cell, const WyCell *from)
{
    wy_set(&cell->raw, from->raw);
    wy_set(&cell->raw_name, from->raw_name);
    wy_set(&cell->profile, from->profile);
    cell->built_by = from->built_by;
    wy_abi_range_free(cell->reach);
    cell->reach = wy_record_copy(&wy_abi_range_type, from->reach);
    wy_build_config_free(cell->built_for);
    cell->built_for = wy_record_copy(&wy_build_config_type, from->built_for);
}

void wy_transition_adopt_wheel(WyCell *cell, const WyCell *from)
{
    wy_transition_adopt_build(cell, from);
    copy_map(cell->build_dependencies, from->build_dependencies);
    copy_map(cell->smoke_dependencies, from->smoke_dependencies);
    cell->wheel = from->wheel;
}

void wy_transition_build(WyStore *store, WyCell *cell)
{
    wy_transition_adopt_build(cell, &(WyCell){0});
    cell->wheel = 0;
    wy_transition_to(store, cell, WY_STAGE_BUILD);
}

static WyCell *earlier_build(WyStore *store, const WyRelease *release, WyCell *cell)
{
    wy_dependencies_resolve(store, cell, WY_STAGE_BUILD);
    g_autoptr(WyCell) earlier =
        wy_reuse_takes_earlier_builds(release, cell) ? wy_store_earlier_cell(store, cell) : NULL;
    return earlier && wy_reuse_is_sound(store, earlier) ? g_steal_pointer(&earlier) : NULL;
}

/* Takes the wheel as it was tested, if it would be tested the same way. False if it would not. */
static bool reuse_wheel(WyStore *store, const WyRelease *release, WyCell *cell,
                        const WyCell *earlier)
{
    bool is_same = earlier->state == WY_CELL_PUBLISHED && wy_equal(earlier->key, cell->key);
    g_autoptr(WyWheel) wheel = is_same ? wy_store_wheel(store, earlier->wheel) : NULL;
    if (!wheel)
        return false;
    cell->wheel = wheel->id;
    if (wy_dependencies_await(store, cell, WY_STAGE_SMOKE))
        return true;

    wy_dependencies_resolve(store, cell, WY_STAGE_SMOKE);
    bool needs_stamp = wy_publication_is_behind(store, wheel, &cell->target) ||
                       wy_narrowing_is_needed(store, cell, wheel->tags);
    if (!wy_dependencies_equal(cell, earlier, WY_STAGE_SMOKE) ||
        (needs_stamp && !wy_transition_can_restamp(store, release, cell, wheel)))
        return false;
    cell->reused = true;
    wy_publication_admit(store, release, cell, wheel);
    return true;
}

void wy_transition_start(WyStore *store, const WyRelease *release, WyCell *cell)
{
    set_keys(release, cell);
    if (wy_dependencies_await(store, cell, WY_STAGE_BUILD))
        return;
    g_autoptr(WyCell) earlier = earlier_build(store, release, cell);
    wy_transition_adopt_build(cell, earlier ? earlier : &(WyCell){0});
    if (earlier && reuse_wheel(store, release, cell, earlier))
        return;
    if (wy_store_has_blob(store, cell->raw) || wy_reuse_take_build(store, release, cell))
        wy_transition_stamp(store, cell);
    else
        wy_transition_build(store, cell);
}

/*
 * I2 and I8. The platform tag is not known yet, so the build number alone has to set the name apart
 * from, and above, that of every wheel that has a Python in common with it.
 */
static int64_t next_build_number(WyStore *store, const WyWheel *wheel, const char *raw_name)
{
    g_autoptr(GPtrArray) others = wy_store_siblings(store, wheel);
    int64_t number = 0;
    WY_EACH (const WyWheel, other, others)
        if (wy_equal(other->target->os, wheel->target->os) &&
            (wy_equal(other->target->python, wheel->target->python) ||
             wy_abi_range_tags_admit(other->tags, wheel->target->python) ||
             wy_abi_range_tags_admit(wheel->tags, other->target->python)))
            number = MAX(number, other->build + 1);

    /* These may spell the version otherwise. */
    g_autoptr(GPtrArray) rivals = wy_precedence_rivals(store, raw_name, wheel->target);
    WY_EACH (const WyWheel, rival, rivals)
        number = MAX(number, rival->build + 1);
    return number;
}

static WyWheel *reserve_name(WyStore *store, const WyCell *cell, const WyWheelName *name,
                             const char *key)
{
    WyWheel *wheel = wy_wheel_new();
    wy_wheel_set_name(wheel, name);
    wheel->target = wy_record_copy(&wy_build_config_type, &cell->target);
    wheel->channel = wy_build_config_channel(&cell->target);
    wheel->stamp_key = g_strdup(key);
    wheel->build = next_build_number(store, wheel, cell->raw_name);
    wy_store_add_wheel(store, wheel);
    wy_db_run(store, "set_build_of_wheel",
              json_pack("{sI ss? sI}", "id", wheel->id, "share_key", cell->share_key, "built_by",
                        cell->built_by));
    return wheel;
}

static void stamp(WyStore *store, WyCell *cell, bool narrow)
{
    g_autofree char *id = narrow ? g_strdup(cell->name) : wy_reuse_stamp_id(cell);
    g_autofree char *key =
        key_of(json_pack("{ss ss sb sI so}", "raw", cell->raw, "cell", id, "narrow", narrow,
                         "built_by", cell->built_by, "metadata",
                         wy_record_to_json(&wy_metadata_edit_type, &cell->recipe.metadata)));
    g_autoptr(WyWheel) wheel = wy_store_wheel_by_stamp_key(store, key);
    if (!wheel || (wheel->filename && wy_publication_is_behind(store, wheel, &cell->target))) {
        g_autoptr(WyWheelName) name = wy_wheel_name_parse(cell->raw_name, NULL);
        if (narrow)
            wy_abi_range_narrow(name, cell->target.python);
        wy_wheel_free(wheel);
        wheel = reserve_name(store, cell, name, key);
    }
    cell->wheel = wheel->id;
    wy_transition_to(store, cell, wheel->sha256 ? WY_STAGE_AUDIT : WY_STAGE_STAMP);
}

void wy_transition_stamp(WyStore *store, WyCell *cell)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(cell->raw_name, NULL);
    g_autofree char *tags = g_strjoin("-", name->python, name->abi, name->platform, NULL);
    cell->wheel = 0;
    stamp(store, cell, wy_narrowing_is_needed(store, cell, tags));
}

bool wy_transition_can_restamp(WyStore *store, const WyRelease *release, const WyCell *cell,
                               const WyWheel *wheel)
{
    return !release->expired && (wheel->origin || wy_store_has_blob(store, cell->raw));
}

void wy_transition_narrow(WyStore *store, WyCell *cell, const WyWheel *wheel)
{
    if (!wy_store_has_blob(store, cell->raw)) { /* an import is its own raw wheel */
        wy_set(&cell->raw, wheel->sha256);
        wy_set(&cell->raw_name, wheel->filename);
    }
    stamp(store, cell, true);
}
