#include "wheelyard/build/source/folder.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/text.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>

static bool contains(const char *folder, const char *name)
{
    g_autofree char *path = wy_path(folder, name);
    return wy_file_exists(path);
}

static bool holds_any(const char *folder, const GPtrArray *paths)
{
    WY_EACH (const char, path, paths)
        if (g_str_has_prefix(path, folder) && G_IS_DIR_SEPARATOR(path[strlen(folder)]))
            return true;
    return false;
}

/* An earlier build's objects would pass for fresh, and all of this changes without the source. */
static bool is_generated(const char *root, const char *relative, const void *leave_out)
{
    g_autofree char *path = wy_path(root, relative);
    if (wy_strings_has(leave_out, path) ||
        wy_matches("(^|/)(\\.git|\\.hg|\\.svn|__pycache__|\\.DS_Store|[^/]+\\.egg-info)$",
                   relative) ||
        wy_matches("^(dist/[^/]+\\.(whl|tar\\.gz)|build/(temp|lib|bdist|scripts)[.-][^/]+)$",
                   relative))
        return true;
    if (!wy_file_is_folder(path))
        return false;
    if (contains(path, "pyvenv.cfg") || contains(path, "CACHEDIR.TAG") ||
        contains(path, "wheelyard.db"))
        return true;
    /* A folder that was made for a patch goes with it. */
    if (!g_str_equal(relative, "build") && !g_str_equal(relative, "dist") &&
        !holds_any(path, leave_out))
        return false;

    g_autoptr(GPtrArray) names = wy_folder_list(path);
    WY_EACH (const char, name, names) {
        g_autofree char *child = g_strjoin("/", relative, name, NULL);
        if (!is_generated(root, child, leave_out))
            return false;
    }
    return true;
}

bool wy_source_pack_folder(const char *folder, const char *archive, const GPtrArray *leave_out,
                           GError **error)
{
    return wy_tree_pack(folder, archive, is_generated, leave_out, error);
}

bool wy_source_unpack_sdist(const char *archive, char **tree, GError **error)
{
    if (!wy_tree_unpack(archive, *tree, error))
        return false;
    g_autoptr(GPtrArray) names = wy_folder_list(*tree);
    g_autofree char *inner = names->len == 1 ? wy_path(*tree, (char *)names->pdata[0]) : NULL;
    if (inner && wy_file_is_folder(inner) && !g_file_test(inner, G_FILE_TEST_IS_SYMLINK))
        wy_set(tree, inner);
    return true;
}
