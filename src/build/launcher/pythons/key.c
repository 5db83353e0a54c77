/* Preprocesses a file as each pass of its compiler would, and makes one key of all the passes. */
#include "../cache/cache.h"
#include "text.h"

#include "wheelyard/build/nvcc/compile.h"
#include "wheelyard/util/base/hash.h"

#include <glib/gstdio.h>
#include <string.h>

#define MAX_PREPROCESSED_BYTES (512 * WY_MIB)

/* With these, a compile reads or writes a file that the preprocessor does not tell of. */
#define UNLISTED_FILE                                                                              \
    "(^|[=,\\s])--?(f(no-)?(profile|auto-profile|branch-prob|plugin|module|pch|lto|test-coverage|" \
    "dump|stack-usage|callgraph|opt-info|sanitize-\\w*list|time-trace|save-)|coverage|specs|"      \
    "gsplit-dwarf|save-temps|keep|include-pch|Wa\\b|Xassembler|Xclang|dopt|time\\b|P$|"            \
    "m(arch|tune|cpu)=native|[CB]\\b)"
#define BINDINGS "\\b(PYBIND11_MODULE|NB_MODULE)\\s*\\("

typedef struct {
    const WyLauncherPlan *plan;
    const char *here;
    WyHash *hash;
    GHashTable *headers;  /* a set of every path that any pass has read */
    GHashTable *contents; /* from those that count to their hashes */
    bool reads_python;
} Key;

static bool is_in_place(const WyLauncherPlan *plan, const char *path, const char *name)
{
    g_autofree char *link = wy_path(plan->root, name);
    const char *place = g_hash_table_lookup(plan->places, name);
    return wy_path_is_in(path, link) || (place && wy_path_is_in(path, place));
}

/* Other packages' headers may be written for Python, so they are held to the package's rules. */
static WyOrigin origin_of(const char *given, bool is_system, const void *context)
{
    const Key *key = context;
    const WyLauncherPlan *plan = key->plan;
    g_autofree char *path = g_canonicalize_filename(given, key->here);
    if (is_in_place(plan, path, "python"))
        return WY_ORIGIN_PYTHON;
    if (is_in_place(plan, path, "torch") || is_in_place(plan, path, "cuda"))
        return strstr(path, "/include/pybind11/") ? WY_ORIGIN_PYTHON : WY_ORIGIN_LIBRARY;
    if (wy_path_is_in(path, plan->root) || is_in_place(plan, path, "site"))
        return WY_ORIGIN_OWN;
    return is_system ? WY_ORIGIN_SYSTEM : WY_ORIGIN_LIBRARY;
}

/* NULL if the file cannot be read, or if the compiler would take a precompiled one in its place. */
static const char *content_of(Key *key, const char *path)
{
    if (!g_hash_table_contains(key->contents, path)) {
        g_autofree char *precompiled = g_strconcat(path, ".gch", NULL);
        g_hash_table_insert(key->contents, g_strdup(path),
                            wy_file_exists(precompiled) ? NULL : wy_hash_file(path, NULL));
    }
    return g_hash_table_lookup(key->contents, path);
}

/* All but Python's and the system's count byte for byte, since -lineinfo sees their layout. */
static bool add_files(Key *key, const GPtrArray *files)
{
    g_autoptr(GHashTable) by_content = g_hash_table_new(g_str_hash, g_str_equal);
    WY_EACH (WySourceFile, file, files) {
        key->reads_python |= file->includes_python;
        if (*file->path == '<')
            continue;
        g_hash_table_add(key->headers, g_strdup(file->path));
        if (file->origin < WY_ORIGIN_LIBRARY)
            continue;
        const char *content = content_of(key, file->path);
        if (!content)
            return false;
        WySourceFile *twin = g_hash_table_lookup(by_content, content);
        if (twin)
            twin->has_twin = file->has_twin = true;
        else
            wy_hash_add_text(key->hash, content);
        g_hash_table_insert(by_content, (char *)content, file);
    }
    return true;
}

static bool add_pass(const char *path, void *context)
{
    Key *key = context;
    g_autofree char *text = NULL;
    gsize size;
    if (wy_file_size(path) > MAX_PREPROCESSED_BYTES ||
        !g_file_get_contents(path, &text, &size, NULL) || strlen(text) != size)
        return false;
    g_remove(path); /* before the system spends time on writing it to disk */

    g_autoptr(WyLexer) lexer = wy_lexer_new(text, origin_of, key);
    bool is_worth_it = add_files(key, wy_lexer_files(lexer)) && key->reads_python;
    g_autofree char *digest = is_worth_it ? wy_digest_without_python(lexer) : NULL;
    if (digest)
        wy_hash_add_text(key->hash, digest);
    return digest;
}

/* -dI keeps each #include, even of a header that has been read before. */
static bool add_passes(Key *key, const WyCompilerCommand *command, const char *scratch)
{
    bool is_nvcc = command->driver == WY_DRIVER_NVCC;
    g_autofree char *path = wy_path(scratch, "preprocessed");
    g_autoptr(WyCompilerCommand) plain =
        wy_compiler_command_until(command, is_nvcc ? "-c" : "-E", path);
    g_autoptr(GPtrArray) argv = wy_compiler_command_argv(plain);
    if (is_nvcc)
        return wy_nvcc_preprocess(argv, scratch, "-dI", add_pass, key);
    wy_strings_add(argv, "-dI");
    g_autoptr(WyExit) exit = wy_command_run(&(WyCommand){argv}, NULL);
    return exit && wy_exit_ok(exit) && add_pass(path, key);
}

static bool can_have_key(const WyCompilerCommand *command)
{
    if (command->sources->len != 1 || !command->output || !command->header_list ||
        (command->driver == WY_DRIVER_NVCC) != (command->language == WY_LANGUAGE_CUDA) ||
        command->language == WY_LANGUAGE_OTHER)
        return false;
    WY_EACH (const char, word, command->words)
        if (wy_matches(UNLISTED_FILE, word))
            return false;
    /* This only spares the preprocessor a file whose answer is plain. */
    g_autoptr(GString) source =
        wy_file_read(command->sources->pdata[0], MAX_PREPROCESSED_BYTES, NULL);
    return source && !wy_matches("(?m)^" BINDINGS, source->str);
}

/* Not the working folder, which under ninja has the Python's version in its name. */
static void add_command(Key *key, const WyCompilerCommand *command)
{
    g_autofree char *identity = wy_identity_of(key->plan, command->program, command->host);
    wy_hash_add_text(key->hash, "an object for any Python");
    wy_hash_add_text(key->hash, identity);
    WY_EACH (const char, word, command->phase_words)
        wy_hash_add_text(key->hash, word);
    g_autoptr(WyCompilerCommand) plain = wy_compiler_command_until(command, "-c", NULL);
    WY_EACH (const char, word, plain->words)
        wy_hash_add_text(key->hash, word);
    WY_EACH (const char, option, command->gpu_options)
        wy_hash_add_text(key->hash, option);
}

static void append_for_make(GString *rule, const char *path)
{
    for (; *path; path++) {
        if (strchr(" #$", *path))
            g_string_append_c(rule, *path == '$' ? '$' : '\\');
        g_string_append_c(rule, *path);
    }
}

/* After a hit, ccache and the build still need to know what this Python's compile would read. */
static bool write_header_list(const Key *key, const WyCompilerCommand *command)
{
    g_autoptr(GString) rule = g_string_new(NULL);
    guint target;
    if (g_ptr_array_find_with_equal_func(command->words, "-MT", g_str_equal, &target))
        g_string_append(rule, wy_list_at(command->words, target + 1));
    else
        append_for_make(rule, command->output);
    g_string_append_c(rule, ':');
    g_autoptr(GPtrArray) paths = wy_map_keys(key->headers);
    WY_EACH (const char, path, paths) {
        g_string_append(rule, " \\\n ");
        append_for_make(rule, path);
    }
    g_string_append_c(rule, '\n');
    return g_file_set_contents_full(command->header_list, rule->str, (gssize)rule->len,
                                    G_FILE_SET_CONTENTS_NONE, 0666, NULL);
}

char *wy_key_without_python(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                            const char *scratch)
{
    if (!can_have_key(command))
        return NULL;
    g_autofree char *here = wy_real_path(".");
    g_autoptr(WyHash) hash = wy_hash_new();
    g_autoptr(GHashTable) headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) contents = wy_map_new();
    Key key = {plan, here, hash, headers, contents};
    add_command(&key, command);
    return add_passes(&key, command, scratch) && write_header_list(&key, command)
               ? wy_hash_hex(hash)
               : NULL;
}
