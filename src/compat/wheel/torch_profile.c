#include "wheelyard/compat/wheel/torch_profile.h"

static const WyField wy_torch_wheels_fields[] = {
    WY_FIELD(WyTorchWheels, version_py),
    WY_FIELD(WyTorchWheels, init_py),
    WY_RECORDS(WyTorchWheels, binaries, wy_binary_type),
    WY_FIELD(WyTorchWheels, hashes),
    WY_FIELD(WyTorchWheels, sources),
    {0},
};
WY_DEFINE_RECORD(WyTorchWheels, wy_torch_wheels);

static bool keep_source(WyArchive *archive, const char *name, char **text, GError **error)
{
    g_autoptr(GString) source = wy_archive_read(archive, name, error);
    if (source)
        wy_set(text, source->str);
    return source != NULL;
}

static bool read_member(WyTorchWheels *wheels, WyArchive *archive, const WyMember *member,
                        GError **error)
{
    if (g_str_equal(member->name, "torch/version.py"))
        return keep_source(archive, member->name, &wheels->version_py, error);
    if (g_str_equal(member->name, "torch/__init__.py"))
        return keep_source(archive, member->name, &wheels->init_py, error);
    return !wy_binary_is_library_name(member->name) || !wy_profile_covers(member->name) ||
           wy_archive_scan_member(archive, member, wheels->binaries, wheels->hashes, error);
}

static void copy_member(WyTorchWheels *wheels, const WyProfileBuilder *known, const char *path)
{
    WY_EACH (const WyLibrary, library, known->profile->libraries) {
        if (!wy_equal(library->path, path))
            continue;
        WyBinary *binary = wy_binary_new();
        binary->path = g_strdup(path);
        binary->soname = g_strdup(library->name);
        wy_strings_extend(binary->needed, library->needed);
        wy_strings_extend(binary->versions, library->versions);
        wy_strings_extend(binary->exports, known->exports->pdata[library_index]);
        g_ptr_array_add(wheels->binaries, binary);
    }
}

bool wy_torch_wheels_add(WyTorchWheels *wheels, WyArchive *archive, const char *filename,
                         const char *sha256, const WyProfileBuilder *known, GError **error)
{
    /* torch's own wheel tells more than a profile keeps of each library. */
    bool is_known = known && !g_str_has_prefix(filename, "torch-") &&
                    wy_equal(g_hash_table_lookup(known->profile->sources, filename), sha256);
    WY_EACH (const WyMember, member, wy_archive_members(archive))
        if (is_known)
            copy_member(wheels, known, member->name);
        else if (!read_member(wheels, archive, member, error))
            return false;
    wy_map_set(wheels->sources, filename, sha256);
    return true;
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
