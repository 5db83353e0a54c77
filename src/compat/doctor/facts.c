#include "facts.h"

#include "inference.h"
#include "wheelyard/compat/paste/paste.h"
#include "wheelyard/compat/sources/table.h"
#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/data.h"
#include "wheelyard/compat/stack/libraries.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define VERSION_OF "version:"

/* What the facts of all errors in a paste share, so that the text is searched once for each. */
typedef struct {
    const WyDiagnosis *diagnosis;
    GHashTable *found;             /* by pattern; NULL if it has no hit */
    GHashTable *packages, *wheels; /* NULL until they are needed */
} Paste;

struct WyFacts {
    Paste *paste;
    GHashTable *values;   /* NULL for what is unknown, or is being worked out */
    GHashTable *commands; /* the names of those that are already fit for a shell */
};

static void paste_clear(void *pointer)
{
    Paste *paste = pointer;
    g_hash_table_unref(paste->found);
    g_clear_pointer(&paste->packages, g_hash_table_unref);
    g_clear_pointer(&paste->wheels, g_hash_table_unref);
}

static void give(WyFacts *facts, GHashTable *given)
{
    g_autoptr(GPtrArray) names = wy_map_keys(given);
    WY_EACH (const char, name, names)
        wy_map_set(facts->values, name, g_hash_table_lookup(given, name));
}

static WyFacts *facts_new(Paste *paste)
{
    WyFacts facts = {paste, wy_map_new(), g_hash_table_new(g_str_hash, g_str_equal)};
    give(&facts, paste->diagnosis->facts);
    return g_memdup2(&facts, sizeof facts);
}

WyFacts *wy_facts_new(const WyDiagnosis *diagnosis)
{
    Paste paste = {diagnosis, wy_map_new()};
    return facts_new(g_rc_box_dup(sizeof paste, &paste));
}

WyFacts *wy_facts_with(const WyFacts *paste, GHashTable *given)
{
    WyFacts *facts = facts_new(g_rc_box_acquire(paste->paste));
    give(facts, given);
    return facts;
}

void wy_facts_free(WyFacts *facts)
{
    g_rc_box_release_full(facts->paste, paste_clear);
    g_hash_table_unref(facts->values);
    g_hash_table_unref(facts->commands);
    g_free(facts);
}

static const char *text_of(const WyFacts *facts)
{
    const char *text = facts->paste->diagnosis->text;
    return text ? text : "";
}

/* The built-in facts. Each group sets all that it knows of its own, since they come together. */

static void put(WyFacts *facts, const char *name, char *value)
{
    if (value && !g_hash_table_lookup(facts->values, name))
        g_hash_table_insert(facts->values, g_strdup(name), value);
    else
        g_free(value);
}

static char *yes_if(bool condition)
{
    return condition ? g_strdup("yes") : NULL;
}

static const char *pypi_cuda(const char *torch, const WyStack *stack)
{
    const char *platform = wy_stack_platform(stack);
    return torch ? wy_torch_pypi_cuda(torch, platform ? platform : "linux") : NULL;
}

static void read_stack(WyFacts *facts, const WyStack *stack)
{
    g_autoptr(json_t) report = wy_stack_report(stack);
    const char *name;
    json_t *value;
    json_object_foreach (report, name, value)
        put(facts, name, g_strdup(json_string_value(value)));

    const WyGpu *gpu = wy_list_at(stack->gpus, 0);
    put(facts, "gpu_capability", g_strdup(gpu ? gpu->capability : NULL));
    put(facts, "torch_release", stack->torch ? wy_parse_torch(stack->torch, NULL) : NULL);
    put(facts, "prerelease", yes_if(wy_stack_is_prerelease(stack)));
    put(facts, "official", yes_if(stack->torch && wy_stack_is_official(stack)));
    put(facts, "probed", yes_if(stack->probed));
    put(facts, "given_interpreter", g_strdup(facts->paste->diagnosis->interpreter));
    put(facts, "pypi_cuda", g_strdup(pypi_cuda(wy_facts_get(facts, "torch_release"), stack)));
    put(facts, "torch_index", stack->cuda ? wy_torch_index_url(stack->cuda) : NULL);
}

static void read_shipped(WyFacts *facts, const WyStack *stack)
{
    put(facts, "shipped_cudas", wy_torch_cuda_majors(stack));
}

static void read_symbol(WyFacts *facts, const WyStack *stack)
{
    const char *lines = wy_facts_get(facts, "symbol_lines");
    if (!lines)
        return;
    char *symbol = wy_history_join_symbol(lines);
    bool of_torch = wy_symbol_is_torch(symbol) || wy_atlas_exports(symbol, NULL);
    const char *since = wy_cuda_call_since(symbol);
    put(facts, "symbol_name", wy_symbol_demangle(symbol));
    put(facts, "symbol_owner",
        g_strdup(wy_symbol_is_driver(symbol) ? "driver"
                 : of_torch                  ? "torch"
                                             : "other"));
    put(facts, "symbol_cuda", g_strdup(since));
    put(facts, "symbol", symbol);
}

static void read_library(WyFacts *facts, const WyStack *stack)
{
    static const char *const kinds[] = {
        [WY_LIBRARY_OTHER] = "other",           [WY_LIBRARY_RUNTIME] = "runtime",
        [WY_LIBRARY_DESKTOP] = "desktop",       [WY_LIBRARY_PYTHON] = "python",
        [WY_LIBRARY_DRIVER] = "driver",         [WY_LIBRARY_TORCH] = "torch",
        [WY_LIBRARY_TORCH_CUDA] = "torch-cuda", [WY_LIBRARY_TORCH_ROCM] = "torch-rocm",
        [WY_LIBRARY_NVIDIA] = "nvidia",
    };
    const char *name = wy_facts_get(facts, "library");
    if (!name)
        return;
    const WyCudaLibrary *library = wy_cuda_library(name);
    put(facts, "library_kind", g_strdup(kinds[wy_library_kind(name)]));
    put(facts, "library_cuda", wy_cuda_library_major(name));
    put(facts, "library_package", g_strdup(library ? library->package : NULL));
}

static void read_project(WyFacts *facts, const WyStack *stack)
{
    const char *package = wy_facts_get(facts, "package");
    put(facts, "project", package ? wy_project_parse(package, NULL) : NULL);
}

static void read_published(WyFacts *facts, const WyStack *stack)
{
    const char *name = wy_facts_get(facts, "project");
    const WyPublicProject *project =
        name ? wy_source_table_project(wy_data_table(&wy_sources_table), name) : NULL;
    if (!project)
        return;
    put(facts, "published", g_strdup(project->name));
    put(facts, "source_url", g_strdup(project->source));
    put(facts, "source_subdir", g_strdup(project->subdir));

    const WyGpuSupport *gpus = project->gpus;
    const char *capability = gpus ? wy_facts_get(facts, "capability") : NULL;
    if (capability && !wy_specifier_admits(gpus->capability, capability))
        put(facts, "gpu_unsupported",
            g_strdup_printf("it needs compute capability %s%s%s", gpus->capability,
                            gpus->instead ? ", and " : "", gpus->instead ? gpus->instead : ""));
}

static char *version_of(WyFacts *facts, const char *project)
{
    Paste *paste = facts->paste;
    const WyStack *stack = &paste->diagnosis->stack;
    WY_EACH (const WyPackage, package, stack->packages) {
        g_autofree char *name = wy_project_normalise(package->name);
        if (wy_equal(name, project))
            return g_strdup(package->version);
    }
    if (stack->probed)
        return NULL;
    if (!paste->packages)
        paste->packages = wy_paste_packages(text_of(facts));
    return g_strdup(g_hash_table_lookup(paste->packages, project));
}

static void read_versions(WyFacts *facts, const WyStack *stack)
{
    const char *project = wy_facts_get(facts, "project");
    if (!project)
        return;
    if (!facts->paste->wheels)
        facts->paste->wheels = wy_paste_wheels(text_of(facts));
    const char *wheel = g_hash_table_lookup(facts->paste->wheels, project);
    put(facts, "installed_version", version_of(facts, project));
    put(facts, "wheel_version", wheel && *wheel ? g_strdup(wheel) : NULL);
}

static void read_driver(WyFacts *facts, const WyStack *stack)
{
    const char *cuda = wy_facts_get(facts, "driver_for_cuda");
    if (cuda)
        put(facts, "new_driver",
            g_strdup(wy_cuda_driver_for_toolkit(cuda, wy_equal(stack->os, "windows"))));
}

static void read_new_torch(WyFacts *facts, const WyStack *stack)
{
    const char *torch = wy_facts_get(facts, "wants_torch"),
               *cuda = wy_facts_get(facts, "suitable_cuda");
    g_autoptr(WyBuildConfig) config =
        torch && cuda ? wy_torch_choose(stack, torch, cuda, wy_facts_get(facts, "usual_cuda"))
                      : NULL;
    if (!config)
        return;
    put(facts, "new_torch", g_strdup(config->torch));
    put(facts, "new_cuda", g_strdup(config->cuda));
    put(facts, "new_on_pypi", yes_if(wy_torch_is_on_pypi(config)));
    put(facts, "new_index", wy_torch_index_url(config->cuda));
}

static const struct {
    const char *names; /* a pattern */
    void (*read)(WyFacts *facts, const WyStack *stack);
} built_in[] = {
    {"^(os|arch|python|torch(_release|_index)?|cuda|accelerator|glibc|driver(_cuda)?|toolkit"
     "|gpu(_capability)?|prerelease|official|probed|given_interpreter|pypi_cuda)$",
     read_stack},
    {"^shipped_cudas$", read_shipped},
    {"^symbol(_name|_owner|_cuda)?$", read_symbol},
    {"^library_(kind|cuda|package)$", read_library},
    {"^project$", read_project},
    {"^(published|source_url|source_subdir|gpu_unsupported)$", read_published},
    {"^(installed|wheel)_version$", read_versions},
    {"^new_driver$", read_driver},
    {"^new_(torch|cuda|index|on_pypi)$", read_new_torch},
};

/* The facts of the data. */

static char *search(const char *text, const char *pattern, bool last)
{
    g_autofree char *found = last ? wy_paste_last(text, pattern) : wy_paste_first(text, pattern);
    if (!found && wy_paste_has(text, pattern))
        return g_strdup("");
    return found ? g_utf8_make_valid(found, -1) : NULL;
}

/* The first group of the pattern in a fact: "" if it has none, and NULL if it does not match. */
static char *search_in(WyFacts *facts, const char *name, const char *pattern, bool last)
{
    if (!wy_equal(name, "text")) {
        const char *value = wy_facts_get(facts, name);
        return value ? search(value, pattern, last) : NULL;
    }
    GHashTable *found = facts->paste->found;
    g_autofree char *key = g_strconcat(last ? "last " : "first ", pattern, NULL);
    if (!g_hash_table_contains(found, key))
        g_hash_table_insert(found, g_strdup(key), search(text_of(facts), pattern, last));
    return g_strdup(g_hash_table_lookup(found, key));
}

static char *value_of(WyFacts *facts, const WyFactRow *row)
{
    if (!wy_facts_meet(facts, &row->conditions))
        return NULL;
    if (row->command)
        return wy_facts_fill_command(facts, row->command);
    if (row->value)
        return wy_facts_fill(facts, row->value);
    if (row->pattern)
        return search_in(facts, row->in ? row->in : "text", row->pattern, row->last);
    const char *key = row->in ? wy_facts_get(facts, row->in) : NULL;
    return key ? g_strdup(g_hash_table_lookup(row->table, key)) : NULL;
}

static void work_out(WyFacts *facts, const char *name)
{
    if (g_str_has_prefix(name, VERSION_OF))
        put(facts, name, version_of(facts, name + strlen(VERSION_OF)));
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        if (wy_matches(built_in[i].names, name))
            built_in[i].read(facts, &facts->paste->diagnosis->stack);

    WY_EACH (const WyFactRow, row, wy_doctor_facts()) {
        if (!g_str_equal(row->name, name) || g_hash_table_lookup(facts->values, name))
            continue;
        char *value = value_of(facts, row);
        if (value && row->command)
            g_hash_table_add(facts->commands, row->name);
        put(facts, name, value);
    }
}

const char *wy_facts_get(WyFacts *facts, const char *name)
{
    if (!g_hash_table_contains(facts->values, name)) {
        /* A fact that is defined by itself finds this, and is unknown. */
        g_hash_table_insert(facts->values, g_strdup(name), NULL);
        work_out(facts, name);
    }
    return g_hash_table_lookup(facts->values, name);
}

/* Conditions. */

static bool passes(WyFacts *facts, const char *name, const char *test)
{
    if (wy_equal(test, "known"))
        return wy_facts_get(facts, name) != NULL;
    if (!wy_test_is_specifier(test)) {
        g_autofree char *found = search_in(facts, name, test, false);
        return found != NULL;
    }
    /* A fact may hold several versions, of which each must pass. */
    const char *value = wy_facts_get(facts, name);
    g_autofree char *specifier = value ? wy_facts_fill(facts, test) : NULL;
    if (!specifier || !wy_specifier_is_valid(specifier))
        return false;
    g_autoptr(GPtrArray) versions = wy_strings_split(value, " ");
    WY_EACH (const char, version, versions) {
        g_autofree char *release = wy_capture("^(\\d+(?:\\.\\d+)*)", version);
        if (!release || !wy_specifier_admits(specifier, release))
            return false;
    }
    return versions->len > 0;
}

static bool all_give(WyFacts *facts, GHashTable *tests, bool result)
{
    g_autoptr(GPtrArray) names = wy_map_keys(tests);
    WY_EACH (const char, name, names)
        if (passes(facts, name, g_hash_table_lookup(tests, name)) != result)
            return false;
    return true;
}

bool wy_facts_meet(WyFacts *facts, const WyConditions *conditions)
{
    return all_give(facts, conditions->when, true) && all_give(facts, conditions->unless, false);
}

/* Sentences and commands. */

/*
 * Double quotes mean the same to sh, cmd and PowerShell, as long as nothing in them expands. No
 * value may pass for an option, or be quoted where the command has opened quotes of its own.
 */
static char *shell_word(const char *value, bool in_quotes, bool windows)
{
    if (wy_matches(windows ? "^-|[\"$`!%\\x01-\\x1f\\x7f]|\\\\$" : "^-|[\"$`!\\\\\\x01-\\x1f\\x7f]",
                   value))
        return NULL;
    if (in_quotes || wy_matches("^[\\w@+=:./\\\\-]*$", value))
        return g_strdup(value);
    return g_strdup_printf("\"%s\"", value);
}

static bool ends_in_quotes(const char *text)
{
    bool open = false;
    for (const char *at = text; *at; at++)
        open ^= *at == '"';
    return open;
}

static char *fill(WyFacts *facts, const char *text, bool for_shell)
{
    bool windows = wy_equal(facts->paste->diagnosis->stack.os, "windows");
    g_autoptr(GString) filled = g_string_new(NULL);
    for (const char *at = text; *at;) {
        g_autofree char *name = *at == '{' ? wy_capture("^\\{([a-z][\\w:-]*)\\}", at) : NULL;
        if (!name) {
            g_string_append_c(filled, *at++);
            continue;
        }
        const char *value = wy_facts_get(facts, name);
        g_autofree char *word = value && for_shell && !g_hash_table_contains(facts->commands, name)
                                    ? shell_word(value, ends_in_quotes(filled->str), windows)
                                    : g_strdup(value);
        if (!word)
            return NULL;
        if (!*word && g_str_has_suffix(filled->str, " "))
            g_string_truncate(filled, filled->len - 1);
        g_string_append(filled, word);
        at += strlen(name) + 2;
    }
    return g_strdup(filled->str);
}

char *wy_facts_fill(WyFacts *facts, const char *sentence)
{
    return fill(facts, sentence, false);
}

char *wy_facts_fill_command(WyFacts *facts, const char *command)
{
    return fill(facts, command, true);
}
