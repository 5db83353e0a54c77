#include "route.h"

#include "demand.h"
#include "sharing.h"
#include "wheelyard/base/hash.h"
#include "wheelyard/stack/releases.h"

#include <string.h>

void wy_route_end(WyCell *cell, WyCellState state, WyFault fault, const char *reason)
{
    cell->state = state;
    cell->fault = fault;
    wy_set(&cell->reason, reason);
}

void wy_route_to(WyStore *store, WyCell *cell, WyStage stage)
{
    cell->stage = stage;
    wy_route_end(cell, WY_CELL_QUEUED, WY_FAULT_NONE, NULL);
    g_autoptr(WyDemand) demand = wy_demand_of(store, cell);
    wy_store_add_job(store, cell->release, cell->id, demand);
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
    const WyTarget *target = &cell->target;
    const WyBuildSettings *build = &cell->recipe.build;
    g_autofree char *id = wy_target_id(
        &(WyTarget){"", target->cuda, "", target->os, target->torch_source, target->variant});
    json_t *parts = build_parts(release, recipe, id), *env = json_array();
    g_autoptr(GPtrArray) names = wy_map_keys(build->env);
    WY_EACH (const char, name, names) {
        g_autofree char *value =
            wy_recipe_expand(g_hash_table_lookup(build->env, name), target, build->gpu_archs);
        json_array_append_new(env, wy_json_string(value));
    }
    json_object_set_new(parts, "env", env);

    if (wy_target_has_cuda(target) && build->gpu_archs->len == 0) {
        g_autoptr(WyGpuCode) code = wy_releases_gpu_code(target->torch, target->cuda, target->os);
        json_object_set_new(parts, "gpu_archs",
                            code ? wy_record_to_json(&wy_gpu_code_type, code)
                                 : wy_json_string(target->torch));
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

void wy_route_adopt_build(WyCell *cell, const WyCell *from)
{
    wy_set(&cell->raw, from->raw);
    wy_set(&cell->raw_name, from->raw_name);
    wy_set(&cell->profile, from->profile);
    cell->built_by = from->built_by;
    wy_reach_free(cell->reach);
    cell->reach = wy_record_copy(&wy_reach_type, from->reach);
    wy_target_free(cell->built_for);
    cell->built_for = wy_record_copy(&wy_target_type, from->built_for);
}

void wy_route_build(WyStore *store, WyCell *cell)
{
    wy_route_adopt_build(cell, &(WyCell){0});
    cell->wheel = 0;
    wy_route_to(store, cell, WY_STAGE_BUILD);
}

void wy_route_start(WyStore *store, const WyRelease *release, WyCell *cell)
{
    set_keys(release, cell);
    g_autoptr(WyCell) earlier = release->rebuild ? NULL : wy_store_earlier_cell(store, cell);
    if (earlier)
        wy_route_adopt_build(cell, earlier);

    if (earlier && earlier->state == WY_CELL_PUBLISHED && wy_equal(earlier->key, cell->key)) {
        cell->wheel = earlier->wheel;
        cell->stage = WY_STAGE_PUBLISH;
        cell->reused = true;
        wy_route_end(cell, WY_CELL_PUBLISHED, WY_FAULT_NONE, NULL);
    } else if (wy_store_has_blob(store, cell->raw) || wy_sharing_borrow(store, release, cell)) {
        wy_route_stamp(store, release, cell);
    } else {
        wy_route_build(store, cell);
    }
}

/*
 * I2. The platform tag is not known yet, so the build number alone has to set the name apart from
 * that of every wheel of this cell, and of every other that has the same Python tags.
 */
static int64_t next_build_number(WyStore *store, const WyWheel *wheel)
{
    g_autoptr(GPtrArray) others = wy_store_siblings(store, wheel);
    size_t python_tags = (size_t)(strrchr(wheel->tags, '-') + 1 - wheel->tags);
    int64_t number = 0;
    WY_EACH (const WyWheel, other, others)
        if (wy_equal(other->target->os, wheel->target->os) &&
            (wy_equal(other->target->python, wheel->target->python) ||
             strncmp(other->tags, wheel->tags, python_tags) == 0))
            number = MAX(number, other->build + 1);
    return number;
}

void wy_route_stamp(WyStore *store, const WyRelease *release, WyCell *cell)
{
    g_autofree char *id = wy_sharing_stamp_id(cell);
    g_autofree char *key = key_of(
        json_pack("{ss ss sI so}", "raw", cell->raw, "cell", id, "built_by", cell->built_by,
                  "metadata", wy_record_to_json(&wy_metadata_edit_type, &cell->recipe.metadata)));
    g_autoptr(WyWheel) wheel = wy_store_wheel_by_stamp_key(store, key);
    if (!wheel) {
        g_autoptr(WyWheelName) name = wy_wheel_name_parse(cell->raw_name, NULL);
        wheel = wy_wheel_new();
        wy_wheel_set_name(wheel, name);
        wheel->target = wy_record_copy(&wy_target_type, &cell->target);
        wheel->channel = wy_target_channel(&cell->target);
        wheel->stamp_key = g_strdup(key);
        wheel->build = next_build_number(store, wheel);
        wy_store_add_wheel(store, wheel);
    }
    cell->wheel = wheel->id;
    wy_route_to(store, cell, wheel->sha256 ? WY_STAGE_AUDIT : WY_STAGE_STAMP);
}
