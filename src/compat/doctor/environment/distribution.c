#include "distribution.h"

#include "wheelyard/compat/stack/data.h"
#include "wheelyard/compat/stack/libraries.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/system.h"

#include <inttypes.h>
#include <string.h>
#include <uv.h>

#define MAX_PACKAGE_DEPTH 8

static const WyField wy_origin_fields[] = {
    WY_FIELD(WyOrigin, index), WY_FIELD(WyOrigin, folder), WY_FIELD(WyOrigin, editable), {0}};
WY_DEFINE_RECORD(WyOrigin, wy_origin);

static const WyField wy_distribution_fields[] = {
    WY_RECORD(WyDistribution, manifest, wy_manifest_type),
    WY_FIELD(WyDistribution, root),
    WY_STRUCT(WyDistribution, origin, wy_origin_type),
    {0},
};
WY_DEFINE_RECORD(WyDistribution, wy_distribution);

/* One folder of metadata, and the shared libraries that go with it. */
typedef struct {
    const WyProbe *probe;
    const char *site, *info, *project;
    GPtrArray *libraries; /* under `root` */
    const char *root;
    GPtrArray *modules; /* empty if RECORD lists the libraries */
} Entry;

static char *read_info(const Entry *entry, const char *name)
{
    GString *text = wy_site_read(entry->site, entry->info, name, NULL);
    return text ? g_string_free(text, false) : NULL;
}

/* PEP 610, or else what `setup.py develop` leaves in the source folder. */
static void read_origin(const Entry *entry, WyOrigin *origin)
{
    g_autofree char *text = read_info(entry, "direct_url.json");
    g_autoptr(json_t) json = text ? wy_json_parse(text, strlen(text), NULL) : NULL;
    const json_t *of_folder = json_object_get(json, "dir_info");
    const char *url = of_folder ? wy_json_get_string(json, "url") : NULL;
    g_autofree char *folder = url ? g_filename_from_uri(url, NULL, NULL) : NULL;
    bool is_wheel = g_str_has_suffix(entry->info, ".dist-info");
    g_autofree char *script = wy_path(entry->site, "setup.py");

    origin->index = is_wheel && !text;
    if (folder && wy_file_is_folder(folder)) {
        origin->folder = g_steal_pointer(&folder);
        origin->editable = json_is_true(json_object_get(of_folder, "editable"));
    } else if (!is_wheel && wy_file_exists(script)) {
        origin->folder = g_strdup(entry->site);
        origin->editable = true;
    }
}

/* Listing the libraries. */

/* An environment's RECORDs have 100,000 rows, which is too many to try a pattern on each. */
static bool list_recorded(Entry *entry)
{
    g_autofree char *record = read_info(entry, "RECORD");
    for (char *row = record, *next; row; row = next) {
        if ((next = strchr(row, '\n')))
            *next++ = '\0';
        if (!strstr(row, ".so") && !strstr(row, ".pyd") && !strstr(row, ".dll"))
            continue;
        g_autofree char *path = wy_capture("^(?|\"([^\"]+)\"|([^,]+)),", row);
        if (path && wy_binary_is_library_name(path))
            wy_strings_add(entry->libraries, path);
    }
    return record;
}

/* A source folder keeps the modules of every Python that it was built with. */
static bool is_for_python(const char *name, const char *python)
{
    g_autofree char *minor = wy_capture("\\.(?:cpython-|cp)3(\\d+t?)", name);
    g_autofree char *own = wy_python_minor(python);
    return !minor || (own && wy_equal(own + strlen("3."), minor));
}

static void list_folder(Entry *entry, const char *relative, int depth)
{
    g_autofree char *folder = wy_path(entry->root, relative);
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *module = g_strndup(name, strcspn(name, "."));
        if (depth == 0 && !wy_strings_has(entry->modules, module))
            continue;
        g_autofree char *path = g_build_path("/", relative, name, NULL);
        if (wy_equal(module, name) && depth < MAX_PACKAGE_DEPTH)
            list_folder(entry, path, depth + 1);
        else if (wy_binary_is_library_name(name) && is_for_python(name, entry->probe->stack.python))
            wy_strings_add(entry->libraries, path);
    }
}

/* An editable package lies in its source folder, or in one below it that sys.path has. */
static void list_unrecorded(Entry *entry, const WyOrigin *origin)
{
    g_autofree char *listed = read_info(entry, "top_level.txt");
    g_autofree char *likely = wy_replace(entry->project, "-", "_");
    g_autoptr(GPtrArray) modules = wy_strings_split(listed ? listed : likely, "\n");
    wy_strings_extend(entry->modules, modules);

    entry->root = origin->editable ? origin->folder : entry->site;
    list_folder(entry, "", 0);
    WY_EACH (const char, site, entry->probe->sites)
        if (origin->editable && !entry->libraries->len && g_str_has_prefix(site, origin->folder)) {
            entry->root = site;
            list_folder(entry, "", 0);
        }
}

/* Reading them. */

static bool links_torch(const Entry *entry, const char *library)
{
    g_autofree char *file = wy_path(entry->root, library);
    g_autoptr(WyBinary) binary = wy_binary_load_parts(file, library, WY_BINARY_SYMBOLS, NULL);
    for (guint i = 0; binary && i < binary->needed->len; i++) {
        WyLibraryKind kind = wy_library_kind(binary->needed->pdata[i]);
        if (kind >= WY_LIBRARY_TORCH && kind <= WY_LIBRARY_TORCH_ROCM)
            return true;
    }
    return binary && wy_binary_count_torch_imports(binary) > 0;
}

static WyManifest *read_unrecorded(const Entry *entry)
{
    g_autofree char *metadata =
        read_info(entry, g_str_has_suffix(entry->info, ".dist-info") ? "METADATA" : "PKG-INFO");
    WyManifest *manifest = wy_manifest_new();
    manifest->filename = g_strdup(entry->info);
    manifest->project = g_strdup(entry->project);
    manifest->version = metadata ? wy_capture("(?m)^Version: *(\\S+)", metadata) : NULL;
    wy_strings_extend(manifest->top_level, entry->modules);
    WY_EACH (const char, library, entry->libraries) {
        g_autofree char *file = wy_path(entry->root, library);
        WyBinary *binary = wy_binary_load(file, library, NULL);
        if (binary)
            g_ptr_array_add(manifest->binaries, binary);
    }
    wy_needs_sum(&manifest->needs, manifest->binaries);
    return manifest;
}

/* An empty one stands for a distribution that does not link torch. */
static WyManifest *read_manifest(const Entry *entry)
{
    bool is_extension = false;
    WY_EACH (const char, library, entry->libraries)
        is_extension = is_extension || links_torch(entry, library);
    WyManifest *manifest = !is_extension ? NULL
                           : entry->modules->len
                               ? read_unrecorded(entry)
                               : wy_manifest_read_installed(entry->site, entry->info, NULL);
    if (!manifest)
        return wy_manifest_new();
    wy_manifest_trim(manifest);
    return manifest;
}

/* No program can change a file's bytes and keep its change time. */
static void add_identity(GString *identity, const char *folder, const char *name)
{
    g_autofree char *path = wy_path(folder, name);
    uv_fs_t request;
    const uv_stat_t *file = &request.statbuf;
    if (uv_fs_stat(NULL, &request, path, NULL) == 0)
        g_string_append_printf(identity, " %s %" PRIu64 " %" PRIu64 " %ld.%ld", name, file->st_ino,
                               file->st_size, file->st_ctim.tv_sec, file->st_ctim.tv_nsec);
    uv_fs_req_cleanup(&request);
}

static char *identity_of(const Entry *entry)
{
    g_autoptr(GString) identity = g_string_new(wy_data_rules_id());
    add_identity(identity, entry->site, entry->info);
    WY_EACH (const char, library, entry->libraries)
        add_identity(identity, entry->root, library);
    return wy_hash_bytes(identity->str, identity->len);
}

static WyManifest *read_through_cache(const Entry *entry)
{
    g_autofree char *identity = identity_of(entry);
    g_autofree char *info = wy_path(entry->site, entry->info);
    g_autofree char *key = wy_hash_bytes(info, strlen(info));
    g_autofree char *folder = wy_system_cache_path("installed");
    g_autofree char *path = wy_path(folder, key);

    /* A distribution has one file in the cache, whose manifest is named for what was read. */
    g_autoptr(WyManifest) cached = wy_record_load(&wy_manifest_type, path, NULL);
    if (cached && wy_equal(cached->filename, identity))
        return g_steal_pointer(&cached);
    WyManifest *manifest = read_manifest(entry);
    wy_set(&manifest->filename, identity);
    if (wy_folder_make(folder, NULL)) /* a cache that cannot be written only costs time */
        wy_record_save(&wy_manifest_type, manifest, path, NULL);
    return manifest;
}

static WyDistribution *read_entry(Entry entry)
{
    g_autoptr(GPtrArray) libraries = wy_strings_new();
    g_autoptr(GPtrArray) modules = wy_strings_new();
    entry.libraries = libraries;
    entry.modules = modules;
    g_autoptr(WyDistribution) found = wy_distribution_new();
    read_origin(&entry, &found->origin);
    entry.root = entry.site;
    if (!list_recorded(&entry) || (found->origin.editable && libraries->len == 0))
        list_unrecorded(&entry, &found->origin);
    if (libraries->len == 0)
        return NULL;

    found->root = g_strdup(entry.root);
    found->manifest = read_through_cache(&entry);
    return found->manifest->project && found->manifest->version ? g_steal_pointer(&found) : NULL;
}

/* NULL unless the name is that of a folder of metadata. An egg is a site of its own. */
static char *project_of(const char *site, const char *info)
{
    g_autofree char *name = wy_equal(info, "EGG-INFO")
                                ? wy_capture("(\\w[\\w.]*)-[^/\\\\]*\\.egg$", site)
                                : wy_capture("^([\\w.]+)(?:-.*)?\\.(?:dist|egg)-info$", info);
    return name ? wy_project_normalise(name) : NULL;
}

/* These are gigabytes of binaries, of which none is an extension. */
static bool comes_with_torch(const char *project)
{
    return wy_matches("^(torch$|(pytorch-)?triton|cuda-|nvidia-(cu|nccl|nv))", project);
}

GPtrArray *wy_distributions_linking_torch(const WyProbe *probe)
{
    GPtrArray *all = wy_record_list(&wy_distribution_type);
    /* Of two copies of a project, Python imports the first. */
    g_autoptr(GPtrArray) seen = wy_strings_new();
    WY_EACH (const char, site, probe->sites) {
        g_autoptr(GPtrArray) names = wy_folder_list(site);
        WY_EACH (const char, name, names) {
            g_autofree char *project = project_of(site, name);
            if (!project || comes_with_torch(project) || !wy_strings_add_once(seen, project))
                continue;
            WyDistribution *found = read_entry((Entry){probe, site, name, project});
            if (found)
                g_ptr_array_add(all, found);
        }
    }
    return all;
}
