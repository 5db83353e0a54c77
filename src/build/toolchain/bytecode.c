/* Most of the first `import torch` in a new environment goes into compiling its modules. */
#include "wheelyard/build/toolchain/venv.h"

#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>
#include <sys/stat.h>

#define BYTECODE "__pycache__"

/*
 * uv links both environments' files to its cache, so these are one file if they are of one wheel.
 */
static bool is_same_file(const char *folder, const char *other, const char *name)
{
    g_autofree char *path = wy_path(folder, name), *other_path = wy_path(other, name);
    uv_stat_t a = wy_tree_lstat(path), b = wy_tree_lstat(other_path);
    return a.st_ino && a.st_ino == b.st_ino && a.st_dev == b.st_dev;
}

static void link_unsynced(const char *existing, const char *name)
{
    uv_fs_t request;
    uv_fs_link(NULL, &request, existing, name, NULL);
    uv_fs_req_cleanup(&request);
}

static void link_bytecode(const char *from, const char *to)
{
    g_autofree char *from_cache = wy_path(from, BYTECODE), *to_cache = wy_path(to, BYTECODE);
    g_autoptr(GPtrArray) names = wy_folder_list(from_cache);
    WY_EACH (const char, name, names) {
        g_autofree char *module = g_strdup_printf("%.*s.py", (int)strcspn(name, "."), name);
        g_autofree char *existing = wy_path(from_cache, name), *path = wy_path(to_cache, name);
        if (is_same_file(from, to, module) && wy_folder_make(to_cache, NULL))
            link_unsynced(existing, path);
    }
}

static void link_tree(const char *from, const char *to)
{
    link_bytecode(from, to);
    g_autoptr(GPtrArray) names = wy_folder_list(to);
    WY_EACH (const char, name, names) {
        if (wy_matches("^(include|" BYTECODE ")$|\\.(py|pyi|dist-info)$", name))
            continue;
        g_autofree char *inner_from = wy_path(from, name), *inner_to = wy_path(to, name);
        if (S_ISDIR(wy_tree_lstat(inner_from).st_mode))
            link_tree(inner_from, inner_to);
    }
}

void wy_venv_reuse_bytecode(const WyStageContext *context, const char *folder)
{
    g_autofree char *id = wy_build_config_stack_id(&context->spec->target);
    g_autofree char *prefix = g_strconcat(id, "-", NULL);
    g_autofree char *environments = wy_system_cache_path("envs");
    g_autoptr(GPtrArray) names = wy_folder_list(environments);
    WY_EACH (const char, name, names) {
        g_autofree char *cached = wy_path(environments, name);
        if (g_str_has_prefix(name, prefix) && wy_file_is_folder(cached)) {
            link_tree(cached, folder);
            return;
        }
    }
}
