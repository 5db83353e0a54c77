/* Finds the libraries of an installed torch: a wheel's, conda's, or a container's. */
#include "wheelyard/compat/torch/profile.h"

#include "wheelyard/compat/stack/libraries.h"
#include "wheelyard/compat/stack/probe.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/limits.h"

#include <string.h>
#include <uv.h>

#define MAX_ROW_BYTES 100

typedef struct {
    const char *site;
    bool with_exports;
    GPtrArray *binaries;
    GHashTable *names;
} Scan;

/* A file that is no readable library, such as a linker script, is passed over. */
static void add_file(Scan *scan, const char *relative)
{
    g_autofree char *file = wy_path(scan->site, relative);
    /* The exports of c10 tell the string ABI. */
    bool symbols = scan->with_exports || wy_matches("/(lib)?c10\\.", relative);
    bool gpu_code = wy_matches("/(lib)?torch_cuda(_cu)?\\.", relative);
    unsigned parts = (symbols ? WY_BINARY_SYMBOLS : 0) | (gpu_code ? WY_BINARY_GPU_CODE : 0);
    g_autoptr(WyBinary) binary = wy_binary_load_parts(file, relative, parts, NULL);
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

/* The installer's list of torch's files, and when it was written. */
typedef struct {
    GString *text; /* or NULL */
    uv_stat_t status;
} Record;

static uv_stat_t status_of(const char *path)
{
    uv_fs_t request;
    uv_stat_t status = uv_fs_stat(NULL, &request, path, NULL) ? (uv_stat_t){0} : request.statbuf;
    uv_fs_req_cleanup(&request);
    return status;
}

/* Of two, one is stale. */
static Record read_record(const char *site)
{
    g_autoptr(GPtrArray) names = wy_folder_list(site);
    g_autoptr(GPtrArray) paths = wy_strings_new();
    WY_EACH (const char, name, names)
        if (g_str_has_prefix(name, "torch-") && g_str_has_suffix(name, ".dist-info"))
            g_ptr_array_add(paths, wy_path(site, name, "RECORD"));
    if (paths->len != 1)
        return (Record){0};
    return (Record){wy_file_read(paths->pdata[0], WY_MAX_METADATA_BYTES, NULL),
                    status_of(paths->pdata[0])};
}

/* NULL unless the file has the size that was installed, and has not been written since. */
static char *recorded_hash(const Record *record, const char *relative, const char *file)
{
    uv_stat_t status = status_of(file);
    uv_timespec_t written = status.st_mtim, installed = record->status.st_mtim;
    bool is_later = written.tv_sec != installed.tv_sec ? written.tv_sec > installed.tv_sec
                                                       : written.tv_nsec > installed.tv_nsec;
    g_autofree char *start = g_strconcat("\n", relative, ",", NULL);
    const char *row = record->text && !is_later ? strstr(record->text->str, start) : NULL;
    g_autofree char *rest = row ? g_strndup(row + strlen(start), MAX_ROW_BYTES) : NULL;
    g_autoptr(GPtrArray) parts = rest ? wy_captures("^(sha256=[\\w-]{43}),(\\d+)", rest) : NULL;
    if (!parts || g_ascii_strtoull(parts->pdata[2], NULL, 10) != status.st_size)
        return NULL;
    return g_strdup(parts->pdata[1]);
}

static char *computed_hash(const char *file, GError **error)
{
    g_autoptr(WyHash) hash = wy_hash_new();
    return wy_file_stream(file, wy_hash_sink, hash, error) ? wy_hash_record(hash) : NULL;
}

/* Hashing a gigabyte would take longer than all else in a `check`. */
static GHashTable *hash_keyed(const Scan *scan, GError **error)
{
    Record record = read_record(scan->site);
    G_GNUC_UNUSED g_autoptr(GString) text = record.text;
    g_autoptr(GHashTable) hashes = wy_map_new();
    WY_EACH (const WyBinary, binary, scan->binaries) {
        if (!wy_profile_is_keyed(binary->path))
            continue;
        g_autofree char *file = wy_path(scan->site, binary->path);
        char *hash = recorded_hash(&record, binary->path, file);
        if (!hash && !(hash = computed_hash(file, error)))
            return NULL;
        g_hash_table_insert(hashes, g_strdup(binary->path), hash);
    }
    return g_steal_pointer(&hashes);
}

static WyProfileBuilder *read_site(const char *site, bool with_exports, GError **error)
{
    g_autoptr(GString) version_py = wy_site_read(site, "torch", "version.py", error);
    g_autoptr(GString) init_py =
        version_py ? wy_site_read(site, "torch", "__init__.py", error) : NULL;
    if (!init_py)
        return NULL;

    g_autoptr(GPtrArray) binaries = wy_record_list(&wy_binary_type);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Scan scan = {site, with_exports, binaries, names};
    add_folder(&scan, "torch/lib");
    add_nvidia_packages(&scan);
    WY_EACH (const WyBinary, binary, binaries)
        WY_EACH (const char, needed, binary->needed)
            if (!g_hash_table_contains(names, needed) && !wy_library_is_system(needed))
                add_needed(&scan, binary, needed);

    g_autoptr(GHashTable) hashes = hash_keyed(&scan, error);
    if (!hashes)
        return NULL;
    WyTorchFiles files = {.version_py = version_py->str, .init_py = init_py->str, binaries, hashes};
    return wy_profile_builder_new(&files, error);
}

WyProfileBuilder *wy_profile_builder_read_installed(const char *site, GError **error)
{
    return read_site(site, true, error);
}

WyProfile *wy_profile_read_installed(const char *site, GError **error)
{
    g_autoptr(WyProfileBuilder) builder = read_site(site, false, error);
    return builder ? wy_record_copy(&wy_profile_type, builder->profile) : NULL;
}
