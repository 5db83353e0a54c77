#include "wheelyard/build/toolchain/redist.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/formats/json.h"
#include "wheelyard/util/net/http.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>

static json_t *read_manifest(const char *site, const char *version, const char *scratch,
                             GError **error)
{
    g_autofree char *url = g_strdup_printf("%s/redistrib_%s.json", site, version);
    g_autofree char *path = wy_path(scratch, "manifest.json");
    g_autofree char *sha256 = wy_http_download(url, path, NULL, error);
    g_autoptr(GString) text = sha256 ? wy_file_read(path, WY_MAX_JSON_BYTES, error) : NULL;
    return text ? wy_json_parse(text->str, text->len, error) : NULL;
}

/* Of two files with one name, such as each part's LICENSE, the first stays. */
static bool merge(const char *from, const char *to, GError **error)
{
    g_autoptr(GPtrArray) names = wy_folder_list(from);
    WY_EACH (const char, name, names) {
        g_autofree char *source = wy_path(from, name);
        g_autofree char *destination = wy_path(to, name);
        if (!wy_file_exists(destination) && g_rename(source, destination) != 0)
            return wy_fail_errno(error, "move", source);
        if (wy_file_is_folder(source) && !merge(source, destination, error))
            return false;
    }
    return true;
}

static bool add_part(const char *site, const json_t *entry, const char *scratch, const char *folder,
                     GError **error)
{
    g_autofree char *url = g_strjoin("/", site, wy_json_get_string(entry, "relative_path"), NULL);
    g_autofree char *archive = wy_path(scratch, "archive");
    g_autofree char *unpacked = wy_path(scratch, "unpacked");
    wy_tree_remove(unpacked);
    g_autofree char *sha256 =
        wy_http_download(url, archive, wy_json_get_string(entry, "sha256"), error);
    if (!sha256 || !wy_tree_unpack(archive, unpacked, error))
        return false;

    g_autoptr(GPtrArray) tops = wy_folder_list(unpacked);
    if (tops->len != 1)
        return wy_fail(error, WY_ERROR_FAILED, "%s does not hold one folder", url);
    g_autofree char *top = wy_path(unpacked, (char *)tops->pdata[0]);
    return merge(top, folder, error);
}

/* NVIDIA has split and renamed parts over the years. */
static const json_t *find_archive(const json_t *manifest, const char *part, const char *platform)
{
    g_autoptr(GPtrArray) names = wy_strings_split(part, "|");
    WY_EACH (const char, name, names) {
        const json_t *entry = json_object_get(json_object_get(manifest, name), platform);
        if (entry)
            return entry;
    }
    return NULL;
}

static bool add_parts(const char *site, const char *version, const char *platform,
                      const GPtrArray *parts, const char *scratch, const char *folder,
                      GError **error)
{
    g_autoptr(json_t) manifest = read_manifest(site, version, scratch, error);
    if (!manifest)
        return false;
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    WY_EACH (const char, part, parts) {
        const json_t *entry = find_archive(manifest, part, platform);
        if (!wy_json_get_string(entry, "relative_path") ||
            !wy_hash_is_valid(wy_json_get_string(entry, "sha256")))
            return wy_fail(error, WY_ERROR_INPUT, "CUDA %s has no archive of %s for %s", version,
                           part, platform);
        if (g_hash_table_add(added, (void *)entry) &&
            !add_part(site, entry, scratch, folder, error))
            return false;
    }
    return true;
}

/* Builds look in lib/x64, where only some of the archives have them. */
static bool gather_import_libraries(const char *folder, GError **error)
{
    g_autofree char *lib = wy_path(folder, "lib");
    g_autofree char *x64 = wy_path(lib, "x64");
    g_autoptr(GPtrArray) names = wy_folder_list(lib);
    if (!wy_folder_make(x64, error))
        return false;
    WY_EACH (const char, name, names) {
        g_autofree char *from = wy_path(lib, name);
        g_autofree char *to = wy_path(x64, name);
        if (g_str_has_suffix(name, ".lib") && g_rename(from, to) != 0)
            return wy_fail_errno(error, "move", from);
    }
    return true;
}

bool wy_redist_fetch(const char *site, const char *version, const char *os, const GPtrArray *parts,
                     const char *folder, GError **error)
{
    bool is_windows = wy_equal(os, "windows");
    const char *on_linux = wy_equal(os, "linux-aarch64") ? "linux-sbsa" : "linux-x86_64";
    g_autofree char *bare_site = wy_substitute("/+$", site, "");
    g_autofree char *scratch = wy_path(folder, ".fetching");
    g_autofree char *lib64 = wy_path(folder, "lib64");
    bool fetched = wy_folder_make(scratch, error) &&
                   add_parts(bare_site, version, is_windows ? "windows-x86_64" : on_linux, parts,
                             scratch, folder, error);
    wy_tree_remove(scratch);
    if (!fetched)
        return false;
    return is_windows ? gather_import_libraries(folder, error)
                      : wy_file_exists(lib64) || wy_file_symlink("lib", lib64, error);
}
