#include "wheelyard/build/runner/saved_workspace.h"

#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>

#define DESCRIPTION "kept.json"

static const WyField wy_saved_workspace_fields[] = {
    WY_FIELD(WySavedWorkspace, project),
    WY_FIELD(WySavedWorkspace, cell),
    WY_ENUM(WySavedWorkspace, stage, wy_stage_names),
    WY_FIELD(WySavedWorkspace, reason),
    WY_FIELD(WySavedWorkspace, kept_at),
    WY_FIELD(WySavedWorkspace, root),
    WY_FIELD(WySavedWorkspace, folder),
    WY_FIELD(WySavedWorkspace, env),
    WY_FIELD(WySavedWorkspace, has_copy),
    {0},
};
WY_DEFINE_RECORD(WySavedWorkspace, wy_saved_workspace);

static char *root_of(const WyJobSpec *spec)
{
    g_autofree char *parent = wy_system_cache_path("kept");
    g_autofree char *cell = wy_build_config_id(&spec->target);
    g_autofree char *name = g_strjoin("-", spec->project, cell, NULL);
    return wy_path(parent, name);
}

/* Returns the lock on the place that is now free, or NULL if the entry is in use. */
static WyLock *vacate(const char *root)
{
    g_autofree char *path = g_strconcat(root, ".lock", NULL);
    WyLock *lock = wy_lock_take(path, false, NULL);
    if (lock)
        wy_tree_remove(root);
    return lock;
}

static void remove_entry(const char *root)
{
    WyLock *lock = vacate(root);
    if (lock)
        wy_lock_release(lock);
}

void wy_saved_workspace_discard(const WyJobSpec *spec)
{
    g_autofree char *root = root_of(spec);
    if (wy_file_exists(root))
        remove_entry(root);
}

static WySavedWorkspace *describe(const WyJobSpec *spec, const char *reason, const char *work,
                                  const char *folder, GHashTable *env)
{
    WySavedWorkspace *saved = wy_saved_workspace_new();
    saved->project = g_strdup(spec->project);
    saved->cell = wy_build_config_id(&spec->target);
    saved->stage = spec->stage;
    saved->reason = g_strdup(reason);
    saved->kept_at = g_get_real_time();
    saved->has_copy = spec->stage == WY_STAGE_BUILD && spec->recipe.build.before;
    saved->root = root_of(spec);
    saved->folder = wy_replace(folder, work, saved->root);
    g_autoptr(GPtrArray) names = wy_map_keys(env);
    WY_EACH (const char, name, names)
        g_hash_table_replace(saved->env, g_strdup(name),
                             wy_replace(g_hash_table_lookup(env, name), work, saved->root));
    return saved;
}

void wy_saved_workspace_save(const WyJobSpec *spec, const char *reason, const char *work,
                             const char *folder, GHashTable *env)
{
    g_autoptr(WySavedWorkspace) saved = describe(spec, reason, work, folder, env);
    g_autofree char *parent = g_path_get_dirname(saved->root);
    g_autofree char *description = wy_path(work, DESCRIPTION);
    g_autoptr(WyLock) lock = wy_folder_make(parent, NULL) ? vacate(saved->root) : NULL;
    /* The variables may hold a proxy's password. */
    if (!lock || g_chmod(work, 0700) != 0 ||
        !wy_record_save(&wy_saved_workspace_type, saved, description, NULL) ||
        g_rename(work, saved->root) != 0)
        return;

    g_autoptr(GPtrArray) all = wy_saved_workspace_list();
    guint failures = 0, builds = 0, copies = 0;
    WY_EACH (const WySavedWorkspace, old, all)
        if ((old->has_copy && ++copies > WY_MAX_SAVED_COPIES) ||
            (old->reason ? ++failures > WY_MAX_SAVED_FAILURES : ++builds > WY_MAX_SAVED_BUILDS))
            remove_entry(old->root);
}

static int newest_first(const void *a, const void *b)
{
    const WySavedWorkspace *x = a, *y = b;
    return (x->kept_at < y->kept_at) - (x->kept_at > y->kept_at);
}

GPtrArray *wy_saved_workspace_list(void)
{
    GPtrArray *all = wy_record_list(&wy_saved_workspace_type);
    g_autofree char *parent = wy_system_cache_path("kept");
    g_autoptr(GPtrArray) names = wy_folder_list(parent);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(parent, name, DESCRIPTION);
        WySavedWorkspace *saved = wy_record_load(&wy_saved_workspace_type, path, NULL);
        if (!saved)
            continue;
        wy_take(&saved->root, wy_path(parent, name));
        g_ptr_array_add(all, saved);
    }
    wy_list_sort(all, newest_first);
    return all;
}

WyLock *wy_saved_workspace_hold(const WySavedWorkspace *saved, GError **error)
{
    g_autofree char *path = g_strconcat(saved->root, ".lock", NULL);
    wy_file_touch(saved->root);
    return wy_lock_share(path, error);
}
