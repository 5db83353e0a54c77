#include "wheelyard/compat/wheel/torch_profile.h"

#include "wheelyard/compat/wheel/archive.h"

static const WyField wy_torch_wheels_fields[] = {
    WY_FIELD(WyTorchWheels, version_py),
    WY_FIELD(WyTorchWheels, init_py),
    WY_RECORDS(WyTorchWheels, binaries, wy_binary_type),
    WY_FIELD(WyTorchWheels, hashes),
    WY_FIELD(WyTorchWheels, sources),
    {0},
};
WY_DEFINE_RECORD(WyTorchWheels, wy_torch_wheels);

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
