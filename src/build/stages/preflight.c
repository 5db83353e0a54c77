/*
 * The preflight runs the build in a copy of the source, with compilers that only record, and then
 * parses two of its files. A build that uses what it has compiled cannot finish like that, so only
 * a failure that the real build would share counts as one.
 */
#include "build_steps.h"

#include "wheelyard/build/results/store.h"
#include "wheelyard/compat/wheel/manifest.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>
#include <string.h>

#define LONG_BUILD_FILES 8 /* with fewer, checking two costs a good part of the build itself */
#define MAX_LISTED_FILES 10000

/* The report. */

/* The command, less the compiler and all that names this file and its outputs. */
static GPtrArray *flags_of(const WyStageContext *context, const WyCompile *compile)
{
    g_autofree char *name = g_path_get_basename(compile->source);
    g_autofree char *root = g_strconcat(context->attempt->folder, G_DIR_SEPARATOR_S, NULL);
    GPtrArray *flags = wy_strings_new();
    for (guint i = 1; i < compile->argv->len; i++) {
        const char *word = compile->argv->pdata[i];
        if (wy_matches("^(-o|-M[FTQ]|--output-file|--dependency-output|-ccbin)$", word))
            i++;
        else if (!g_str_has_suffix(word, name) &&
                 !wy_matches("^([-/]c$|-MM?D$|/Fo|--generate-\\S*dependencies)", word))
            g_ptr_array_add(flags, wy_replace(word, root, ""));
    }
    return flags;
}

static void add_to_groups(GPtrArray *groups, GHashTable *by_flags, const WyStageContext *context,
                          const WyCompile *compile)
{
    g_autoptr(GPtrArray) flags = flags_of(context, compile);
    g_autofree char *key = wy_strings_join(flags, "\n");
    WyFileGroup *group = g_hash_table_lookup(by_flags, key);
    if (!group) {
        group = wy_file_group_new();
        group->cuda = compile->is_cuda;
        wy_strings_extend(group->gpu_archs, compile->gpu_archs);
        wy_strings_extend(group->flags, flags);
        g_ptr_array_add(groups, group);
        g_hash_table_insert(by_flags, g_steal_pointer(&key), group);
    }
    wy_strings_add(group->files, compile->source);
}

static void report(WyPreflight *preflight, const WyStageContext *context, const GPtrArray *compiles)
{
    g_autoptr(GHashTable) by_flags = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < MIN(compiles->len, MAX_LISTED_FILES); i++)
        add_to_groups(preflight->groups, by_flags, context, compiles->pdata[i]);
    WY_EACH (const WyFileGroup, group, preflight->groups) {
        g_autofree char *text = wy_file_group_describe(group);
        fputs(text, stderr);
    }
}

/* The checks. */

static int by_source(const void *a, const void *b)
{
    return strcmp(((const WyCompile *)a)->source, ((const WyCompile *)b)->source);
}

/* The first of its kind that includes torch itself, since most faults show in torch's headers. */
static const WyCompile *choose(const WyStageContext *context, const GPtrArray *compiles, bool cuda)
{
    g_autofree char *tree = wy_stage_path(context, "source");
    const WyCompile *first = NULL;
    WY_EACH (const WyCompile, compile, compiles) {
        g_autofree char *text =
            compile->is_cuda == cuda ? wy_build_text(tree, compile->source) : NULL;
        /* What the build made in a temporary folder is gone by now. */
        if (!text || !*text || !wy_file_is_folder(compile->folder))
            continue;
        if (wy_matches("#\\s*include\\s*[<\"](torch|ATen|c10)/", text))
            return compile;
        first = first ? first : compile;
    }
    return first;
}

static void withdraw_failure(WyStageContext *context, const char *why)
{
    WyResult *result = context->result;
    g_autofree char *doubt =
        g_strdup_printf("%s, so this may not hold for the real build: %s", why, result->reason);
    wy_attempt_say("%s", doubt);
    if (context->spec->recipe.build.preflight == WY_PREFLIGHT_ONLY)
        wy_strings_add(result->warnings, doubt);
    result->fault = WY_FAULT_NONE;
    wy_set(&result->reason, NULL);
}

/* A program made of empty objects does nothing, and the real one may write a header. */
static bool builds_a_program(const WyStageContext *context, const GPtrArray *compiles)
{
    g_autofree char *tree = wy_stage_path(context, "source");
    WY_EACH (const WyCompile, compile, compiles) {
        g_autofree char *text = wy_build_text(tree, compile->source);
        if (wy_matches("(?m)^int\\s+main\\s*\\(", text))
            return true;
    }
    return false;
}

static bool check_syntax(WyStageContext *context, WyPreflight *preflight, const GPtrArray *compiles,
                         bool cuda, GError **error)
{
    const WyCompile *compile = choose(context, compiles, cuda);
    if (!compile)
        return true;
    wy_attempt_say("checking the syntax of %s", compile->source);
    g_autofree char *what = g_strconcat("the preflight of ", compile->source, NULL);
    const WyStep step = {what, WY_FAULT_PACKAGE, compile->folder,
                         wy_recipe_build_timeout(&context->spec->recipe)};
    if (wy_launcher_check_syntax(context, &step, compile, error)) {
        wy_strings_add(preflight->checked, compile->source);
        return true;
    }

    const char *reason = context->result->reason;
    if (!reason)
        return false;
    bool came_too_early =
        !preflight->complete && wy_matches("(?i)no such file|cannot open", reason);
    if (!came_too_early && !builds_a_program(context, compiles))
        return false;
    withdraw_failure(context, "the build may generate headers that the preflight lacks");
    return true;
}

/* A wheel may also get its GPU code ready made, or from a compiler that has no stand-in. */
static bool check_kernels(WyStageContext *context, const GPtrArray *compiles, const char *wheel)
{
    const WyJobSpec *spec = context->spec;
    if (!wheel || !wy_build_config_has_cuda(&spec->target) ||
        spec->recipe.audit.gpu_code == WY_GPU_CODE_JIT)
        return true;
    WY_EACH (const WyCompile, compile, compiles)
        if (compile->is_cuda)
            return true;
    g_autoptr(WyManifest) manifest = wy_manifest_read(wheel, NULL, NULL);
    if (manifest && !wy_gpu_code_is_empty(&manifest->needs.gpu_code))
        return true;
    g_autofree char *why = wy_build_why_no_kernel(context);
    return wy_result_fail(context->result, WY_FAULT_PACKAGE, "the build compiles no CUDA file: %s",
                          why);
}

/* The run. */

/* Returns the wheel of empty objects; or NULL, if the build stopped. */
static char *record(WyStageContext *context, GPtrArray *asked, const char *scratch, GError **error)
{
    /*
     * scikit-build-core would delete its build folder, and with it the headers that it generated.
     */
    bool is_named = g_hash_table_contains(context->env, "SKBUILD_BUILD_DIR");
    g_autofree char *kept = wy_path(scratch, "cmake");
    g_autofree char *folder = wy_path(scratch, "dist");
    if (!is_named)
        wy_map_set(context->env, "SKBUILD_BUILD_DIR", kept);
    char *wheel = wy_backend_build(context, asked, folder, error);
    if (!is_named)
        g_hash_table_remove(context->env, "SKBUILD_BUILD_DIR");
    return wheel;
}

static bool examine(WyStageContext *context, WyPreflight *preflight, const GPtrArray *compiles,
                    const char *wheel, GError **error)
{
    preflight->complete = wheel;
    if (!wheel && (compiles->len == 0 || context->result->fault != WY_FAULT_PACKAGE))
        return false;
    if (!wheel)
        withdraw_failure(context, "the build stopped, but its objects were empty");
    report(preflight, context, compiles);
    if (!wy_build_check_submodules(context, compiles) || !check_kernels(context, compiles, wheel))
        return false;
    if (context->spec->recipe.build.preflight == WY_PREFLIGHT_AUTO &&
        compiles->len < LONG_BUILD_FILES)
        return true;
    return check_syntax(context, preflight, compiles, false, error) &&
           check_syntax(context, preflight, compiles, true, error);
}

/* A build may keep its objects outside the source, where the real one would find them. */
static void remove_objects(const GPtrArray *compiles)
{
    WY_EACH (const WyCompile, compile, compiles)
        for (guint i = 1; i < compile->argv->len; i++) {
            if (!g_str_equal(compile->argv->pdata[i - 1], "-o"))
                continue;
            g_autofree char *path =
                g_canonicalize_filename(compile->argv->pdata[i], compile->folder);
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
                g_remove(path);
        }
}

static bool run_recorded(WyStageContext *context, GPtrArray *asked, const char *scratch,
                         GError **error)
{
    if (!wy_launcher_set_recording(context, true, error))
        return false;
    g_autoptr(WyPreflight) preflight = wy_preflight_new();
    g_autofree char *wheel = record(context, asked, scratch, error);
    g_autoptr(GPtrArray) compiles = wy_launcher_compiles(context);
    wy_list_sort(compiles, by_source);
    bool passed = examine(context, preflight, compiles, wheel, error);
    remove_objects(compiles);

    bool is_all = context->spec->recipe.build.preflight == WY_PREFLIGHT_ONLY;
    if (is_all || !passed)
        wy_launcher_report(context);
    if (is_all)
        context->result->preflight = g_steal_pointer(&preflight);
    return wy_launcher_set_recording(context, false, passed ? error : NULL) && passed;
}

static bool move(const char *from, const char *to, GError **error)
{
    return g_rename(from, to) == 0 || wy_fail_errno(error, "move", from);
}

/* The copy takes the source's own path, which the compilers' stand-ins and build.before know. */
static bool run_in_copy(WyStageContext *context, GPtrArray *asked, GError **error)
{
    g_autofree char *tree = wy_stage_path(context, "source");
    g_autofree char *scratch = wy_stage_path(context, "preflight");
    g_autofree char *archive = wy_path(scratch, "source.tar");
    g_autofree char *original = wy_path(scratch, "source");
    if (!wy_folder_make(scratch, error) || !wy_tree_pack(tree, archive, NULL, NULL, error) ||
        !move(tree, original, error))
        return false;

    bool passed =
        wy_tree_unpack(archive, tree, error) && run_recorded(context, asked, scratch, error);
    wy_tree_remove(tree);
    bool is_back = move(original, tree, passed ? error : NULL);
    wy_tree_remove(scratch);
    return passed && is_back;
}

/*
 * The file that says that a build like this one has passed here. Another Python, or an edit to a
 * kernel, makes no difference: the compile cache makes those builds short.
 */
static char *marker_of(const WyStageContext *context, const GPtrArray *kernels)
{
    const WyJobSpec *spec = context->spec;
    g_autoptr(json_t) recipe = wy_record_to_json(&wy_recipe_type, &spec->recipe);
    json_object_del(json_object_get(recipe, "build"), "memory_per_job"); /* which is measured */
    g_autoptr(GPtrArray) parts =
        wy_strings_of(spec->project, spec->target.torch, spec->target.cuda);
    g_ptr_array_add(parts, wy_json_text(recipe));
    g_autoptr(GPtrArray) scripts = wy_strings_of("setup.py", "pyproject.toml", "CMakeLists.txt");
    WY_EACH (const char, script, scripts)
        g_ptr_array_add(parts, wy_build_text(context->source, script));
    WY_EACH (const char, kernel, kernels)
        wy_strings_add(parts, kernel + strlen(context->source));

    g_autofree char *key = wy_strings_join(parts, "\n");
    g_autofree char *hash = wy_hash_bytes(key, strlen(key));
    g_autofree char *folder = wy_system_cache_path("preflights");
    wy_folder_make(folder, NULL);
    return wy_path(folder, hash);
}

/* The farm's cache has the marker too, for the other workers that will build the like. */
static bool has_passed(const WyStageContext *context, const char *marker)
{
    g_autoptr(WyResultStore) store = wy_result_store_open(context->attempt->folder);
    g_autofree char *key = g_path_get_basename(marker);
    g_autoptr(GString) found = wy_result_store_read(store, key);
    return found || wy_file_exists(marker);
}

static void mark_passed(const WyStageContext *context, const char *marker)
{
    g_autoptr(WyResultStore) store = wy_result_store_open(context->attempt->folder);
    g_autofree char *key = g_path_get_basename(marker);
    wy_result_store_write(store, key, "", 0);
    wy_file_write(marker, "", 0, NULL);
}

bool wy_preflight_run(WyStageContext *context, GPtrArray *asked, GError **error)
{
    WyPreflightRule rule = context->spec->recipe.build.preflight;
    if (rule == WY_PREFLIGHT_NEVER)
        return true;
    g_autoptr(GPtrArray) kernels = wy_build_files(context, ".cu");
    bool is_long =
        wy_build_config_has_cuda(&context->spec->target) && kernels->len >= LONG_BUILD_FILES;
    g_autofree char *marker = is_long ? marker_of(context, kernels) : NULL;
    if (rule == WY_PREFLIGHT_AUTO && (!marker || has_passed(context, marker)))
        return true;

    wy_attempt_say("preflight: running the build with compilers that only record");
    if (!run_in_copy(context, asked, error))
        return false;
    wy_attempt_say("the preflight passed");
    if (marker)
        mark_passed(context, marker);
    return true;
}
