/* Why a build fails or compiles no kernel, and what the matrix can do about it. */
#include "build_steps.h"

#include "wheelyard/util/base/file.h"

#include <string.h>

#define MAX_SWITCHES 4 /* how many of setup.py's variables a message names */

static void add_files(GPtrArray *found, const char *folder, const char *suffix)
{
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(folder, name);
        if (g_str_has_suffix(name, suffix))
            wy_strings_add(found, path);
        else if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK) && wy_file_is_folder(path))
            add_files(found, path, suffix);
    }
}

GPtrArray *wy_build_files(const WyStageContext *context, const char *suffix)
{
    GPtrArray *found = wy_strings_new();
    add_files(found, context->source, suffix);
    return found;
}

char *wy_build_text(const char *folder, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, folder);
    GString *text = wy_file_read(path, WY_MAX_METADATA_BYTES, NULL);
    return text ? g_string_free(text, false) : g_strdup("");
}

/* Submodules. Their paths are from the top of the source. */

static void add_empty_submodules(GPtrArray *empty, const char *tree, const char *inside, int depth)
{
    g_autofree char *folder = wy_path(tree, inside);
    g_autofree char *listed = wy_build_text(folder, ".gitmodules");
    g_autoptr(GPtrArray) paths = wy_capture_all("(?m)^\\s*path\\s*=\\s*\"?(.+?)/?\"?\\s*$", listed);
    WY_EACH (const char, path, paths) {
        g_autofree char *submodule = g_build_path("/", inside, path, NULL);
        g_autofree char *place = wy_path(tree, submodule);
        g_autoptr(GPtrArray) names = wy_folder_list(place);
        if (wy_matches("(^|/)\\.\\.?(/|$)", path))
            continue;
        if (names->len == 0)
            wy_strings_add(empty, submodule);
        else if (depth < WY_MAX_SUBMODULE_DEPTH)
            add_empty_submodules(empty, tree, submodule, depth + 1);
    }
}

static GPtrArray *empty_submodules(const WyStageContext *context)
{
    g_autofree char *tree = wy_stage_path(context, "source");
    GPtrArray *empty = wy_strings_new();
    add_empty_submodules(empty, tree, "", 0);
    return empty;
}

static const char *submodule_remedy(const WyStageContext *context)
{
    const WySourceSpec *source = &context->spec->source;
    return source->git    ? "add it to source.submodules"
           : source->path ? "run `git submodule update --init --recursive` in the source"
                          : "build from the git repository, with source.git";
}

static bool is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 &&
           (!path[length] || G_IS_DIR_SEPARATOR(path[length]));
}

static bool searches(const WyCompile *compile, const char *folder)
{
    WY_EACH (const char, word, compile->argv) {
        g_autofree char *bare =
            wy_substitute("^(-I|/I|-isystem=?|-iquote|--include-path=)", word, "");
        g_autofree char *path = g_canonicalize_filename(bare, compile->folder);
        if (is_within(path, folder))
            return true;
    }
    return false;
}

bool wy_build_check_submodules(WyStageContext *context, const GPtrArray *compiles)
{
    g_autofree char *tree = wy_stage_path(context, "source");
    g_autoptr(GPtrArray) empty = empty_submodules(context);
    WY_EACH (const char, submodule, empty) {
        g_autofree char *folder = g_canonicalize_filename(submodule, tree);
        WY_EACH (const WyCompile, compile, compiles)
            if (searches(compile, folder))
                return wy_result_fail(context->result, WY_FAULT_PACKAGE,
                                      "the submodule %s is empty, but %s takes headers from it; %s",
                                      submodule, compile->source, submodule_remedy(context));
    }
    return true;
}

/* A build with no kernel. */

static bool compiles_at_run_time(const WyStageContext *context)
{
    g_autoptr(GPtrArray) modules = wy_build_files(context, ".py");
    WY_EACH (const char, module, modules) {
        g_autofree char *text = wy_build_text(context->source, module);
        if ((strstr(text, "cpp_extension") && wy_matches("\\bload(_inline)?\\(", text)) ||
            wy_matches("@triton\\.jit|\\bnvrtc|\\bRaw(Kernel|Module)\\(", text))
            return true;
    }
    return false;
}

static char *unset_switches(const WyStageContext *context, const char *setup)
{
    g_autoptr(GPtrArray) read =
        wy_capture_all("(?:getenv\\(|environ\\.get\\(|environ\\[)\\s*[\"'](\\w+)", setup);
    g_autoptr(GPtrArray) switches = wy_strings_new();
    WY_EACH (const char, name, read)
        if (wy_matches("CUDA|GPU|KERNEL|COMPILE|(^|_)(EXT|OPS)(_|$)", name) &&
            !g_hash_table_contains(context->env, name) && switches->len < MAX_SWITCHES)
            wy_strings_add_once(switches, name);
    return switches->len ? wy_strings_join(switches, ", ") : NULL;
}

char *wy_build_why_no_kernel(const WyStageContext *context)
{
    g_autofree char *setup = wy_build_text(context->source, "setup.py");
    g_autofree char *cmake = wy_build_text(context->source, "CMakeLists.txt");
    g_autofree char *switches = unset_switches(context, setup);
    g_autoptr(GPtrArray) kernels = wy_build_files(context, ".cu");
    g_autoptr(GPtrArray) empty = empty_submodules(context);
    bool in_setup = wy_matches("CUDAExtension|\\bnvcc\\b", setup);
    bool in_cmake = wy_matches("(?i)cuda", cmake);

    if (!in_setup && !in_cmake && compiles_at_run_time(context))
        return g_strdup("the package compiles its kernels only at run time (JIT). To publish it as "
                        "it is, set audit.gpu_code to jit");
    if (kernels->len == 0 && empty->len)
        return g_strdup_printf("the submodule %s is empty; %s", (char *)empty->pdata[0],
                               submodule_remedy(context));
    if (kernels->len == 0)
        return g_strdup(
            "the source has no .cu file. Check source.subdir, or set matrix.cuda to cpu");
    if (in_cmake && !in_setup)
        return g_strdup("CMake leaves them out. Turn on the project's option for CUDA, as "
                        "cmake.define.NAME in build.config_settings");
    if (!context->spec->recipe.build.adjust.gpu && strstr(setup, "cuda.is_available"))
        return g_strdup("setup.py asks torch for a GPU. Set build.adjust.gpu to true");
    return g_strdup_printf(
        "the build leaves out the source's .cu files. Set the variable that turns them on "
        "in build.env%s%s",
        switches ? "; setup.py reads " : "", switches ? switches : "");
}

/* A build that failed. */

static char *advise_on_submodule(const WyStageContext *context, const char *reason)
{
    g_autoptr(GPtrArray) empty = empty_submodules(context);
    const char *suspect = NULL;
    if (wy_matches("(?i)no such file|not found|missing|cannot (find|open)|not exist|submodule",
                   reason))
        suspect = wy_list_at(empty, 0);
    WY_EACH (const char, submodule, empty) {
        g_autofree char *name = g_path_get_basename(submodule);
        if (strstr(reason, name))
            suspect = submodule;
    }
    return suspect ? g_strdup_printf("The submodule %s is empty; %s", suspect,
                                     submodule_remedy(context))
                   : NULL;
}

static char *advise(const WyStageContext *context, const char *reason)
{
    g_autofree char *module = wy_capture("No module named '(\\w+)'", reason);
    if (module && context->config->python)
        return g_strdup_printf("Install the package that has %s in the Python that --python names",
                               module);
    if (wy_equal(module, "pkg_resources"))
        return g_strdup("Add setuptools<81 to build.requires");
    if (module)
        return g_strdup_printf("Add the package that has %s to build.requires", module);
    if (wy_matches("(?i)^(?!.*command ').*error.*(c\\+\\+ ?(1[47]|2[03a])|-std=)", reason))
        return g_strdup(
            context->spec->recipe.build.adjust.cxx_standard
                ? "The C++ standard is wrong; change the package's -std with source.patches"
                : "The C++ standard is wrong; set build.adjust.cxx_standard to true");
    return advise_on_submodule(context, reason);
}

void wy_build_add_advice(WyStageContext *context)
{
    WyResult *result = context->result;
    g_autofree char *advice =
        result->fault == WY_FAULT_PACKAGE ? advise(context, result->reason) : NULL;
    if (!advice)
        return;
    /* A reason has a limit, and it is the quotation that gives way. */
    long room = MAX(WY_MAX_REASON_CHARS - g_utf8_strlen(advice, -1) - (long)strlen(". "), 0);
    g_autofree char *kept =
        g_utf8_substring(result->reason, 0, MIN(g_utf8_strlen(result->reason, -1), room));
    wy_result_set_fault(result, result->fault, "%s%s %s", kept,
                        g_str_has_suffix(kept, ".") ? "" : ".", advice);
}
