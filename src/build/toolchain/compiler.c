/* The launcher that stands in front of the host compiler and of nvcc. */
#include "wheelyard/build/toolchain/compiler.h"

#include "wheelyard/util/os/system.h"

#include <inttypes.h>

#define PREPARE_TIMEOUT_S 600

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
