#include "installed.h"

#include "wheelyard/compat/stack/probe.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define ORIGIN "direct_url.json"

char *wy_installed_project(const char *entry)
{
    g_autofree char *name =
        wy_capture("^(?|([\\w.]+)(?:-.*)?\\.(?:dist-info|egg-info|egg)|(.+)\\.egg-link)$", entry);
    return name ? wy_project_normalise(name) : NULL;
}

/* `pattern` finds each path in the file, and they are relative to `base`. */
static bool add_listed(GPtrArray *paths, const char *site, const char *entry, const char *file,
                       const char *pattern, const char *base)
{
    g_autoptr(GString) text = wy_site_read(site, entry, file, NULL);
    g_autoptr(GPtrArray) names = wy_capture_all(pattern, text ? text->str : "");
    WY_EACH (const char, name, names) {
        g_autofree char *unquoted = wy_replace(name, "\"\"", "\"");
        g_ptr_array_add(paths, g_canonicalize_filename(unquoted, base));
    }
    return text;
}

GPtrArray *wy_installed_paths(const char *site, const char *entry)
{
    GPtrArray *paths = wy_strings_new();
    char *own = g_canonicalize_filename(entry, site);
    g_ptr_array_add(paths, own);
    if (add_listed(paths, site, entry, "RECORD", "(?m)^(?|\"((?:[^\"]|\"\")++)\"|([^,\r\n]+)),",
                   site))
        return paths;

    /* What `setup.py install` and `setup.py develop` leave. */
    if (!add_listed(paths, site, entry, "installed-files.txt", "(?m)^([^\r\n]*[^/\r\n])\r?$", own))
        add_listed(paths, site, entry, "top_level.txt", "(?m)^(\\w+)", site);
    g_ptr_array_add(paths, g_canonicalize_filename("easy-install.pth", site));
    return paths;
}

static void set_origin(const char *site, const char *entry, const char *url, const char *sha256)
{
    g_autoptr(GString) old = wy_site_read(site, entry, ORIGIN, NULL);
    g_autoptr(GString) record = wy_site_read(site, entry, "RECORD", NULL);
    if (!old || !record || !strstr(old->str, sha256) || !strstr(old->str, "file:"))
        return;
    g_autofree char *legacy = g_strconcat("sha256=", sha256, NULL);
    g_autoptr(json_t) origin = json_pack("{ss s{ss s{ss}}}", "url", url, "archive_info", "hash",
                                         legacy, "hashes", "sha256", sha256);
    g_autofree char *text = wy_json_text(origin);
    g_autoptr(WyHash) hash = wy_hash_new();
    wy_hash_add(hash, text, strlen(text));
    g_autofree char *digest = wy_hash_record(hash);
    g_autofree char *row = g_strdup_printf("%s,%u", digest, (unsigned)strlen(text));
    g_autofree char *rows =
        wy_substitute("(?m)^[^/\r\n]+\\.dist-info/direct_url\\.json,\\K[^\r\n]*", record->str, row);

    g_autofree char *origin_path = wy_path(site, entry, ORIGIN);
    g_autofree char *record_path = wy_path(site, entry, "RECORD");
    if (wy_file_write(origin_path, text, -1, NULL))
        wy_file_write(record_path, rows, -1, NULL);
}

void wy_installed_set_origin(const GPtrArray *sites, const char *project, const char *url,
                             const char *sha256)
{
    WY_EACH (const char, site, sites) {
        g_autoptr(GPtrArray) entries = wy_folder_list(site);
        WY_EACH (const char, entry, entries) {
            g_autofree char *name = wy_installed_project(entry);
            if (wy_equal(name, project))
                set_origin(site, entry, url, sha256);
        }
    }
}
