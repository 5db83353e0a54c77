#include "wheelyard/server/catalog/import.h"

#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/net/http.h"

static const WyField wy_import_fields[] = {
    WY_FIELD(WyImport, origin),
    WY_FIELD(WyImport, sha256),
    WY_FIELD(WyImport, size),
    WY_RECORD(WyImport, manifest, wy_manifest_type),
    WY_FIELD(WyImport, ruled_out),
    WY_RECORD(WyImport, test, wy_build_config_type),
    WY_FIELD(WyImport, metadata),
    WY_FIELD(WyImport, skip_load),
    {0},
};
WY_DEFINE_RECORD(WyImport, wy_import);

WyImport *wy_import_read(const char *path, const char *filename, const char *origin, GError **error)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, error);
    g_autoptr(WyImport) import = wy_import_new();
    if (!name || !(import->manifest = wy_manifest_read(path, filename, error)) ||
        !(import->sha256 = wy_hash_file(path, error)))
        return NULL;
    wy_manifest_trim(import->manifest);
    import->origin = wy_url_without_user(origin);
    import->size = wy_file_size(path);
    g_autoptr(GPtrArray) keys = wy_catalog_ruled_out(import->manifest);
    wy_strings_extend(import->ruled_out, keys);
    return g_steal_pointer(&import);
}

/* A manifest from over the network is judged many times later, so it must come whole. */
static bool is_complete(const WyImport *import)
{
    const WyManifest *manifest = import->manifest;
    const WyBuildConfig *test = import->test;
    if (!manifest || !wy_manifest_is_complete(manifest) || !wy_hash_is_valid(import->sha256) ||
        !import->origin || !wy_matches("^(https?|file)://[^\\s#]+$", import->origin) ||
        (test && !(test->torch && test->cuda && test->python && test->os)))
        return false;
    g_autofree char *id = test ? wy_build_config_id(test) : NULL;
    return !id || wy_matches("^torch\\d[\\w.]*-(cpu|cu\\d+)-py3\\.\\d+t?-[a-z0-9-]+$", id);
}

bool wy_import_add(WyStore *store, const WyImport *import, bool *is_new, int64_t *release,
                   GError **error)
{
    if (!is_complete(import))
        return wy_fail(error, WY_ERROR_INPUT,
                       "an import needs an origin, a sha256 and a whole manifest");
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(import->manifest->filename, error);
    if (!name)
        return false;

    g_autofree char *origin = wy_url_without_user(import->origin);
    g_autoptr(WyWheel) wheel = wy_store_wheel_by_sha256(store, import->sha256);
    if ((*is_new = !wheel)) {
        wheel = wy_wheel_new();
        wy_wheel_set_name(wheel, name);
        wheel->filename = g_strdup(import->manifest->filename);
        wheel->sha256 = g_strdup(import->sha256);
        wheel->size = import->size;
        wheel->origin = g_strdup(origin);
        wy_store_add_wheel(store, wheel);
    }
    /* A name holds the version and the tags, and the catalog has one row for a hash. */
    if (!g_str_equal(wheel->filename, import->manifest->filename))
        return wy_fail(error, WY_ERROR_INPUT,
                       "the catalog already has these bytes as %s, and keeps one name for them",
                       wheel->filename);
    if (!wheel->origin)
        return true; /* it is one of our own */

    wy_set(&wheel->origin, origin);
    if (import->test && !wheel->metadata)
        wheel->metadata = g_strdup(import->metadata);
    g_ptr_array_set_size(wheel->ruled_out, 0);
    wy_strings_extend(wheel->ruled_out, import->ruled_out);
    wy_store_set_manifest(store, wheel, import->manifest);
    wy_store_save_wheel(store, wheel);
    return !import->test || (*release = wy_pipeline_test_import(store, wheel, import->test,
                                                                import->skip_load, error));
}
