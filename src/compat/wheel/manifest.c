#include "wheelyard/compat/wheel/manifest.h"

#include "dist_info.h"
#include "wheelyard/compat/stack/data.h"
#include "wheelyard/compat/stack/probe.h"
#include "wheelyard/compat/wheel/archive.h"
#include "wheelyard/compat/wheel/name.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/system.h"

#include <inttypes.h>
#include <string.h>
#include <uv.h>

#define MAX_PROBLEMS 20

static const WyField wy_manifest_fields[] = {
    WY_FIELD(WyManifest, filename),
    WY_FIELD(WyManifest, project),
    WY_FIELD(WyManifest, version),
    WY_FIELD(WyManifest, tags),
    WY_FIELD(WyManifest, requires_python),
    WY_FIELD(WyManifest, requires),
    WY_FIELD(WyManifest, top_level),
    WY_FIELD(WyManifest, files),
    WY_FIELD(WyManifest, problems),
    WY_STRUCT(WyManifest, needs, wy_needs_type),
    WY_RECORDS(WyManifest, binaries, wy_binary_type),
    {0},
};
WY_DEFINE_RECORD(WyManifest, wy_manifest);

#define add_problem(manifest, ...)                                                                 \
    ((manifest)->problems->len < MAX_PROBLEMS ? wy_strings_addf((manifest)->problems, __VA_ARGS__) \
                                              : (void)0)

static void read_metadata(WyManifest *manifest, const char *metadata_text, const char *wheel_text)
{
    g_autoptr(WyHeaders) metadata = wy_headers_parse(metadata_text);
    g_autoptr(WyHeaders) wheel = wy_headers_parse(wheel_text);
    g_autoptr(GPtrArray) requires = wy_headers_all(metadata, "Requires-Dist");
    g_autoptr(GPtrArray) tags = wy_headers_all(wheel, "Tag");
    g_autofree char *name = wy_headers_first(metadata, "Name");
    g_autofree char *version = wy_headers_first(metadata, "Version");

    manifest->project = name ? wy_project_parse(name, NULL) : NULL;
    WyVersion parsed;
    manifest->version = wy_version_parse(version, &parsed) ? wy_version_format(&parsed) : NULL;
    manifest->requires_python = wy_headers_first(metadata, "Requires-Python");
    wy_strings_extend(manifest->requires, requires);
    wy_strings_extend(manifest->tags, tags);

    if (!manifest->project || !manifest->version)
        add_problem(manifest, "METADATA has no valid Name and Version");
    if (tags->len == 0)
        add_problem(manifest, "WHEEL has no Tag");
    WY_EACH (const char, text, requires) {
        g_autoptr(WyRequirement) requirement = wy_requirement_parse(text);
        if (!requirement)
            add_problem(manifest, "METADATA has a malformed requirement: %s", text);
    }
}

/* Installers go by the file name, so its tags are the ones that count. */
static void check_name(WyManifest *manifest, const char *dist_info)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(manifest->filename, NULL);
    if (!name) {
        add_problem(manifest, "installers refuse its file name, which is not a wheel's");
        return;
    }
    if (manifest->project && !g_str_equal(name->project, manifest->project))
        add_problem(manifest, "its file name says %s, but METADATA says %s", name->project,
                    manifest->project);
    if (manifest->version && wy_version_compare(name->version, manifest->version) != 0)
        add_problem(manifest, "its file name says version %s, but METADATA says %s", name->version,
                    manifest->version);

    g_autofree char *folder = wy_project_normalise(dist_info);
    if (!g_str_has_prefix(folder, name->project))
        add_problem(manifest, "%s belongs to another project", dist_info);
    g_ptr_array_unref(manifest->tags);
    manifest->tags = wy_wheel_name_tags(name);
}

static void check_rows(WyManifest *manifest, WyArchive *archive, GHashTable *hashes)
{
    g_autoptr(GString) text = wy_archive_read_info(archive, "RECORD", NULL);
    if (!text) {
        add_problem(manifest, "RECORD is missing");
        return;
    }
    g_autoptr(GHashTable) rows = wy_rows_parse(text->str);
    WY_EACH (const WyMember, member, wy_archive_members(archive)) {
        const char *row = g_hash_table_lookup(rows, member->name);
        g_autofree char *truth = g_strdup_printf(
            "%s,%" PRIu64, (char *)g_hash_table_lookup(hashes, member->name), member->size);
        if (wy_equal(row, truth))
            manifest->files++;
        else if (!wy_matches("^[^/]+\\.dist-info/RECORD(\\.jws|\\.p7s)?$", member->name))
            add_problem(manifest, "RECORD %s %s",
                        row ? "has the wrong sha256 or size for" : "does not list", member->name);
    }
    g_autoptr(GPtrArray) paths = wy_map_keys(rows);
    WY_EACH (const char, path, paths)
        if (!g_hash_table_contains(hashes, path) && !g_str_has_suffix(path, "/"))
            add_problem(manifest, "RECORD lists %s, which the wheel lacks", path);
}

/* Where a member lands under site-packages. */
static char *installed_path(const char *member)
{
    return wy_substitute("^[^/]+\\.data/(?:pure|plat)lib/", member, "");
}

static void find_top_level(WyManifest *manifest, GHashTable *paths)
{
    g_autoptr(GPtrArray) members = wy_map_keys(paths);
    WY_EACH (const char, member, members) {
        g_autofree char *path = installed_path(member);
        char *name = wy_capture(
            "^([A-Za-z_]\\w*)(?:/(?:\\w+/)*\\w+)?(?:\\.py|(?:\\.[\\w-]+)?\\.(?:so|pyd))$", path);
        if (name)
            g_ptr_array_add(manifest->top_level, name);
    }
    wy_strings_sort(manifest->top_level);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const WyBinary *)a)->path, ((const WyBinary *)b)->path);
}

static bool read_wheel(WyManifest *manifest, const char *path, GError **error)
{
    g_autoptr(WyArchive) archive = wy_archive_open(path, error);
    g_autoptr(GString) metadata = archive ? wy_archive_read_info(archive, "METADATA", error) : NULL;
    g_autoptr(GString) wheel = metadata ? wy_archive_read_info(archive, "WHEEL", error) : NULL;
    g_autoptr(GHashTable) hashes = wy_map_new();
    if (!wheel || !wy_archive_scan(archive, manifest->binaries, hashes, error))
        return false;

    read_metadata(manifest, metadata->str, wheel->str);
    check_name(manifest, wy_archive_dist_info(archive));
    check_rows(manifest, archive, hashes);
    find_top_level(manifest, hashes);
    WY_EACH (WyBinary, binary, manifest->binaries)
        wy_take(&binary->path, installed_path(binary->path));
    return true;
}

static WyManifest *finish(WyManifest *manifest)
{
    wy_list_sort(manifest->binaries, compare_paths);
    wy_needs_sum(&manifest->needs, manifest->binaries);
    return manifest;
}

WyManifest *wy_manifest_read(const char *path, const char *filename, GError **error)
{
    g_autoptr(GString) start = wy_file_read_part(path, 0, 2, error);
    if (!start)
        return NULL;
    g_autoptr(WyManifest) manifest = wy_manifest_new();
    manifest->filename = filename ? g_strdup(filename) : g_path_get_basename(path);

    if (g_str_equal(start->str, "PK") || g_str_has_suffix(manifest->filename, ".whl"))
        return read_wheel(manifest, path, error) ? finish(g_steal_pointer(&manifest)) : NULL;
    WyBinary *binary = wy_binary_load(path, manifest->filename, error);
    if (!binary)
        return NULL;
    g_ptr_array_add(manifest->binaries, binary);
    return finish(g_steal_pointer(&manifest));
}

/* No program can change a file's bytes and keep its change time. */
static void add_identity(GString *identity, const char *path)
{
    uv_fs_t request;
    const uv_stat_t *file = &request.statbuf;
    if (uv_fs_stat(NULL, &request, path, NULL) == 0)
        g_string_append_printf(identity, " %" PRIu64 " %" PRIu64 " %" PRIu64 " %ld.%ld",
                               file->st_dev, file->st_ino, file->st_size, file->st_ctim.tv_sec,
                               file->st_ctim.tv_nsec);
    uv_fs_req_cleanup(&request);
}

/* Another build of this program may read differently, and other data sums up other needs. */
static char *cache_path(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(GString) identity = g_string_new(name);
    g_string_append(identity, wy_data_rules_id());
    add_identity(identity, path);
    char program[4096];
    if (uv_exepath(program, &(size_t){sizeof program}) == 0)
        add_identity(identity, program);

    g_autofree char *key = wy_hash_bytes(identity->str, identity->len);
    g_autofree char *folder = wy_system_cache_path("manifests");
    return wy_path(folder, key);
}

WyManifest *wy_manifest_read_cached(const char *path, GError **error)
{
    g_autofree char *cached = cache_path(path);
    WyManifest *manifest = wy_record_load(&wy_manifest_type, cached, NULL);
    if (manifest || !(manifest = wy_manifest_read(path, NULL, error)))
        return manifest;

    wy_manifest_trim(manifest);
    g_autofree char *folder = g_path_get_dirname(cached);
    if (wy_folder_make(folder, NULL)) /* a cache that cannot be written only costs time */
        wy_record_save(&wy_manifest_type, manifest, cached, NULL);
    return manifest;
}

WyManifest *wy_manifest_read_installed(const char *site, const char *dist_info, GError **error)
{
    g_autoptr(GString) metadata = wy_site_read(site, dist_info, "METADATA", error);
    g_autoptr(GString) record = metadata ? wy_site_read(site, dist_info, "RECORD", error) : NULL;
    if (!record)
        return NULL;
    g_autoptr(GString) wheel = wy_site_read(site, dist_info, "WHEEL", NULL);

    g_autoptr(WyManifest) manifest = wy_manifest_new();
    manifest->filename = g_strdup(dist_info);
    read_metadata(manifest, metadata->str, wheel ? wheel->str : "");
    g_autoptr(GHashTable) rows = wy_rows_parse(record->str);
    g_autoptr(GPtrArray) paths = wy_map_keys(rows);
    WY_EACH (const char, path, paths) {
        g_autofree char *file = wy_path(site, path);
        WyBinary *binary =
            wy_binary_is_library_name(path) ? wy_binary_load(file, path, NULL) : NULL;
        if (binary)
            g_ptr_array_add(manifest->binaries, binary);
    }
    find_top_level(manifest, rows);
    return finish(g_steal_pointer(&manifest));
}

void wy_manifest_trim(WyManifest *manifest)
{
    g_autoptr(GHashTable) imported = g_hash_table_new(g_str_hash, g_str_equal);
    WY_EACH (const WyBinary, binary, manifest->binaries)
        WY_EACH (const WyImports, group, binary->import_groups)
            WY_EACH (char, name, group->names)
                g_hash_table_add(imported, name);

    WY_EACH (WyBinary, binary, manifest->binaries) {
        g_autoptr(GPtrArray) all = g_steal_pointer(&binary->exports);
        binary->exports = wy_strings_new();
        WY_EACH (const char, name, all)
            if (g_hash_table_contains(imported, name) || g_str_has_prefix(name, "PyInit_"))
                wy_strings_add(binary->exports, name);
    }
}

bool wy_manifest_is_complete(const WyManifest *manifest)
{
    WY_EACH (const WyBinary, binary, manifest->binaries) {
        if (!binary->path || !binary->machine)
            return false;
        WY_EACH (const WyImports, group, binary->import_groups)
            if (!group->library && (group->version || binary->format == WY_BINARY_PE))
                return false;
    }
    return manifest->filename && !manifest->needs.os == !manifest->needs.arch;
}

char *wy_manifest_torch_pin(const WyManifest *manifest)
{
    g_autoptr(GPtrArray) clauses = wy_strings_new();
    bool named = false;
    WY_EACH (const char, text, manifest->requires) {
        g_autoptr(WyRequirement) requirement =
            g_ascii_strncasecmp(text, "torch", 5) == 0 ? wy_requirement_parse(text) : NULL;
        if (!requirement || !g_str_equal(requirement->name, "torch") || requirement->marker)
            continue;
        named = true;
        if (*requirement->specifier)
            wy_strings_add_once(clauses, requirement->specifier);
    }
    return named ? wy_strings_join(clauses, ",") : NULL;
}

GString *wy_manifest_metadata(const char *path, GError **error)
{
    g_autoptr(WyArchive) archive = wy_archive_open(path, error);
    return archive ? wy_archive_read_info(archive, "METADATA", error) : NULL;
}
