#include "wheelyard/build/runner/saved_workspace.h"

#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>
#include <utime.h>

#define DESCRIPTION "kept.json"

static const WyField wy_kept_fields[] = {
    WY_FIELD(WyKept, project),
    WY_FIELD(WyKept, cell),
    WY_ENUM(WyKept, stage, wy_stage_names),
    WY_FIELD(WyKept, reason),
    WY_FIELD(WyKept, kept_at),
    WY_FIELD(WyKept, root),
    WY_FIELD(WyKept, folder),
    WY_FIELD(WyKept, env),
    WY_FIELD(WyKept, has_copy),
    {0},
};
WY_DEFINE_RECORD(WyKept, wy_kept);

static char *root_of(const WyOrder *order)
{
    g_autofree char *parent = wy_system_cache_path("kept");
    g_autofree char *cell = wy_target_id(&order->target);
    g_autofree char *name = g_strjoin("-", order->project, cell, NULL);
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

void wy_kept_discard(const WyOrder *order)
{
    g_autofree char *root = root_of(order);
    if (wy_file_exists(root))
        remove_entry(root);
}

static WyKept *describe(const WyOrder *order, const char *reason, const char *work,
                        const char *folder, GHashTable *env)
{
    WyKept *kept = wy_kept_new();
    kept->project = g_strdup(order->project);
    kept->cell = wy_target_id(&order->target);
    kept->stage = order->stage;
    kept->reason = g_strdup(reason);
    kept->kept_at = g_get_real_time();
    kept->has_copy = order->stage == WY_STAGE_BUILD && order->recipe.build.before;
    kept->root = root_of(order);
    kept->folder = wy_replace(folder, work, kept->root);
    g_autoptr(GPtrArray) names = wy_map_keys(env);
    WY_EACH (const char, name, names)
        g_hash_table_replace(kept->env, g_strdup(name),
                             wy_replace(g_hash_table_lookup(env, name), work, kept->root));
    return kept;
}

void wy_kept_save(const WyOrder *order, const char *reason, const char *work, const char *folder,
                  GHashTable *env)
{
    g_autoptr(WyKept) kept = describe(order, reason, work, folder, env);
    g_autofree char *parent = g_path_get_dirname(kept->root);
    g_autofree char *description = wy_path(work, DESCRIPTION);
    g_autoptr(WyLock) lock = wy_folder_make(parent, NULL) ? vacate(kept->root) : NULL;
    /* The variables may hold a proxy's password. */
    if (!lock || g_chmod(work, 0700) != 0 ||
        !wy_record_save(&wy_kept_type, kept, description, NULL) || g_rename(work, kept->root) != 0)
        return;

    g_autoptr(GPtrArray) all = wy_kept_list();
    guint failures = 0, builds = 0, copies = 0;
    WY_EACH (const WyKept, old, all)
        if ((old->has_copy && ++copies > WY_MAX_KEPT_COPIES) ||
            (old->reason ? ++failures > WY_MAX_KEPT_FAILURES : ++builds > WY_MAX_KEPT_BUILDS))
            remove_entry(old->root);
}

static int newest_first(const void *a, const void *b)
{
    const WyKept *x = a, *y = b;
    return (x->kept_at < y->kept_at) - (x->kept_at > y->kept_at);
}

GPtrArray *wy_kept_list(void)
{
    GPtrArray *all = wy_record_list(&wy_kept_type);
    g_autofree char *parent = wy_system_cache_path("kept");
    g_autoptr(GPtrArray) names = wy_folder_list(parent);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(parent, name, DESCRIPTION);
        WyKept *kept = wy_record_load(&wy_kept_type, path, NULL);
        if (!kept)
            continue;
        wy_take(&kept->root, wy_path(parent, name));
        g_ptr_array_add(all, kept);
    }
    wy_list_sort(all, newest_first);
    return all;
}

WyLock *wy_kept_hold(const WyKept *kept, GError **error)
{
    g_autofree char *path = g_strconcat(kept->root, ".lock", NULL);
    g_utime(kept->root, NULL);
    return wy_lock_share(path, error);
}
