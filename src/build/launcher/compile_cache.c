/*
 * Cells that compile the same code share the result. A command line is made the same for every
 * Python: the paths into the environment become paths to links in the root, and those are made
 * relative. ccache then runs in its depend mode, where a hit needs that line and the content of
 * every file that any pass of the compiler read. Its usual mode would judge by one pass of nvcc,
 * and miss a change to the others. When ccache misses, it runs the compiler through cache/miss.c.
 */
#include "cache/cache.h"

#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>
#include <sys/stat.h>

#define HEADER_NAME "^\\.*[^.]*$|\\.(h|hh|hpp|hxx|cuh|inl|inc|ipp|tpp|def)$"
#define PATH_WORD "(?s)^(-I|-isystem=?|-iquote|-idirafter|-include|--include-path=|)(/.*)$"
#define STATISTICS "statistics"

/* From the most specific, since torch is in site. */
static const char *const place_names[] = {"torch", "site", "python", "include"};

static const char *const settings[][2] = {
    {"CCACHE_DIRECT", "1"},
    {"CCACHE_DEPEND", "1"},
    {"CCACHE_PREFIX", WY_MISS_STAND_IN},
    {"CCACHE_NOHASHDIR", "1"},
    {"CCACHE_NOINODECACHE", "1"},
    /*
     * Every file is fresh here, and uv's links change the times of torch's. Contents still count.
     */
    {"CCACHE_SLOPPINESS", "include_file_ctime,include_file_mtime"},
};

static void add_header_names(WyHash *hash, const char *top, const char *below)
{
    g_autofree char *folder = wy_path(top, below);
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *relative = wy_path(below, name), *path = wy_path(folder, name);
        if (S_ISDIR(wy_tree_lstat(path).st_mode))
            add_header_names(hash, top, relative);
        else if (wy_matches(HEADER_NAME, name))
            wy_hash_add_text(hash, relative);
    }
}

/* ccache checks the headers that were read, not whether a new one would now be found first. */
static void list_headers(WyLauncherPlan *plan)
{
    if (!plan->ccache)
        return;
    g_autoptr(WyHash) hash = wy_hash_new();
    add_header_names(hash, plan->root, "source");
    add_header_names(hash, plan->root, "torch/include");
    wy_take(&plan->headers, wy_hash_hex(hash));
}

/* The root. */

static bool copy_tree(const char *from, const char *to, GError **error)
{
    if (!wy_file_is_folder(from))
        return !wy_file_exists(from) || wy_file_copy(from, to, error);
    g_autoptr(GPtrArray) names = wy_folder_list(from);
    bool copied = wy_folder_make(to, error);
    WY_EACH (const char, name, names) {
        g_autofree char *inner_from = wy_path(from, name), *inner_to = wy_path(to, name);
        copied = copied && copy_tree(inner_from, inner_to, error);
    }
    return copied;
}

static bool name_place(const WyLauncherPlan *plan, const char *name, GError **error)
{
    const char *place = g_hash_table_lookup(plan->places, name);
    g_autofree char *path = wy_path(plan->root, name);
    wy_tree_remove(path);
    /* A compiler may note a header by its real path, which would lead to another Python's. */
    if (g_str_equal(name, "python") && wy_file_is_folder(place))
        return copy_tree(place, path, error);
    g_autofree char *target =
        wy_path_is_in(place, plan->root) ? wy_path_from(plan->root, place) : g_strdup(place);
    return wy_file_symlink(target, path, error);
}

bool wy_compile_cache_lay_out(WyLauncherPlan *plan, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(place_names); i++)
        if (!name_place(plan, place_names[i], error))
            return false;
    list_headers(plan);
    return true;
}

/* One compile. */

static char *normal_path(const WyLauncherPlan *plan, const char *here, const char *given)
{
    g_autofree char *path = g_strdup(given);
    for (size_t i = 0; i < G_N_ELEMENTS(place_names); i++) {
        const char *place = g_hash_table_lookup(plan->places, place_names[i]);
        if (wy_path_is_in(given, place)) {
            wy_setf(&path, "%s/%s%s", plan->root, place_names[i], given + strlen(place));
            break;
        }
    }
    if (!wy_path_is_in(path, plan->root) || !wy_path_is_in(here, plan->root))
        return g_steal_pointer(&path);

    /* Only as far as the first "..", which may follow a link. */
    g_autoptr(GPtrArray) parts = wy_captures("(?s)^(.*?)(/\\.\\.(?:/.*)?|)$", path);
    g_autofree char *relative = wy_path_from(here, parts->pdata[1]);
    return g_strconcat(relative, parts->pdata[2], NULL);
}

void wy_compile_cache_normalize(const WyLauncherPlan *plan, WyCompilerCommand *command)
{
    GPtrArray *words = command->words;
    g_autofree char *here = wy_real_path(".");
    for (guint i = 0; i < words->len && g_hash_table_size(plan->places); i++) {
        g_autoptr(GPtrArray) parts = wy_captures(PATH_WORD, words->pdata[i]);
        if (!parts || (i > 0 && wy_matches("^-M[TQ]$", words->pdata[i - 1])))
            continue;
        g_autofree char *path = normal_path(plan, here, parts->pdata[2]);
        wy_setf((char **)&words->pdata[i], "%s%s", (char *)parts->pdata[1], path);
    }
}

void wy_compile_cache_wrap(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                           GPtrArray *argv, const char *scratch)
{
    g_autofree char *stand_ins = wy_path(plan->root, "bin");
    if (!plan->cache || command->phase != WY_PHASE_OBJECT ||
        (command->host && !g_file_test(command->host, G_FILE_TEST_IS_REGULAR)))
        return;
    if (!plan->ccache) {
        g_ptr_array_insert(argv, 0, wy_path(stand_ins, WY_MISS_STAND_IN));
        return;
    }

    g_autofree char *statistics = wy_path(scratch, STATISTICS);
    g_autofree char *identity = wy_identity_of(plan, command->program, command->host);
    g_autofree char *check = g_strconcat("string:", identity, plan->headers, NULL);
    g_autofree char *cache = wy_path(plan->cache, "ccache");
    g_unsetenv("CCACHE_DISABLE");
    g_setenv("CCACHE_DIR", cache, false);
    g_setenv("CCACHE_MAXSIZE", "20G", false);
    g_setenv("CCACHE_STATSLOG", statistics, true);
    g_setenv("CCACHE_COMPILERCHECK", check, true);
    g_setenv("CCACHE_BASEDIR", plan->cache, true); /* another worker's toolkits are elsewhere */
    g_setenv("CCACHE_PATH", stand_ins, true);      /* a prefix may hold no space */
    g_setenv(WY_MISS_NOTES, scratch, true);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_setenv(settings[i][0], settings[i][1], true);
    g_ptr_array_insert(argv, 0, g_strdup(plan->ccache));

    /* nvcc leaves a space in its rule's target bare, and ccache then keeps nothing. */
    if (command->driver == WY_DRIVER_NVCC && command->output && strchr(command->output, ' ') &&
        !wy_strings_has(argv, "-MT")) {
        wy_strings_add(argv, "-MT");
        g_ptr_array_add(argv, wy_replace(command->output, " ", "\\ "));
    }
}

bool wy_compile_cache_was_hit(const char *scratch)
{
    g_autofree char *path = wy_path(scratch, STATISTICS);
    g_autoptr(GString) statistics = wy_file_read(path, WY_MAX_METADATA_BYTES, NULL);
    return statistics && strstr(statistics->str, "\ndirect_cache_hit");
}
