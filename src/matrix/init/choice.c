/*
 * Which of a source's projects to build. Research code often has plain Python at the top, or no
 * project at all, and its extension in a folder with a setup.py of its own.
 */
#include "project.h"

#define MAX_DEPTH 5
#define OTHERS_CODE "^(\\.|_?vendor(ed)?$|extern(al)?s?$|deps$|dependencies$)"

typedef struct {
    const WyInitRequest *request;
    GPtrArray *all, *with_kernels; /* the folders of projects */
    int names;
} Search;

static void search_folder(Search *search, const char *prefix, int depth)
{
    g_autofree char *folder = wy_path(search->request->root, prefix);
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        if (++search->names > WY_MAX_INIT_FILES)
            return;
        g_autofree char *relative = g_build_path("/", prefix, name, NULL);
        g_autofree char *path = wy_path(folder, name);
        if (!wy_file_is_folder(path) || g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
            wy_package_is_stray(name) || wy_matches(OTHERS_CODE, name) ||
            wy_folder_is_incidental(name, path))
            continue;
        if (wy_folder_has_project(path)) {
            g_autoptr(WyProject) project = wy_project_read(search->request, relative, NULL);
            wy_strings_add(search->all, relative);
            if (project && wy_project_compiles_kernels(project))
                wy_strings_add(search->with_kernels, relative);
        } else if (depth < MAX_DEPTH) {
            search_folder(search, relative, depth + 1);
        }
    }
}

WyProject *wy_project_choose(const WyInitRequest *request, GError **error)
{
    if (request->source->subdir)
        return wy_project_read(request, request->source->subdir, error);

    bool has_top = wy_folder_has_project(request->root);
    g_autoptr(WyProject) top = has_top ? wy_project_read(request, NULL, error) : NULL;
    if (has_top &&
        (!top || request->source->sdist || wy_project_compiles(top) || wy_project_uses_cuda(top)))
        return g_steal_pointer(&top);

    g_autoptr(GPtrArray) all = wy_strings_new(), with_kernels = wy_strings_new();
    search_folder(&(Search){request, all, with_kernels}, "", 1);
    const GPtrArray *found = has_top || with_kernels->len ? with_kernels : all;
    if (found->len == 0 && top)
        return g_steal_pointer(&top);
    if (found->len <= 1)
        return wy_project_read(request, wy_list_at(found, 0), error);

    g_autofree char *choices = wy_strings_join(found, ", ");
    return wy_fail_null(error, WY_ERROR_INPUT,
                        "%s holds several projects; choose one with --subdir: %s%s",
                        wy_init_label(request), choices, has_top ? ", or . for the top" : "");
}
