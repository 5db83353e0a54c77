#include "wheelyard/matrix/folder.h"

#include "init/project.h"
#include "wheelyard/util/formats/yaml.h"

bool wy_file_may_be_recipe(const char *path)
{
    g_autoptr(WyYaml) root = wy_yaml_load(path, NULL);
    return !root || wy_yaml_get(root, "name") || wy_yaml_get(root, "source");
}

/* A project's folder may hold other YAML with a name, such as conda's environment.yml. */
static bool is_surely_recipe(const char *path)
{
    g_autoptr(WyYaml) root = wy_yaml_load(path, NULL);
    return wy_yaml_get(root, "name") &&
           (wy_yaml_get(root, "source") || wy_yaml_get(root, "extends"));
}

static GPtrArray *list(const char *folder, bool (*test)(const char *path))
{
    GPtrArray *files = wy_strings_new();
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(folder, name);
        if (*name == '.' || *name == '_' || files->len > WY_MAX_RECIPES)
            continue;
        if (!wy_file_is_folder(path) && wy_matches("(?i)\\.ya?ml$", name) && test(path))
            wy_strings_add(files, name);
        g_autoptr(GPtrArray) inner_names = wy_folder_list(path);
        WY_EACH (const char, inner, inner_names) {
            g_autofree char *relative = g_strjoin("/", name, inner, NULL);
            g_autofree char *inner_path = wy_path(path, inner);
            if (wy_matches("(?i)^(matrix|recipe)\\.ya?ml$", inner) && test(inner_path))
                wy_strings_add(files, relative);
        }
    }
    return files;
}

GPtrArray *wy_recipe_folder_list(const char *folder, GError **error)
{
    if (!wy_file_is_folder(folder))
        return wy_fail_null(error, WY_ERROR_NOT_FOUND, "there is no folder %s", folder);
    g_autoptr(GPtrArray) files = list(folder, wy_file_may_be_recipe);
    if (files->len == 0)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "%s holds no recipe; `wheelyard init SOURCE --output NAME.yaml` writes "
                            "one",
                            folder);
    if (files->len > WY_MAX_RECIPES)
        return wy_fail_null(error, WY_ERROR_INPUT, "%s holds more than the limit of %d recipes",
                            folder, WY_MAX_RECIPES);
    return g_steal_pointer(&files);
}

bool wy_folder_has_recipes(const char *folder)
{
    if (!wy_file_is_folder(folder) || wy_folder_has_project(folder))
        return false;
    g_autoptr(GPtrArray) files = list(folder, is_surely_recipe);
    return files->len;
}
