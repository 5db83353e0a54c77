#include "wheelyard/coordinator/config.h"

#include "wheelyard/base/file.h"
#include "wheelyard/base/yaml.h"

static const WyField wy_farm_config_fields[] = {
    WY_FIELD(WyFarmConfig, http),
    WY_FIELD(WyFarmConfig, workers),
    {0},
};
WY_DEFINE_RECORD(WyFarmConfig, wy_farm_config);

WyFarmConfig *wy_farm_config_load(const char *path, const char *state, GError **error)
{
    g_autofree char *own = wy_path(state, WY_STATE_CONFIG);
    g_autoptr(WyFarmConfig) config = wy_farm_config_new();
    if (!path && !wy_file_exists(own))
        return g_steal_pointer(&config);
    g_autoptr(WyYaml) file = wy_yaml_load(path ? path : own, error);
    bool read = file && wy_yaml_read(file, &wy_farm_config_type, config, NULL, error);
    return read ? g_steal_pointer(&config) : NULL;
}
