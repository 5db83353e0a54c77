#include "wheelyard/compat/doctor/windows_loader.h"

#include "wheelyard/util/base/limits.h"

#include <string.h>

static const WyField wy_load_fields[] = {
    WY_FIELD(WyLoad, file),   WY_FIELD(WyLoad, loaded), WY_FIELD(WyLoad, folders),
    WY_FIELD(WyLoad, system), WY_FIELD(WyLoad, site),   {0},
};
WY_DEFINE_RECORD(WyLoad, wy_load);

typedef struct {
    const WyLoad *load;
    const WyManifest *wheel;
    GPtrArray *newcomers; /* WyBinary: the file, and what had to be loaded for it */
    char *lacks_dll, *lacks_procedure;
} Walk;

static bool is_named(const char *path, const char *name)
{
    g_autofree char *base = g_path_get_basename(path);
    return g_ascii_strcasecmp(base, name) == 0;
}

/* A loaded module meets any need for its name, wherever it came from. */
static const char *find_loaded(const WyLoad *load, const char *name)
{
    WY_EACH (const char, path, load->loaded)
        if (is_named(path, name))
            return path;
    return NULL;
}

static char *find_on_disk(const WyLoad *load, const char *name)
{
    g_autofree char *beside = g_path_get_dirname(load->file);
    g_autoptr(GPtrArray) folders = wy_strings_of(beside);
    wy_strings_extend(folders, load->folders);
    wy_strings_add(folders, load->system);
    WY_EACH (const char, folder, folders) {
        g_autofree char *path = wy_path(folder, name);
        if (wy_file_exists(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static bool is_under(const char *path, const char *folder)
{
    size_t size = strlen(folder);
    return g_ascii_strncasecmp(path, folder, size) == 0 && G_IS_DIR_SEPARATOR(path[size]);
}

/* What is installed goes by its path in its wheel. */
static char *shown(const WyLoad *load, const char *path)
{
    return is_under(path, load->site) ? wy_replace(path + strlen(load->site) + 1, "\\", "/")
                                      : g_strdup(path);
}

static void note_absent(Walk *walk, const WyBinary *binary, const char *name)
{
    g_autofree char *who = shown(walk->load, binary->path);
    wy_setf(&walk->lacks_dll, "%s needs %s, which is in none of the folders that Python searches",
            who, name);
    WY_EACH (const WyBinary, stray, walk->wheel->binaries)
        if (is_named(stray->path, name))
            wy_setf(&walk->lacks_dll,
                    "%s needs %s, but Python does not search the folder of the wheel's %s; pass it "
                    "to os.add_dll_directory() first",
                    who, name, stray->path);
}

static void check_procedures(Walk *walk, const WyBinary *binary, const WyImports *group,
                             const WyBinary *dll)
{
    WY_EACH (const char, symbol, group->names) {
        if (walk->lacks_procedure || wy_binary_exports(dll, symbol))
            continue;
        g_autofree char *who = shown(walk->load, binary->path);
        g_autofree char *whose = shown(walk->load, dll->path);
        g_autofree char *name = wy_symbol_demangle(symbol);
        wy_setf(&walk->lacks_procedure, "%s needs the procedure %s, which %s lacks", who, name,
                whose);
    }
}

static bool is_newcomer(const Walk *walk, const char *path)
{
    WY_EACH (const WyBinary, binary, walk->newcomers)
        if (g_ascii_strcasecmp(binary->path, path) == 0)
            return true;
    return false;
}

static void follow(Walk *walk, const WyBinary *binary, const WyImports *group)
{
    /* An API set is no file: the loader maps its name to a part of the system. */
    if (!wy_imports_are_required(group) || wy_matches("(?i)^(api|ext)-ms-", group->library))
        return;
    const char *loaded = find_loaded(walk->load, group->library);
    g_autofree char *path = loaded ? g_strdup(loaded) : find_on_disk(walk->load, group->library);
    g_autoptr(WyBinary) dll = path ? wy_binary_load(path, path, NULL) : NULL;
    if (!path)
        note_absent(walk, binary, group->library);
    if (!dll)
        return;

    check_procedures(walk, binary, group, dll);
    if (!loaded && !is_under(path, walk->load->system) && !is_newcomer(walk, path) &&
        walk->newcomers->len < WY_MAX_LIBRARIES)
        g_ptr_array_add(walk->newcomers, g_steal_pointer(&dll));
}

char *wy_load_explain(const WyLoad *load, const WyManifest *wheel)
{
    g_autoptr(GPtrArray) newcomers = wy_record_list(&wy_binary_type);
    WyBinary *root = load->file && load->system && load->site
                         ? wy_binary_load(load->file, load->file, NULL)
                         : NULL;
    if (root)
        g_ptr_array_add(newcomers, root);

    Walk walk = {load, wheel, newcomers};
    WY_EACH (const WyBinary, binary, newcomers)
        WY_EACH (const WyImports, group, binary->import_groups)
            if (!walk.lacks_dll && group->library)
                follow(&walk, binary, group);
    if (!walk.lacks_dll)
        return walk.lacks_procedure;
    g_free(walk.lacks_procedure);
    return walk.lacks_dll;
}
