#include "wheelyard/compat/wheel/torch_profile.h"

#include "wheelyard/compat/wheel/archive.h"

struct WyTorchWheels {
    char *version_py, *init_py;
    GPtrArray *binaries;
    GHashTable *hashes, *sources;
};

WyTorchWheels *wy_torch_wheels_new(void)
{
    WyTorchWheels *wheels = g_new0(WyTorchWheels, 1);
    wheels->binaries = wy_record_list(&wy_binary_type);
    wheels->hashes = wy_map_new();
    wheels->sources = wy_map_new();
    return wheels;
}

void wy_torch_wheels_free(WyTorchWheels *wheels)
{
    g_free(wheels->version_py);
    g_free(wheels->init_py);
    g_ptr_array_unref(wheels->binaries);
    g_hash_table_unref(wheels->hashes);
    g_hash_table_unref(wheels->sources);
    g_free(wheels);
}

static void keep_source(WyArchive *archive, const char *name, char **text)
{
    g_autoptr(GString) source = wy_archive_read(archive, name, NULL);
    if (source)
        wy_set(text, source->str);
}

bool wy_torch_wheels_add(WyTorchWheels *wheels, const char *path, const char *filename,
                         const char *sha256, GError **error)
{
    g_autoptr(WyArchive) archive = wy_archive_open(path, error);
    if (!archive)
        return false;
    keep_source(archive, "torch/version.py", &wheels->version_py);
    keep_source(archive, "torch/__init__.py", &wheels->init_py);
    wy_map_set(wheels->sources, filename, sha256);
    return wy_archive_scan(archive, wheels->binaries, wheels->hashes, error);
}

WyProfileBuilder *wy_torch_wheels_finish(WyTorchWheels *wheels, GError **error)
{
    if (!wheels->version_py || !wheels->init_py)
        return wy_fail_null(error, WY_ERROR_INPUT, "this is not a wheel of torch itself");
    WyTorchFiles files = {wheels->version_py, wheels->init_py, wheels->binaries, wheels->hashes};
    WyProfileBuilder *builder = wy_profile_builder_new(&files, error);
    if (builder) {
        g_hash_table_unref(builder->profile->sources);
        builder->profile->sources = g_hash_table_ref(wheels->sources);
    }
    return builder;
}
