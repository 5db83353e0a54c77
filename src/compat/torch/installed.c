/* Finds the libraries of an installed torch: a wheel's, conda's, or a container's. */
#include "wheelyard/compat/torch/profile.h"

#include "wheelyard/compat/stack/libraries.h"
#include "wheelyard/compat/stack/probe.h"
#include "wheelyard/util/base/hash.h"

typedef struct {
    const char *site;
    GPtrArray *binaries;
    GHashTable *names;
} Scan;

/* A file that is no readable library, such as a linker script, is passed over. */
static void add_file(Scan *scan, const char *relative)
{
    g_autofree char *file = wy_path(scan->site, relative);
    g_autoptr(WyBinary) binary = wy_binary_load(file, relative, NULL);
    if (binary && g_hash_table_add(scan->names, wy_binary_name(binary)))
        g_ptr_array_add(scan->binaries, g_steal_pointer(&binary));
}

static void add_folder(Scan *scan, const char *relative)
{
    g_autofree char *folder = wy_path(scan->site, relative);
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *path = g_strjoin("/", relative, name, NULL);
        if (wy_binary_is_library_name(name))
            add_file(scan, path);
    }
}

static void add_nvidia_packages(Scan *scan)
{
    g_autofree char *nvidia = wy_path(scan->site, "nvidia");
    g_autoptr(GPtrArray) packages = wy_folder_list(nvidia);
    WY_EACH (const char, package, packages) {
        g_autofree char *folder = g_strdup_printf("nvidia/%s/lib", package);
        add_folder(scan, folder);
    }
}

/* conda keeps most libraries in the environment's own lib folder, and reaches them by RPATH. */
static void add_needed(Scan *scan, const WyBinary *binary, const char *needed)
{
    g_autoptr(GPtrArray) folders = wy_strings_of("../..");
    WY_EACH (const char, rpath, binary->rpath) {
        char *folder = wy_binary_origin_folder(binary, rpath);
        if (folder)
            g_ptr_array_add(folders, folder);
    }
    WY_EACH (const char, folder, folders) {
        g_autofree char *path = g_strjoin("/", folder, needed, NULL);
        if (!g_hash_table_contains(scan->names, needed))
            add_file(scan, path);
    }
}

WyProfileBuilder *wy_profile_builder_read_installed(const char *site, GError **error)
{
    g_autoptr(GString) version_py = wy_site_read(site, "torch", "version.py", error);
    g_autoptr(GString) init_py =
        version_py ? wy_site_read(site, "torch", "__init__.py", error) : NULL;
    if (!init_py)
        return NULL;

    g_autoptr(GPtrArray) binaries = wy_record_list(&wy_binary_type);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Scan scan = {site, binaries, names};
    add_folder(&scan, "torch/lib");
    add_nvidia_packages(&scan);

    g_autoptr(GHashTable) hashes = wy_map_new();
    WY_EACH (const WyBinary, binary, binaries) {
        WY_EACH (const char, needed, binary->needed)
            if (!wy_library_is_system(needed))
                add_needed(&scan, binary, needed);
        if (!wy_profile_is_keyed(binary->path))
            continue;
        g_autofree char *file = wy_path(site, binary->path);
        g_autoptr(WyHash) hash = wy_hash_new();
        if (!wy_file_stream(file, wy_hash_sink, hash, error))
            return NULL;
        g_hash_table_insert(hashes, g_strdup(binary->path), wy_hash_record(hash));
    }
    WyTorchFiles files = {.version_py = version_py->str, .init_py = init_py->str, binaries, hashes};
    return wy_profile_builder_new(&files, error);
}
