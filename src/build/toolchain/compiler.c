/* The host compiler, and the launcher that stands in front of it and of nvcc. */
#include "wheelyard/build/toolchain/compiler.h"

#include "providers.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/system.h"

#include <inttypes.h>
#include <stdlib.h>

#define OLDEST_GCC 9   /* torch's headers refuse anything older */
#define FETCHED_GCC 12 /* from 13 on, <iostream> alone needs a libstdc++ that is as new */
#define TORCH_GLIBC "2.28"
#define PREPARE_TIMEOUT_S 600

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

static void use(WyStageContext *context, const char *prefix, const char *suffix)
{
    g_hash_table_replace(context->env, g_strdup("CC"), g_strconcat(prefix, "gcc", suffix, NULL));
    g_hash_table_replace(context->env, g_strdup("CXX"), g_strconcat(prefix, "g++", suffix, NULL));
}

static bool use_installed(WyStageContext *context, int newest)
{
    for (int gcc = newest; gcc >= OLDEST_GCC; gcc--) {
        g_autofree char *name = g_strdup_printf("g++-%d", gcc);
        g_autofree char *path = g_find_program_in_path(name);
        if (path) {
            use(context, "", name + strlen("g++"));
            return true;
        }
    }
    return false;
}

bool wy_compiler_choose(WyStageContext *context, const WyTorchCheck *torch_check,
                        const char *toolkit, GError **error)
{
    const WyBuildSettings *build = &context->spec->recipe.build;
    const char *named = g_hash_table_lookup(build->env, "CXX");
    if (named)
        wy_map_set(context->env, "CXX", named);
    if (named || !torch_check->glibc)
        return true;

    int newest = newest_gcc_for(toolkit), present = present_gcc(context);
    bool conda = wy_conda_is_usable(context);
    bool wants_sysroot = build->glibc && wy_version_compare(build->glibc, torch_check->glibc) < 0;
    if (wants_sysroot && !conda)
        wy_attempt_say("without micromamba there is no sysroot for glibc %s; the audit will tell "
                       "whether the wheel needs one",
                       build->glibc);
    if (!(wants_sysroot && conda) && (present <= newest || use_installed(context, newest)))
        return true;
    if (!conda)
        return wy_fail(error, WY_ERROR_FAILED,
                       "this toolkit takes GCC up to %d, and the worker has %d; install g++-%d or "
                       "micromamba",
                       newest, present, newest);

    g_autofree char *prefix = wy_conda_compiler(context, MIN(newest, FETCHED_GCC),
                                                build->glibc ? build->glibc : TORCH_GLIBC, error);
    if (prefix)
        use(context, prefix, "");
    return prefix;
}

bool wy_compiler_watch(WyStageContext *context, const char *toolkit, GError **error)
{
    if (wy_stage_is_windows(context))
        return true;
    bool wanted = !context->config->no_cache && !context->spec->recipe.build.no_cache;
    g_autofree char *ccache = wanted ? g_find_program_in_path("ccache") : NULL;
    g_autofree char *folder = wy_system_cache_path("ccache");
    if (wanted && !ccache)
        wy_attempt_say("ccache is not installed, so this cell shares no compiles with others");

    const WyStep step = {"finding the compilers", WY_FAULT_PACKAGE, .timeout_s = PREPARE_TIMEOUT_S};
    g_autoptr(json_t) question =
        json_pack("{so so so}", "toolkit", wy_json_string(toolkit), "ccache",
                  wy_json_string(ccache), "cache", wy_json_string(folder));
    if (!wy_stage_ask_for_variables(context, &step, "compile", "prepare", question, error))
        return false;
    context->result->compiles = wy_compiles_new();
    return true;
}

bool wy_compiler_look_again(WyStageContext *context, GError **error)
{
    if (!context->result->compiles)
        return true;
    const WyStep step = {"listing the headers", WY_FAULT_FARM, .timeout_s = PREPARE_TIMEOUT_S};
    g_autoptr(json_t) answer = wy_stage_ask(context, &step, "compile", "headers", NULL, error);
    return answer;
}

void wy_compiler_report(WyStageContext *context)
{
    WyCompiles *compiles = context->result->compiles;
    g_autofree char *path = wy_stage_path(context, "compiles.log");
    g_autoptr(GString) log = compiles ? wy_file_read(path, WY_MAX_METADATA_BYTES, NULL) : NULL;
    if (!log)
        return;
    g_autoptr(GPtrArray) outcomes = wy_capture_all("(?m)^(cached|compiled) ", log->str);
    WY_EACH (const char, outcome, outcomes)
        compiles->cache_hits += g_str_equal(outcome, "cached");
    compiles->total = outcomes->len;
    wy_attempt_say("%" PRId64 " of %" PRId64 " compiles came from the cache", compiles->cache_hits,
                   compiles->total);
    fputs(log->str, stderr);
}
