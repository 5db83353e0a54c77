/* What decides a compile's result, beyond its command line and the files that it reads. */
#include "cache.h"

#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <inttypes.h>
#include <string.h>

#define SETTLED_S 3 /* longer than a tick of any file system's clock */

/* Raise it when the launcher changes what a command compiles to. */
#define CACHE_FORMAT "3"

/* These change what a compiler makes, and ccache does not know them all. */
#define COMPILER_VARIABLES                                                                         \
    "^(NVCC_\\w+|(CUDAFE|PTXAS|OCG|NVVM)_FLAGS|(SYSTEM_)?INCLUDES|COMPILER_PATH|GCC_EXEC_PREFIX|"  \
    "CPATH|C(PLUS)?_INCLUDE_PATH|SOURCE_DATE_EPOCH)$"

static char *says(GHashTable *env, GPtrArray *words)
{
    g_autoptr(GPtrArray) argv = words;
    g_autoptr(WyExit) exit =
        wy_command_run(&(WyCommand){argv, env, .timeout_s = WY_ASK_TIMEOUT_S}, NULL);
    return g_strstrip(g_strdup(exit ? exit->log->str : ""));
}

/* Any write moves a file's change time, unless it falls in the same tick of the clock. */
static char *note_for(const char *path)
{
    g_autofree char *real = wy_real_path(path);
    uv_stat_t file = wy_tree_lstat(real);
    if (file.st_size < WY_MIB ||
        file.st_ctim.tv_sec > g_get_real_time() / G_USEC_PER_SEC - SETTLED_S)
        return NULL;
    g_autofree char *state = g_strdup_printf(
        "%s %" PRIu64 " %" PRIu64 " %ld.%ld %ld.%ld", real, file.st_ino, file.st_size,
        file.st_mtim.tv_sec, file.st_mtim.tv_nsec, file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
    g_autofree char *name = wy_hash_bytes(state, strlen(state));
    g_autofree char *folder = wy_system_cache_path("digests");
    return wy_folder_make(folder, NULL) ? wy_path(folder, name) : NULL;
}

/* The compilers' programs come to hundreds of megabytes, which only the first build reads. */
static char *digest_of(const char *path)
{
    g_autofree char *note = note_for(path);
    g_autoptr(GString) known = note ? wy_file_read(note, WY_KIB, NULL) : NULL;
    if (known && wy_hash_is_valid(known->str))
        return g_strdup(known->str);
    char *digest = wy_hash_file(path, NULL);
    if (digest && note)
        wy_file_write(note, digest, -1, NULL);
    return digest;
}

static void add_file(WyHash *hash, const char *path)
{
    g_autofree char *content = path ? digest_of(path) : NULL;
    wy_hash_add_text(hash, content ? content : "");
}

static WyHash *hash_of_driver(const char *program, GHashTable *env)
{
    g_autofree char *version = says(env, wy_strings_of(program, "--version"));
    WyHash *hash = wy_hash_new();
    wy_hash_add_text(hash, version);
    add_file(hash, program);
    return hash;
}

/* A fetched GCC's specs name its own folder, which differs by worker, but only for the linker. */
static void add_specs(WyHash *hash, const char *path)
{
    g_autoptr(GString) specs =
        g_path_is_absolute(path) ? wy_file_read(path, WY_MAX_METADATA_BYTES, NULL) : NULL;
    g_autofree char *text = wy_substitute(" -L(\\\\.|[^\\s\\\\;}])+", specs ? specs->str : "", "");
    wy_hash_add_text(hash, text);
}

/* The driver is small and seldom changes; the programs that it runs do the work. */
static char *host_identity(const char *compiler, GHashTable *env)
{
    static const char *const helpers[] = {"cc1", "cc1plus", "as"};
    g_autoptr(WyHash) hash = hash_of_driver(compiler, env);
    for (size_t i = 0; i < G_N_ELEMENTS(helpers); i++) {
        g_autofree char *option = g_strconcat("-print-prog-name=", helpers[i], NULL);
        g_autofree char *name = says(env, wy_strings_of(compiler, option));
        g_autofree char *helper = wy_find_program(name, g_hash_table_lookup(env, "PATH"));
        add_file(hash, helper);
    }
    g_autofree char *specs = says(env, wy_strings_of(compiler, "-print-file-name=specs"));
    add_specs(hash, specs);
    return wy_hash_hex(hash);
}

static char *nvcc_identity(const char *nvcc, const char *host, GHashTable *env)
{
    static const char *const helpers[] = {"cicc", "cudafe++", "ptxas", "fatbinary", "nvlink"};
    g_autofree char *steps =
        says(env, wy_strings_of(nvcc, "-ccbin", host, "--dryrun", "-c", "-x", "cu", "/dev/null"));
    g_autofree char *search_path = wy_capture("(?m)^#\\$ PATH=(.*)$", steps);
    g_autofree char *cicc_folder = wy_capture("(?m)^#\\$ CICC_PATH=(.*)$", steps);
    g_autofree char *libraries = wy_capture("(?m)^#\\$ NVVMIR_LIBRARY_DIR=(.*)$", steps);
    if (cicc_folder)
        wy_take(&search_path, g_strjoin(":", cicc_folder, search_path, NULL));

    g_autoptr(WyHash) hash = hash_of_driver(nvcc, env);
    for (size_t i = 0; i < G_N_ELEMENTS(helpers); i++) {
        g_autofree char *helper = wy_find_program(helpers[i], search_path);
        add_file(hash, helper);
    }
    g_autoptr(GPtrArray) names = libraries ? wy_folder_list(libraries) : wy_strings_new();
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(libraries, name);
        if (g_str_has_suffix(name, ".bc"))
            add_file(hash, path);
    }
    g_autofree char *profile = g_strconcat(nvcc, ".profile", NULL);
    add_file(hash, profile);
    return wy_hash_hex(hash);
}

void wy_identity_note(WyLauncherPlan *plan, GHashTable *env)
{
    const char *host = g_hash_table_lookup(plan->compilers, "c++");
    g_autoptr(GPtrArray) names = wy_map_keys(plan->compilers);
    WY_EACH (const char, name, names) {
        const char *real = g_hash_table_lookup(plan->compilers, name);
        if (plan->ccache && !g_hash_table_contains(plan->identities, real))
            g_hash_table_insert(plan->identities, g_strdup(real),
                                wy_driver_of(real) == WY_DRIVER_NVCC
                                    ? nvcc_identity(real, host ? host : "c++", env)
                                    : host_identity(real, env));
    }
}

GHashTable *wy_identity_variables(void)
{
    GHashTable *variables = wy_map_new();
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (wy_matches(COMPILER_VARIABLES, *name))
            wy_environment_pass(variables, *name);
    return variables;
}

static void add_identity(WyHash *hash, const WyLauncherPlan *plan, const char *program)
{
    const char *known = g_hash_table_lookup(plan->identities, program);
    g_autoptr(GHashTable) env = known ? NULL : wy_environment_current();
    g_autofree char *identity = known ? g_strdup(known) : host_identity(program, env);
    wy_hash_add_text(hash, identity);
}

char *wy_identity_of(const WyLauncherPlan *plan, const char *program, const char *host)
{
    g_autoptr(WyHash) hash = wy_hash_new();
    wy_hash_add_text(hash, CACHE_FORMAT);
    wy_hash_add(hash, &plan->sharing.generation, sizeof plan->sharing.generation);
    add_identity(hash, plan, program);
    if (host)
        add_identity(hash, plan, host);
    g_autoptr(GHashTable) variables = wy_identity_variables();
    g_autoptr(GPtrArray) names = wy_map_keys(variables);
    WY_EACH (const char, name, names) {
        wy_hash_add_text(hash, name);
        wy_hash_add_text(hash, g_hash_table_lookup(variables, name));
    }
    return wy_hash_hex(hash);
}
