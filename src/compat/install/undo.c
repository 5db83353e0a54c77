#include "undo.h"

#include "installed.h"
#include "wheelyard/compat/wheel/archive.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <string.h>

struct WyUndo {
    char *folder;        /* holds each copy under the path of its original */
    GPtrArray *projects; /* those that the plan installs */
    GHashTable
        *entries;      /* the path of each site and all that lay directly in it, to its identity */
    GHashTable *saved; /* the path of each file that was copied, to its identity */
    bool is_needed;    /* the copies are all that is left of some file */
};

/* Text that changes when a file is replaced or written. */
static char *identity_of(const char *path)
{
    uv_stat_t file = wy_tree_lstat(path);
    return g_strdup_printf("%" PRIu64 " %" PRIu64 " %ld.%ld", file.st_ino, file.st_size,
                           file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

static bool is_unchanged(GHashTable *identities, const char *path)
{
    g_autofree char *now = identity_of(path);
    return wy_equal(g_hash_table_lookup(identities, path), now);
}

/* Other folders of sys.path hold the standard library, or the user's own code. */
static bool holds_packages(const char *site)
{
    return wy_matches("(?i)(site|dist)-packages[/\\\\]?$", site);
}

static bool is_planned(const WyUndo *undo, const char *entry)
{
    g_autofree char *project = wy_installed_project(entry);
    return project && wy_strings_has(undo->projects, project);
}

/* nvidia-cudnn-cu12 overwrites the files of nvidia-cudnn-cu13, and leaves that installed. */
static bool shares_files_with_planned(const WyUndo *undo, const char *entry)
{
    g_autofree char *project = wy_installed_project(entry);
    g_autofree char *stem = project ? wy_capture("^(.+-cu)\\d+$", project) : NULL;
    WY_EACH (const char, planned, undo->projects)
        if (stem && g_str_has_prefix(planned, stem))
            return true;
    return false;
}

/* With its mode and its time, by which Python knows that a .pyc still holds. */
static bool copy(const char *from, const char *to, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(to);
    uv_stat_t file = wy_tree_lstat(from);
    g_autofree char *target =
        (file.st_mode & S_IFMT) == S_IFREG ? NULL : g_file_read_link(from, NULL);
    if (!wy_folder_make(folder, error))
        return false;
    g_remove(to); /* it may be another name of a file in uv's cache */
    if (target)
        return wy_file_symlink(target, to, error);

    uv_fs_t request;
    int problem = uv_fs_copyfile(NULL, &request, from, to, UV_FS_COPYFILE_FICLONE, NULL);
    uv_fs_req_cleanup(&request);
    if (problem)
        return wy_fail(error, WY_ERROR_FAILED, "cannot copy %s to %s: %s", from, to,
                       uv_strerror(problem));
    uv_fs_utime(NULL, &request, to, (double)file.st_atim.tv_sec, (double)file.st_mtim.tv_sec, NULL);
    uv_fs_req_cleanup(&request);
    return true;
}

static char *path_of_copy(const WyUndo *undo, const char *path)
{
    return wy_path(undo->folder, g_path_skip_root(path));
}

/* Saving. */

static bool save(WyUndo *undo, const char *path, GError **error)
{
    uint64_t mode = wy_tree_lstat(path).st_mode;
    if (!mode || g_hash_table_contains(undo->saved, path))
        return true;
    if ((mode & S_IFMT) != S_IFDIR) {
        g_autofree char *to = path_of_copy(undo, path);
        g_hash_table_insert(undo->saved, g_strdup(path), identity_of(path));
        return copy(path, to, error);
    }
    g_autoptr(GPtrArray) names = wy_folder_list(path);
    WY_EACH (const char, name, names) {
        g_autofree char *below = wy_path(path, name);
        if (!save(undo, below, error))
            return false;
    }
    return true;
}

static bool save_installed(WyUndo *undo, const char *site, GError **error)
{
    g_hash_table_replace(undo->entries, g_canonicalize_filename(site, NULL), NULL);
    g_autoptr(GPtrArray) entries = wy_folder_list(site);
    WY_EACH (const char, entry, entries) {
        char *whole = g_canonicalize_filename(entry, site);
        g_hash_table_replace(undo->entries, whole, identity_of(whole));
        bool may_change = is_planned(undo, entry) || shares_files_with_planned(undo, entry);
        g_autoptr(GPtrArray) paths =
            may_change ? wy_installed_paths(site, entry) : wy_strings_new();
        WY_EACH (const char, path, paths)
            if (!save(undo, path, error))
                return false;
    }
    return true;
}

/* Two projects may ship a file of one name, and an installer overwrites it without a word. */
static bool save_overwritten(WyUndo *undo, const char *site, const char *wheel, GError **error)
{
    g_autoptr(WyArchive) archive = wy_archive_open(wheel, error);
    if (!archive)
        return false;
    WY_EACH (const WyMember, member, wy_archive_members(archive)) {
        g_autofree char *name = wy_substitute("^[^/]+\\.data/(?:pure|plat)lib/", member->name, "");
        g_autofree char *path = g_canonicalize_filename(name, site);
        if (!save(undo, path, error))
            return false;
    }
    return true;
}

static bool save_site(WyUndo *undo, const char *site, const WyInstallPlan *plan, GError **error)
{
    WY_EACH (const WyPlannedWheel, wheel, plan->wheels)
        if (!save_overwritten(undo, site, wheel->path, error))
            return false;
    return save_installed(undo, site, error);
}

WyUndo *wy_undo_new(const WyInstallPlan *plan, const WyProbe *probe, GError **error)
{
    g_autofree char *root = wy_system_cache_path("undo");
    g_autofree char *name = g_uuid_string_random();
    name[8] = '\0'; /* Windows has little room for a path */
    g_autoptr(WyUndo) undo = g_new(WyUndo, 1);
    *undo = (WyUndo){wy_path(root, name), wy_strings_new(), wy_map_new(), wy_map_new()};
    WY_EACH (const WyChange, change, plan->changes)
        wy_strings_add(undo->projects, change->part);
    WY_EACH (const char, site, probe->sites)
        if (holds_packages(site) && !save_site(undo, site, plan, error))
            return NULL;
    return g_steal_pointer(&undo);
}

void wy_undo_free(WyUndo *undo)
{
    if (!undo->is_needed)
        wy_tree_remove(undo->folder);
    g_free(undo->folder);
    g_ptr_array_unref(undo->projects);
    g_hash_table_unref(undo->entries);
    g_hash_table_unref(undo->saved);
    g_free(undo);
}

/* Putting back. */

/* Adds the path and every folder above it. */
static void keep(GHashTable *kept, const char *path)
{
    char *above = g_strdup(path);
    while (!g_hash_table_contains(kept, above)) {
        g_hash_table_add(kept, above);
        above = g_path_get_dirname(above);
    }
    g_free(above);
}

static void remove_with_empty_folders(const char *path, GHashTable *kept)
{
    wy_tree_remove(path);
    g_autofree char *folder = g_path_get_dirname(path);
    while (!g_hash_table_contains(kept, folder) && g_rmdir(folder) == 0)
        wy_take(&folder, g_path_get_dirname(folder));
}

/*
 * An installer that was stopped leaves files that no RECORD lists, so all that is new counts too.
 */
static void remove_added(const WyUndo *undo, const char *site)
{
    g_autoptr(GHashTable) kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) added = wy_strings_new();
    g_autoptr(GPtrArray) entries = wy_folder_list(site);
    g_autofree char *root = g_canonicalize_filename(site, NULL);
    keep(kept, root);
    bool was_seen = g_hash_table_contains(undo->entries, root);
    WY_EACH (const char, entry, entries) {
        g_autofree char *whole = g_canonicalize_filename(entry, site);
        g_autofree char *project = wy_installed_project(entry);
        g_autoptr(GPtrArray) paths = project ? wy_installed_paths(site, entry) : wy_strings_new();
        if (was_seen && !g_hash_table_contains(undo->entries, whole))
            wy_strings_add(added, whole);
        if (is_planned(undo, entry) && !is_unchanged(undo->entries, whole))
            wy_strings_extend(added, paths);
        else
            WY_EACH (const char, path, paths)
                keep(kept, path);
    }
    WY_EACH (const char, path, added)
        if (!g_hash_table_contains(kept, path))
            remove_with_empty_folders(path, kept);
}

bool wy_undo_apply(WyUndo *undo, const GPtrArray *sites, GError **error)
{
    WY_EACH (const char, site, sites)
        if (holds_packages(site))
            remove_added(undo, site);

    g_autoptr(GError) first = NULL;
    g_autoptr(GPtrArray) paths = wy_map_keys(undo->saved);
    WY_EACH (const char, path, paths) {
        g_autofree char *from = path_of_copy(undo, path);
        if (!is_unchanged(undo->saved, path))
            copy(from, path, first ? NULL : &first);
    }
    undo->is_needed = first;
    return !first ||
           wy_fail(error, WY_ERROR_FAILED,
                   "the environment could not be put back (%s); its earlier files are in %s",
                   first->message, undo->folder);
}
