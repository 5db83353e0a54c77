/* The choice of a host compiler on Linux: conda-forge's, unless the worker must use its own. */
#include "wheelyard/build/toolchain/compiler.h"

#include "providers.h"
#include "wheelyard/compat/stack/toolchain.h"
#include "wheelyard/util/formats/version.h"

#include <stdlib.h>

#define NEWEST_KNOWN_GCC 30

static int number_in(const char *pattern, const char *text)
{
    g_autofree char *digits = text ? wy_capture(pattern, text) : NULL;
    return digits ? (int)strtol(digits, NULL, 10) : 0;
}

/* The toolkit's own header is what refuses a compiler. */
static int newest_gcc_for(const char *toolkit)
{
    g_autoptr(GString) header = toolkit ? wy_toolkit_host_config(toolkit, NULL) : NULL;
    int newest = number_in("#if __GNUC__ > (\\d{1,3})\\b", header ? header->str : NULL);
    return newest ? newest : G_MAXINT;
}

/* 0 if the stage's C++ compiler is no GCC. */
static int present_gcc(const WyStageContext *context)
{
    g_autoptr(GPtrArray) argv = wy_strings_of("sh", "-c", "${CXX:-c++} -v 2>&1");
    g_autofree char *banner =
        wy_command_output(&(WyCommand){argv, context->env, .timeout_s = WY_ASK_TIMEOUT_S}, NULL);
    return number_in("(?m)^gcc version (\\d{1,3})\\b", banner);
}

static WyGccRange usable_gcc(const WyStageContext *context, const char *toolkit)
{
    g_autofree char *version = toolkit ? wy_toolkit_version(toolkit) : NULL;
    WyGccRange range = wy_toolchain_gcc(&context->spec->target, version);
    int newest = newest_gcc_for(toolkit);
    return (WyGccRange){range.oldest, MIN(range.newest, newest), MIN(range.fetched, newest)};
}

static bool suits(int gcc, WyGccRange range)
{
    return gcc == 0 || (range.oldest <= gcc && gcc <= range.newest);
}

static bool use_installed(WyStageContext *context, WyGccRange range, GError **error)
{
    int present = present_gcc(context);
    if (suits(present, range))
        return true;
    for (int gcc = MIN(range.newest, NEWEST_KNOWN_GCC); gcc >= range.oldest; gcc--) {
        g_autofree char *name = g_strdup_printf("g++-%d", gcc);
        g_autofree char *path = g_find_program_in_path(name);
        if (path) {
            wy_map_set(context->env, "CXX", name);
            g_hash_table_replace(context->env, g_strdup("CC"), g_strdup_printf("gcc-%d", gcc));
            return true;
        }
    }
    return wy_fail(error, WY_ERROR_FAILED,
                   "the worker's GCC %d is too %s; install g++-%d, or start the worker without "
                   "--python, so that it fetches a compiler",
                   present, present < range.oldest ? "old for this torch" : "new for this toolkit",
                   range.fetched);
}

static bool use_fetched(WyStageContext *context, int gcc, GError **error)
{
    if (wy_conda_compiler(context, gcc, error))
        return true;
    if (context->result->reason)
        wy_result_set_fault(context->result, WY_FAULT_FARM,
                            "%s. Name a mirror of conda-forge in ~/.condarc, or set CXX for the "
                            "worker to build with its own compiler",
                            context->result->reason);
    return false;
}

/* The worker's CXX gives way to what the cell cannot do without. */
static bool keeps_workers_choice(const WyStageContext *context, const char *glibc, WyGccRange range)
{
    const char *wanted = context->spec->recipe.build.glibc;
    return g_hash_table_contains(context->env, "CXX") &&
           (!wanted || wy_version_compare(glibc, wanted) <= 0) &&
           suits(present_gcc(context), range);
}

/* A note, not a failure: some distributions patch the toolkit's header. */
static void note_clash(const char *toolkit, const char *glibc)
{
    g_autofree char *version = toolkit ? wy_toolkit_version(toolkit) : NULL;
    if (version && wy_toolchain_clashes(version, glibc))
        wy_attempt_say("CUDA %s's math header clashes with that of the worker's glibc %s. If no "
                       "kernel compiles, leave out --python and CXX, so that a sysroot is fetched",
                       version, glibc);
}

bool wy_compiler_choose(WyStageContext *context, const WyTorchCheck *torch_check,
                        const char *toolkit, GError **error)
{
    const char *named = g_hash_table_lookup(context->spec->recipe.build.env, "CXX");
    if (named)
        wy_map_set(context->env, "CXX", named);
    if (!torch_check->glibc)
        return true;

    WyGccRange range = usable_gcc(context, toolkit);
    if (!named && wy_conda_is_usable(context) &&
        !keeps_workers_choice(context, torch_check->glibc, range))
        return use_fetched(context, range.fetched, error);
    wy_attempt_say("building with the worker's own compiler, against its glibc %s",
                   torch_check->glibc);
    note_clash(toolkit, torch_check->glibc);
    return named || use_installed(context, range, error);
}
