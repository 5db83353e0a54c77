/* The hashes that tell when earlier work can be reused. They are stored, and must not change. */
#include "private.h"

#include "wheelyard/compat/stack/toolchain.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/server/pipeline/publication.h"
#include "wheelyard/util/base/hash.h"

#include <inttypes.h>
#include <string.h>

/* Drops what is unset, so that a later version's new setting leaves old keys as they were. */
static void prune(json_t *object)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe (object, next, key, value) {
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

/* A script counts by its content. Limits and the preflight change no result, so they do not. */
static json_t *settings_of(const json_t *recipe, const char *section, const char *script,
                           const WyRelease *release)
{
    json_t *settings = json_copy(json_object_get(recipe, section));
    const char *path = wy_json_get_string(settings, script);
    json_object_set_new(settings, script,
                        wy_json_string(path ? g_hash_table_lookup(release->files, path) : NULL));
    wy_recipe_drop_limits(settings, section);
    return settings;
}

const char *wy_pipeline_snapshot(const WyRelease *release, const WyCell *cell)
{
    g_autofree char *set = wy_recipe_patch_set(&cell->recipe);
    g_autofree char *name = g_strconcat(WY_BLOB_SOURCE, set, NULL);
    return *set ? g_hash_table_lookup(release->files, name) : release->snapshot;
}

static json_t *build_parts(const WyRelease *release, const WyCell *cell, const json_t *recipe,
                           const char *id)
{
    const WyBuildSettings *build = &cell->recipe.build;
    g_autofree char *toolchain = wy_toolchain_id(&cell->target, build->toolkit, build->glibc);
    return json_pack("{ss ss? ss ss? ss? ss so}", "project", release->project, "toolchain",
                     toolchain, "snapshot", wy_pipeline_snapshot(release, cell), "subdir",
                     release->source.subdir, "version", release->source_version, "cell", id,
                     "build", settings_of(recipe, "build", "before", release));
}

static json_t *expanded_values(GHashTable *map, const WyCell *cell)
{
    json_t *values = json_array();
    g_autoptr(GPtrArray) names = wy_map_keys(map);
    WY_EACH (const char, name, names) {
        g_autofree char *value = wy_recipe_expand(g_hash_table_lookup(map, name), &cell->target,
                                                  cell->recipe.build.gpu_archs);
        json_array_append_new(values, wy_json_string(value));
    }
    return values;
}

/* The cell's torch and Python count only as far as they affect its settings. */
static char *share_key_of(const WyRelease *release, const WyCell *cell, const json_t *recipe)
{
    const WyBuildConfig *config = &cell->target;
    const WyBuildSettings *build = &cell->recipe.build;
    g_autofree char *id = wy_build_config_id(&(WyBuildConfig){.torch = "",
                                                              .cuda = config->cuda,
                                                              .python = "",
                                                              .os = config->os,
                                                              .torch_source = config->torch_source,
                                                              .variant = config->variant});
    json_t *parts = build_parts(release, cell, recipe, id);
    json_object_set_new(parts, "env", expanded_values(build->env, cell));
    json_object_set_new(parts, "config_settings", expanded_values(build->config_settings, cell));

    if (wy_build_config_has_cuda(config) && build->gpu_archs->len == 0) {
        g_autoptr(WyGpuCode) code = wy_torch_gpu_code(config->torch, config->cuda, config->os);
        json_object_set_new(parts, "gpu_archs",
                            code ? wy_record_to_json(&wy_gpu_code_type, code)
                                 : wy_json_string(config->torch));
    }
    return key_of(parts);
}

void wy_keys_set(const WyRelease *release, WyCell *cell)
{
    g_autoptr(json_t) recipe = wy_record_to_json(&wy_recipe_type, &cell->recipe);
    wy_take(&cell->build_key, key_of(build_parts(release, cell, recipe, cell->name)));
    wy_take(&cell->share_key, share_key_of(release, cell, recipe));
    wy_take(&cell->key, key_of(json_pack("{ss sO sO so}", "build", cell->build_key, "metadata",
                                         json_object_get(recipe, "metadata"), "audit",
                                         json_object_get(recipe, "audit"), "smoke",
                                         settings_of(recipe, "smoke", "script", release))));
}

/* One id for all the Pythons that the wheel's tags admit, so that those share a stamp. */
static char *stamp_id(const WyCell *cell)
{
    WyBuildConfig config = cell->target;
    if (cell->built_for && wy_abi_range_name_admits(cell->raw_name, cell->built_for->python))
        config.python = cell->built_for->python;
    return wy_build_config_id(&config);
}

char *wy_keys_stamp(const WyCell *cell, bool narrow)
{
    g_autofree char *id = narrow ? g_strdup(cell->name) : stamp_id(cell);
    return key_of(json_pack("{ss ss sb sI so}", "raw", cell->raw, "cell", id, "narrow", narrow,
                            "built_by", cell->built_by, "metadata",
                            wy_record_to_json(&wy_metadata_edit_type, &cell->recipe.metadata)));
}

char *wy_keys_cache_group(const WyCell *cell)
{
    g_autoptr(json_t) config = wy_record_to_json(&wy_build_config_type, &cell->target);
    g_autoptr(json_t) recipe = wy_record_to_json(&wy_recipe_type, &cell->recipe);
    json_object_del(config, "python");
    json_object_set(config, "build", json_object_get(recipe, "build"));
    g_autofree char *text = wy_json_text(config);
    g_autofree char *hash = wy_hash_bytes(text, strlen(text));
    return g_strdup_printf("%" PRId64 "-%.16s", cell->release, hash);
}
