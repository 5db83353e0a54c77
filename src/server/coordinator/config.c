#include "wheelyard/server/coordinator/config.h"

#include "wheelyard/server/db/store.h"
#include "wheelyard/util/base/file.h"

char *wy_farm_config_parse_host(const char *text, GError **error)
{
    return wy_matches("^(?:[\\w.-]+|\\[[0-9A-Fa-f:.]+\\])$", text)
               ? g_strdup(text)
               : wy_fail_null(error, WY_ERROR_INPUT,
                              "\"%s\" is not a host's name; write it as wheels.example.org, with "
                              "no scheme, port or wildcard",
                              text);
}

static const WyField wy_farm_config_fields[] = {
    WY_FIELD(WyFarmConfig, http),
    WY_FIELD(WyFarmConfig, https),
    WY_FIELD(WyFarmConfig, workers),
    WY_FIELD(WyFarmConfig, host),
    WY_FIELD_WITH(WyFarmConfig, allowed_hosts, .parse = wy_farm_config_parse_host),
    WY_FIELD(WyFarmConfig, private),
    WY_RECORD(WyFarmConfig, recipes, wy_recipes_config_type),
    WY_RECORD(WyFarmConfig, site, wy_site_settings_type),
    WY_RECORD(WyFarmConfig, alerts, wy_alert_settings_type),
    WY_RECORD(WyFarmConfig, gc, wy_gc_limits_type),
    WY_RECORDS(WyFarmConfig, pools, wy_pool_config_type),
    WY_RECORDS(WyFarmConfig, targets, wy_publish_target_type),
    {0},
};
WY_DEFINE_RECORD(WyFarmConfig, wy_farm_config);

/* A target with no site of its own has the farm's. */
static bool load_sites(WyFarmConfig *config, const WyYaml *file, GError **error)
{
    if (!wy_site_settings_load_logo(config->site, wy_yaml_get(file, "site"), error))
        return false;
    WY_EACH (WyPublishTarget, target, config->targets) {
        const WyYaml *node = wy_yaml_item(wy_yaml_get(file, "targets"), target_index);
        if (!wy_site_settings_load_logo(target->site, wy_yaml_get(node, "site"), error))
            return false;
        if (!target->site && config->site)
            target->site = wy_record_copy(&wy_site_settings_type, config->site);
    }
    return true;
}

WyFarmConfig *wy_farm_config_load(const char *path, const char *state, GError **error)
{
    g_autofree char *own = wy_path(state, WY_STATE_CONFIG);
    g_autoptr(WyFarmConfig) config = wy_farm_config_new();
    if (!path && !wy_file_exists(own))
        return g_steal_pointer(&config);
    g_autoptr(WyYaml) file = wy_yaml_load(path ? path : own, error);
    bool read = file && wy_yaml_read(file, &wy_farm_config_type, config, NULL, error) &&
                wy_pool_configs_check(config->pools, wy_yaml_get(file, "pools"), error) &&
                wy_publish_targets_check(config->targets, wy_yaml_get(file, "targets"), error) &&
                wy_recipes_config_check(config->recipes, wy_yaml_get(file, "recipes"), error) &&
                wy_alert_settings_check(config->alerts, wy_yaml_get(file, "alerts"), error) &&
                load_sites(config, file, error);
    return read ? g_steal_pointer(&config) : NULL;
}
