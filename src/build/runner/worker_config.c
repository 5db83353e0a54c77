#include "wheelyard/build/runner/worker_config.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/formats/yaml.h"

#include <string.h>

/* No shell has seen a path in a file. */
static char *expand_home(const char *path, GError **error)
{
    return g_str_has_prefix(path, "~/") ? wy_path(g_get_home_dir(), path + 2) : g_strdup(path);
}

static const WyField wy_worker_config_fields[] = {
    WY_FIELD(WyWorkerConfig, coordinator),
    WY_FIELD(WyWorkerConfig, name),
    WY_FIELD(WyWorkerConfig, slots),
    WY_FIELD_WITH(WyWorkerConfig, python, .parse = expand_home),
    WY_FIELD_WITH(WyWorkerConfig, toolkits, .parse = expand_home),
    WY_FIELD(WyWorkerConfig, torch_index),
    WY_FIELD_WITH(WyWorkerConfig, torch_sources, .parse = wy_parse_torch_source),
    WY_FIELD(WyWorkerConfig, cuda_redist),
    WY_FIELD(WyWorkerConfig, no_cache),
    WY_FIELD(WyWorkerConfig, env),
    WY_FIELD_WITH(WyWorkerConfig, token_file, .parse = expand_home),
    WY_FIELD(WyWorkerConfig, smoke_only),
    WY_FIELD_WITH(WyWorkerConfig, labels, .parse = wy_parse_label, .separators = " ,;"),
    WY_FIELD_WITH(WyWorkerConfig, projects, .parse = wy_project_parse, .separators = " ,;"),
    WY_FIELD(WyWorkerConfig, image),
    WY_FIELD(WyWorkerConfig, engine),
    WY_FIELD(WyWorkerConfig, engine_options),
    WY_FIELD_WITH(WyWorkerConfig, idle_exit, .parse_int = wy_text_parse_duration),
    WY_FIELD_WITH(WyWorkerConfig, deadline, .parse_int = wy_text_parse_duration),
    WY_FIELD_WITH(WyWorkerConfig, max_cache, .parse_int = wy_text_parse_size),
    {0},
};
WY_DEFINE_RECORD(WyWorkerConfig, wy_worker_config);

const GOptionEntry *wy_worker_flags_entries(WyWorkerFlags *f)
{
    const GOptionEntry entries[G_N_ELEMENTS(f->entries)] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &f->config, "Worker: read its settings here",
         "FILE"},
        {"name", 0, 0, G_OPTION_ARG_STRING, &f->name, "Worker: what to call it", "NAME"},
        {"slots", 0, 0, G_OPTION_ARG_INT, &f->slots, "Worker: cells to run at once (1)", "N"},
        {"python", 0, 0, G_OPTION_ARG_FILENAME, &f->python,
         "Worker: use this installed Python and its torch, with no network", "PATH"},
        {"toolkit", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &f->toolkits,
         "Worker: use this installed CUDA toolkit; may be repeated", "DIR"},
        {"torch-index", 0, 0, G_OPTION_ARG_STRING, &f->torch_index,
         "Worker: where the builds of torch that PyPI lacks are; {variant} is cu128 or cpu", "URL"},
        {"no-cache", 0, 0, G_OPTION_ARG_NONE, &f->no_cache, "Compile without the compile cache"},
        {"image", 0, 0, G_OPTION_ARG_STRING, &f->image,
         "Worker: build and test inside this podman or Docker image", "IMAGE"},
    };
    return memcpy(f->entries, entries, sizeof entries);
}

void wy_worker_flags_clear(WyWorkerFlags *flags)
{
    g_free(flags->config);
    g_free(flags->name);
    g_free(flags->python);
    g_free(flags->torch_index);
    g_free(flags->image);
    g_strfreev(flags->toolkits);
}

/* Attempts and containers run in folders of their own. */
static void make_folders_absolute(WyWorkerConfig *config)
{
    WY_EACH (const char, folder, config->toolkits)
        wy_take((char **)&config->toolkits->pdata[folder_index],
                g_canonicalize_filename(folder, NULL));
    g_autoptr(GPtrArray) sources = wy_map_keys(config->torch_sources);
    WY_EACH (const char, name, sources) {
        g_autofree char *place =
            expand_home(g_hash_table_lookup(config->torch_sources, name), NULL);
        if (!strstr(place, "://"))
            g_hash_table_replace(config->torch_sources, g_strdup(name),
                                 g_canonicalize_filename(place, NULL));
    }
}

WyWorkerConfig *wy_worker_config_from_flags(const WyWorkerFlags *flags, GError **error)
{
    g_autoptr(WyWorkerConfig) config = wy_worker_config_new();
    g_autoptr(WyYaml) file = flags->config ? wy_yaml_load(flags->config, error) : NULL;
    if (flags->config &&
        (!file || !wy_yaml_read(file, &wy_worker_config_type, config, NULL, error)))
        return NULL;
    if (flags->slots < 0)
        return wy_fail_null(error, WY_ERROR_INPUT, "--slots must be 1 or more");

    config->no_cache |= flags->no_cache != 0;
    if (flags->name)
        wy_set(&config->name, flags->name);
    if (flags->python)
        wy_set(&config->python, flags->python);
    if (flags->torch_index)
        wy_set(&config->torch_index, flags->torch_index);
    if (flags->image)
        wy_set(&config->image, flags->image);
    wy_strings_add_all(config->toolkits, (const char *const *)flags->toolkits);
    config->slots = flags->slots ? flags->slots : MAX(config->slots, 1);
    make_folders_absolute(config);
    return g_steal_pointer(&config);
}
