#include "torch.h"

json_t *wy_cli_profile_json(const WyProfile *profile)
{
    json_t *json = wy_record_to_json(&wy_profile_type, profile);
    json_object_set_new(
        json, "atlas",
        json_boolean(g_ptr_array_find((GPtrArray *)wy_atlas_profiles(), profile, NULL)));
    return json;
}

WyExitStatus wy_cli_torch_list(WyCli *cli, const WyTorchOptions *options, GError **error)
{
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
