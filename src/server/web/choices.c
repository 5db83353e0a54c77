#include "wheelyard/server/web/choices.h"

#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/server/db/overview.h"

static gboolean is_same_config(const void *a, const void *b)
{
    return wy_build_config_equal(a, b);
}

GPtrArray *wy_choices_build_configs(WyStore *store)
{
    GPtrArray *configs = wy_torch_build_configs();
    g_autoptr(GPtrArray) published = wy_store_published_build_configs(store);
    WY_EACH (const WyBuildConfig, config, published)
        if (!g_ptr_array_find_with_equal_func(configs, config, is_same_config, NULL))
            g_ptr_array_add(configs, wy_record_copy(&wy_build_config_type, config));
    return configs;
}

static json_t *builds_json(const GPtrArray *configs)
{
    json_t *builds = json_array();
    g_autoptr(json_t) pythons_by_build = json_object();
    WY_EACH (const WyBuildConfig, config, configs) {
        g_autofree char *key = g_strjoin(" ", config->torch, config->cuda, config->os, NULL);
        json_t *pythons = json_object_get(pythons_by_build, key);
        if (!pythons) {
            bool pypi = wy_equal(wy_torch_pypi_cuda(config->torch, config->os), config->cuda);
            json_object_set_new(pythons_by_build, key, pythons = json_array());
            json_array_append_new(builds, json_pack("{ss ss ss sb sO}", "torch", config->torch,
                                                    "cuda", config->cuda, "os", config->os, "pypi",
                                                    pypi, "pythons", pythons));
        }
        json_array_append_new(pythons, json_string(config->python));
    }
    return builds;
}

json_t *wy_choices_json(WyStore *store, const GPtrArray *projects, const GPtrArray *configs)
{
    json_t *variants = json_object();
    WY_EACH (const char, project, projects) {
        g_autoptr(GPtrArray) own = wy_store_published_variants(store, project);
        json_object_set_new(variants, project, wy_json_strings(own));
    }
    return json_pack("{so so so so}", "projects", wy_json_strings(projects), "variants", variants,
                     "builds", builds_json(configs), "gpus",
                     wy_records_to_json(&wy_gpu_generation_type, wy_gpu_generations()));
}
