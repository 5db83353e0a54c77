/*
 * A stand-in has a compiler's name, and runs this program. On Linux it is a script. Windows starts
 * only programs, so there it is a copy of this one.
 */
#include "private.h"

#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>
#include <string.h>

#define ACTION "launch"
#define MARKER ".wheelyard-stand-ins" /* in each folder of them */
#define LIBRARIES "LD_LIBRARY_PATH"
#define BUILD_LIBRARIES "WHEELYARD_BUILD_LIBRARIES"

static bool on_windows(void)
{
    return g_str_equal(wy_system_os(), "windows");
}

static bool holds_stand_ins(const char *folder)
{
    g_autofree char *marker = wy_path(folder, MARKER);
    return wy_file_exists(marker);
}

bool wy_stand_in_is(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return holds_stand_ins(path) || holds_stand_ins(folder);
}

char *wy_stand_in_name(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *folded = on_windows() ? g_ascii_strdown(name, -1) : g_strdup(name);
    return wy_substitute("\\.exe$", folded, "");
}

char *wy_stand_in_called(int argc, char **argv, int *first)
{
    *first = on_windows() ? 1 : 3;
    if (on_windows())
        return wy_stand_in_is(wy_system_program()) ? wy_real_path(wy_system_program()) : NULL;
    return argc >= 3 && g_str_equal(argv[1], ACTION) ? wy_real_path(argv[2]) : NULL;
}

static GPtrArray *real_folders(const char *search_path)
{
    g_auto(GStrv) all = g_strsplit(search_path ? search_path : "", G_SEARCHPATH_SEPARATOR_S, -1);
    GPtrArray *folders = wy_strings_new();
    for (char **folder = all; *folder; folder++)
        if (!holds_stand_ins(*folder))
            wy_strings_add(folders, *folder);
    return folders;
}

static char *real_search_path(const char *search_path)
{
    g_autoptr(GPtrArray) folders = real_folders(search_path);
    return wy_strings_join(folders, G_SEARCHPATH_SEPARATOR_S);
}

GHashTable *wy_stand_ins_bypass(GHashTable *env)
{
    GHashTable *copy = wy_map_copy(env);
    g_hash_table_replace(copy, g_strdup("PATH"),
                         real_search_path(g_hash_table_lookup(env, "PATH")));
    return copy;
}

void wy_stand_ins_leave(void)
{
    g_autofree char *search_path = real_search_path(g_getenv("PATH"));
    g_setenv("PATH", search_path, true);

    const char *libraries = g_getenv(BUILD_LIBRARIES);
    if (libraries && *libraries)
        g_setenv(LIBRARIES, libraries, true);
    else
        g_unsetenv(LIBRARIES);
    g_unsetenv(BUILD_LIBRARIES);
}

char *wy_find_program(const char *name, const char *search_path)
{
    bool has_folder = strpbrk(name, "/" G_DIR_SEPARATOR_S);
    g_autoptr(GPtrArray) folders = has_folder ? wy_strings_of(".") : real_folders(search_path);
    WY_EACH (const char, folder, folders) {
        g_autofree char *base = g_canonicalize_filename(folder, NULL);
        g_autofree char *path = g_path_is_absolute(name) ? g_strdup(name) : wy_path(base, name);
        g_autofree char *found = g_find_program_in_path(path);
        g_autofree char *real = found ? wy_real_path(found) : NULL;
        if (real && !g_str_has_suffix(real, "ccache"))
            return g_steal_pointer(&found);
    }
    return NULL;
}

/* Making them. */

/* In a container, the running program is the loader that wy_bundle_self() brought along. */
static GPtrArray *this_program(void)
{
    const char *program = wy_system_program();
    if (!wy_matches("/ld-[^/]*$", program))
        return wy_strings_of(program);
    g_autofree char *folder = g_path_get_dirname(program);
    g_autofree char *copy = wy_path(folder, "wheelyard");
    return wy_strings_of(program, "--library-path", folder, copy);
}

/* This program starts with its own libraries, whatever the build has chosen for the compiler. */
static bool write_script(const char *path, GError **error)
{
    g_autoptr(GPtrArray) program = this_program();
    g_autofree char *words = wy_text_shell_line(program);
    g_autofree char *libraries = g_shell_quote(g_getenv(LIBRARIES) ? g_getenv(LIBRARIES) : "");
    g_autofree char *script = g_strdup_printf("#!/bin/sh\nexport " BUILD_LIBRARIES "=\"$" LIBRARIES
                                              "\" " LIBRARIES "=%s\n"
                                              "exec %s " ACTION " \"$0\" \"$@\"\n",
                                              libraries, words);
    return g_file_set_contents_full(path, script, -1, G_FILE_SET_CONTENTS_NONE, 0755, error);
}

static bool copy_dlls(const char *folder, GError **error)
{
    g_autofree char *home = g_path_get_dirname(wy_system_program());
    g_autoptr(GPtrArray) names = wy_folder_list(home);
    WY_EACH (const char, name, names) {
        g_autofree char *from = wy_path(home, name), *to = wy_path(folder, name);
        if (wy_matches("(?i)\\.dll$", name) && !wy_file_copy(from, to, error))
            return false;
    }
    return true;
}

/* Makes one for each name, and puts their folder first on PATH. */
static bool fill_folder(const char *folder, const GPtrArray *names, GHashTable *env, GError **error)
{
    g_autofree char *marker = wy_path(folder, MARKER);
    if (!wy_folder_make(folder, error) || !wy_file_write(marker, "", 0, error) ||
        (on_windows() && !copy_dlls(folder, error)))
        return false;
    WY_EACH (const char, name, names) {
        g_autofree char *file = g_strconcat(name, on_windows() ? ".exe" : "", NULL);
        g_autofree char *path = wy_path(folder, file);
        if (!(on_windows() ? wy_file_copy(wy_system_program(), path, error)
                           : write_script(path, error)))
            return false;
    }
    const char *rest = g_hash_table_lookup(env, "PATH");
    g_hash_table_replace(env, g_strdup("PATH"),
                         g_strjoin(G_SEARCHPATH_SEPARATOR_S, folder, rest, NULL));
    return true;
}

static GPtrArray *words_less_ccache(const char *line)
{
    g_autoptr(GPtrArray) all = wy_response_split(on_windows() ? WY_DRIVER_CL : WY_DRIVER_GCC, line);
    GPtrArray *words = wy_strings_new();
    WY_EACH (const char, word, all)
        if (!wy_matches("ccache(\\.exe)?$", word))
            wy_strings_add(words, word);
    return words;
}

/* The variable's compiler also answers to the usual names, unless it takes other options. */
static void find_host(WyLauncherPlan *plan, GHashTable *env, const char *variable,
                      const char *gnu_name, const char *posix_name)
{
    const char *line = g_hash_table_lookup(env, variable), *path = g_hash_table_lookup(env, "PATH");
    g_autoptr(GPtrArray) words = words_less_ccache(line ? line : "");
    g_autofree char *gnu = wy_find_program(gnu_name, path);
    if (words->len == 0)
        wy_strings_add(words, gnu ? gnu_name : posix_name);
    g_autofree char *real = wy_find_program(words->pdata[0], path);
    if (!real)
        return;

    wy_take((char **)&words->pdata[0], wy_stand_in_name(words->pdata[0]));
    wy_map_set(plan->compilers, words->pdata[0], real);
    if (wy_driver_of(real) == WY_DRIVER_GCC) {
        wy_map_set(plan->compilers, gnu_name, real);
        wy_map_set(plan->compilers, posix_name, real);
    }
    if (line || !on_windows()) /* where a silent variable means cl */
        g_hash_table_replace(env, g_strdup(variable),
                             on_windows() ? wy_strings_join(words, " ")
                                          : wy_text_shell_line(words));
}

static void find_msvc(WyLauncherPlan *plan, GHashTable *env)
{
    g_autofree char *cl = wy_find_program("cl.exe", g_hash_table_lookup(env, "PATH"));
    g_autofree char *folder = cl ? g_path_get_dirname(cl) : NULL;
    g_autofree char *link = wy_find_program("link.exe", folder);
    if (cl)
        wy_map_set(plan->compilers, "cl", cl);
    if (link)
        wy_map_set(plan->compilers, "link", link);
}

static bool link_the_rest(const char *from, const char *to, GError **error)
{
    g_autoptr(GPtrArray) names = wy_folder_list(from);
    WY_EACH (const char, name, names) {
        g_autofree char *target = wy_path(from, name), *link = wy_path(to, name);
        if (!wy_file_exists(link) && !wy_file_symlink(target, link, error))
            return false;
    }
    return true;
}

/* Builds run CUDA_HOME's nvcc by its path, so CUDA_HOME becomes a toolkit made of links. */
static bool stand_in_for_toolkit(WyLauncherPlan *plan, GHashTable *env, const char *toolkit,
                                 GError **error)
{
    g_autofree char *home = wy_path(plan->root, "cuda"), *programs = wy_path(home, "bin");
    g_autofree char *real_programs = wy_path(toolkit, "bin");
    g_autofree char *nvcc = wy_path(real_programs, "nvcc");
    g_autoptr(GPtrArray) names = wy_strings_of("nvcc");
    /* nvcc seeks its settings beside the name that it was run by, and conda-forge's is a link. */
    g_hash_table_replace(plan->compilers, g_strdup("nvcc"), wy_real_path(nvcc));
    if (!fill_folder(programs, names, env, error) || !link_the_rest(toolkit, home, error) ||
        !link_the_rest(real_programs, programs, error))
        return false;
    if (!wy_equal(g_hash_table_lookup(env, "CUDA_HOME"), toolkit))
        return true;

    wy_map_set(env, "CUDA_HOME", home);
    /* Older torches leave nvcc's path unquoted in their ninja files. PATH leads to it. */
    if (!wy_matches("^[\\w@%+=:,./-]+$", home) && !g_hash_table_contains(env, "PYTORCH_NVCC"))
        wy_map_set(env, "PYTORCH_NVCC", "nvcc");
    return true;
}

/* Windows has no links for that, but torch and CMake each take nvcc from a variable. */
static void stand_in_for_windows_nvcc(WyLauncherPlan *plan, GHashTable *env, const char *toolkit)
{
    g_hash_table_replace(plan->compilers, g_strdup("nvcc"), wy_path(toolkit, "bin", "nvcc.exe"));
    if (!g_hash_table_contains(env, "PYTORCH_NVCC"))
        wy_map_set(env, "PYTORCH_NVCC", "nvcc");
    g_hash_table_replace(env, g_strdup("CUDACXX"), wy_path(plan->root, "bin", "nvcc.exe"));
}

bool wy_stand_ins_make(WyLauncherPlan *plan, GHashTable *env, const char *toolkit, GError **error)
{
    find_host(plan, env, "CC", "gcc", "cc");
    find_host(plan, env, "CXX", "g++", "c++");
    if (on_windows())
        find_msvc(plan, env);
    if (on_windows() && toolkit)
        stand_in_for_windows_nvcc(plan, env, toolkit);

    g_autoptr(GPtrArray) names = wy_map_keys(plan->compilers);
    if (!on_windows())
        wy_strings_add(names, WY_MISS_STAND_IN);
    g_autofree char *folder = wy_path(plan->root, "bin");
    return fill_folder(folder, names, env, error) &&
           (on_windows() || !toolkit || stand_in_for_toolkit(plan, env, toolkit, error));
}
