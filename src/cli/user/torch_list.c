#include "torch.h"

#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

/* Before this, the atlas has only the last patch of each minor version. */
#define COMPLETE_FROM "2.1"

json_t *wy_cli_profile_json(const WyProfile *profile)
{
    json_t *json = wy_record_to_json(&wy_profile_type, profile);
    json_object_set_new(
        json, "atlas",
        json_boolean(g_ptr_array_find((GPtrArray *)wy_atlas_profiles(), profile, NULL)));
    return json;
}

static bool is_missing(WyCli *cli, const WyBuildConfig *config, bool only_pypi)
{
    bool exists = wy_torch_is_on_pypi(config) ||
                  (!only_pypi && wy_torch_was_shipped(config, NULL) == WY_SHIPPED);
    if (!exists || wy_version_compare(config->torch, COMPLETE_FROM) < 0 ||
        !wy_equal(config->python, wy_torch_usual_python(config->torch)))
        return false;
    WyStack stack = {.torch = config->torch, .cuda = config->cuda};
    const WyProfile *profile = wy_profile_set_find(cli->profile_set, &stack, config->os);
    return !profile || !profile->official;
}

/* The newest come first, each as the words that `torch add` takes. */
static WyExitStatus list_missing(WyCli *cli, const char *scope, GError **error)
{
    if (!wy_equal(scope, "pypi") && !wy_equal(scope, "all"))
        return wy_cli_fail(error, WY_ERROR_INPUT, "--missing takes pypi or all");
    g_autoptr(json_t) rows = json_array();
    g_autoptr(GPtrArray) configs = wy_torch_build_configs();
    for (guint i = configs->len; i-- > 0;) {
        const WyBuildConfig *config = configs->pdata[i];
        if (!is_missing(cli, config, wy_equal(scope, "pypi")))
            continue;
        json_array_append_new(rows, json_pack("{ssssss}", "torch", config->torch, "cuda",
                                              config->cuda, "os", config->os));
        if (!cli->json)
            wy_cli_print("%s %s %s\n", config->torch, config->cuda, config->os);
    }
    g_autoptr(json_t) json = json_pack("{sO}", "missing", rows);
    if (cli->json)
        wy_cli_print_json(json);
    return WY_EXIT_YES;
}

WyExitStatus wy_cli_torch_list(WyCli *cli, const WyTorchOptions *options, GError **error)
{
    if (options->missing)
        return list_missing(cli, options->missing, error);
    g_autoptr(json_t) rows = json_array();
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    wy_cli_table_add(table, "NAME", "KEY", "FROM", "STRINGS", "GPU CODE");
    const GPtrArray *profiles = wy_profile_set_profiles(cli->profile_set);
    WY_EACH (const WyProfile, profile, profiles) {
        json_array_append_new(rows, wy_cli_profile_json(profile));
        g_autofree char *key = g_strndup(profile->key, 12);
        g_autofree char *gpu_code = wy_gpu_code_describe(&profile->gpu_code);
        const char *from = profile_index < wy_atlas_profiles()->len ? "atlas"
                           : profile->official                      ? "index"
                                                                    : "added";
        wy_cli_table_add(table, profile->name, key, from, wy_string_abi_names[profile->string_abi],
                         gpu_code);
    }
    g_autoptr(json_t) json = json_pack("{sO}", "profiles", rows);
    if (cli->json)
        wy_cli_print_json(json);
    else
        wy_cli_print_table(table);
    return WY_EXIT_YES;
}
