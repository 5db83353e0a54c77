#include "wheelyard/compat/install/environment.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/base/text.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

static const char *const local_names[] = {".venv", "venv", "python_embeded", "python_embedded"};

static bool has_file(const char *folder, const char *name)
{
    g_autofree char *path = wy_path(folder, name);
    return wy_file_exists(path);
}

static char *python_in(const char *folder)
{
    g_autofree char *python = folder && *folder ? wy_system_venv_python(folder) : NULL;
    return python && wy_file_exists(python) ? g_steal_pointer(&python) : NULL;
}

static bool has_torch(const char *prefix)
{
    g_autofree char *lib = wy_path(prefix, "lib");
    g_autoptr(GPtrArray) names = wy_folder_list(lib);
    WY_EACH (const char, name, names) {
        g_autofree char *torch = wy_path(name, "site-packages", "torch");
        if (has_file(lib, torch))
            return true;
    }
    return has_file(prefix, "Lib/site-packages/torch");
}

static bool is_same_folder(const char *a, const char *b)
{
    g_autofree char *x_path = wy_path(a, "."), *y_path = wy_path(b, "."); /* through any link */
    uv_stat_t x = wy_tree_lstat(x_path), y = wy_tree_lstat(y_path);
    return x.st_mode && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

/* `uv run --with` activates a layer over the project's environment, and deletes it afterwards. */
static char *active_python(void)
{
    const char *active = g_getenv("VIRTUAL_ENV");
    if (!active || !*active)
        return NULL;
    g_autofree char *path = wy_path(active, "pyvenv.cfg");
    g_autoptr(GString) settings = wy_file_read(path, WY_MAX_YAML_BYTES, NULL);
    g_autofree char *below =
        settings ? wy_capture("(?m)^extends-environment *= *([^\r\n]+)", settings->str) : NULL;
    /* One that has been deleted is an error to report, not a reason to install elsewhere. */
    return wy_system_venv_python(below ? below : active);
}

static char *conda_python(bool base)
{
    const char *prefix = g_getenv("CONDA_PREFIX");
    bool is_base =
        prefix && (wy_equal(g_getenv("CONDA_DEFAULT_ENV"), "base") || has_file(prefix, "condabin"));
    return is_base == base ? python_in(prefix) : NULL;
}

/* Anyone can leave a .venv in /tmp, and its Python would run as this user. */
static bool is_trustworthy(const char *folder)
{
    uv_passwd_t user;
    uint64_t owner = wy_tree_lstat(folder).st_uid;
    if (owner == 0 || uv_os_get_passwd(&user) != 0)
        return owner == 0;
    bool is_own = owner == (uint64_t)user.uid;
    uv_os_free_passwd(&user);
    return is_own;
}

static char *python_under(const char *folder, bool is_current)
{
    const char *chosen = g_getenv("UV_PROJECT_ENVIRONMENT");
    if (chosen && *chosen && has_file(folder, "pyproject.toml")) {
        g_autofree char *prefix = g_canonicalize_filename(chosen, folder);
        char *python = python_in(prefix);
        if (python)
            return python;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(local_names); i++) {
        g_autofree char *prefix = wy_path(folder, local_names[i]);
        char *python = is_current || is_trustworthy(prefix) ? python_in(prefix) : NULL;
        if (python)
            return python;
    }
    return NULL;
}

static char *local_python(void)
{
    g_autofree char *folder = g_get_current_dir();
    for (bool is_current = true;; is_current = false) {
        char *python = python_under(folder, is_current);
        g_autofree char *above = g_path_get_dirname(folder);
        if (python || g_str_equal(above, folder))
            return python;
        wy_set(&folder, above);
    }
}

/* uvx puts the programs of its environment, with a Python among them, first on PATH. */
static char *python_on_path(const char *own_prefix)
{
    g_autofree char *own = wy_system_venv_programs(own_prefix);
    bool is_virtual = has_file(own_prefix, "pyvenv.cfg");
    const char *path = g_getenv("PATH");
    g_autoptr(GPtrArray) folders = wy_strings_split(path ? path : "", G_SEARCHPATH_SEPARATOR_S);
    for (const char *const *name = wy_system_python_names; *name; name++)
        WY_EACH (const char, folder, folders) {
            g_autofree char *program = wy_path(folder, *name);
            char *found =
                is_virtual && is_same_folder(folder, own) ? NULL : g_find_program_in_path(program);
            if (found)
                return found;
        }
    return NULL;
}

char *wy_environment_find_python(void)
{
    g_autofree char *own = wy_system_installed_path("");
    char *python = active_python();
    python = python ? python : conda_python(false);
    python = python ? python : local_python();
    python = python ? python : has_torch(own) ? python_in(own) : NULL;
    python = python ? python : conda_python(true);
    return python ? python : python_on_path(own);
}

char *wy_environment_uv_project(const char *interpreter)
{
    g_autofree char *folder =
        wy_capture("^(.+)[/\\\\]\\.venv[/\\\\]\\w+[/\\\\][^/\\\\]+$", interpreter);
    return folder && has_file(folder, "uv.lock") ? g_steal_pointer(&folder) : NULL;
}
