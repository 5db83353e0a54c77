#include "wheelyard/build/runner/cache.h"

#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>

static char *folder_of(const WyStageContext *context, const WyCacheEntry *entry, const char *listed)
{
    g_autofree char *key = g_strjoin("\n", listed, context->config->torch_index, NULL);
    wy_take(&key, g_strjoin("\n", key, entry->origin, NULL));
    g_autofree char *hash = wy_hash_bytes(key, strlen(key));
    g_autofree char *parent = wy_system_cache_path(entry->kind);
    return g_strdup_printf("%s%c%s-%.12s", parent, G_DIR_SEPARATOR, entry->label, hash);
}

static bool hold(WyStageContext *context, const char *folder, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    g_autofree char *path = g_strconcat(folder, ".lock", NULL);
    WyLock *lock = wy_folder_make(parent, error) ? wy_lock_share(path, error) : NULL;
    if (lock)
        g_ptr_array_add(context->held, lock);
    return lock;
}

char *wy_stage_cached(WyStageContext *context, const WyCacheEntry *entry, GError **error)
{
    g_autofree char *listed = wy_strings_join(entry->requirements, "\n");
    g_autofree char *folder = folder_of(context, entry, listed);
    g_autofree char *making_path = g_strconcat(folder, ".making.lock", NULL);
    g_autoptr(WyLock) making =
        hold(context, folder, error) ? wy_lock_take(making_path, true, error) : NULL;
    if (!making)
        return NULL;

    /* An environment cannot be moved, so it is made in place. The marker says that it is whole. */
    g_autofree char *marker = wy_path(folder, "requirements.txt");
    g_autofree char *settings = wy_path(folder, "pyvenv.cfg");
    g_autofree char *python = wy_system_venv_python(folder);
    bool lost_its_python = wy_file_exists(settings) && !wy_file_exists(python);
    bool reused = wy_file_exists(marker) && !lost_its_python;
    if (entry->reused)
        *entry->reused = reused;
    wy_attempt_say("%s %s", reused ? "reusing" : "making", folder);
    if (reused) {
        wy_file_touch(folder);
        return g_steal_pointer(&folder);
    }

    wy_tree_remove(folder);
    g_autofree char *shown = wy_text_redact(listed);
    bool made = entry->fill(context, folder, entry->requirements, error) &&
                wy_file_write(marker, shown, -1, error);
    return made ? g_steal_pointer(&folder) : NULL;
}
