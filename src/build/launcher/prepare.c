/* The stage's side: it finds out what the stand-ins need to know, and writes the plan. */
#include "cache/cache.h"

#include "wheelyard/build/results/store.h"
#include "wheelyard/util/os/system.h"

#include <stdlib.h>

#define MSVC_USUAL_STANDARD 2014

static int year_in(const char *pattern, const char *text)
{
    g_autofree char *year = text ? wy_capture(pattern, text) : NULL;
    return year ? (int)strtol(year, NULL, 10) : 0;
}

/* torch's own headers refuse a standard that is too old. */
static int required_standard(const char *torch)
{
    static const char *const headers[] = {"ATen/ATen.h", "torch/csrc/api/include/torch/all.h",
                                          "c10/util/C++17.h"};
    int required = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        g_autofree char *path = wy_path(torch, "include", headers[i]);
        g_autoptr(GString) text = wy_file_read(path, WY_MAX_METADATA_BYTES, NULL);
        int year = year_in("__cplusplus < (20\\d\\d)\\d\\dL?\\b.*\\n\\s*#\\s*error",
                           text ? text->str : NULL);
        required = MAX(required, year);
    }
    return required;
}

/* 0 if the compiler does not say. */
static int usual_standard(const WyStageContext *context, const WyLauncherPlan *plan)
{
    const char *host = g_hash_table_lookup(plan->compilers, "c++");
    if (g_hash_table_contains(plan->compilers, "cl") || !host)
        return MSVC_USUAL_STANDARD;
    g_autoptr(GPtrArray) argv = wy_strings_of(host, "-dM", "-E", "-x", "c++", "-");
    g_autoptr(GHashTable) env = wy_stand_ins_bypass(context->env);
    g_autofree char *macros =
        wy_command_output(&(WyCommand){argv, env, .timeout_s = WY_ASK_TIMEOUT_S}, NULL);
    return year_in("#define __cplusplus (\\d{4})", macros);
}

static bool find_places(WyStageContext *context, WyLauncherPlan *plan, GError **error)
{
    const WyStep step = {"finding torch's and Python's headers", WY_FAULT_PACKAGE,
                         .timeout_s = WY_ASK_TIMEOUT_S};
    g_autoptr(json_t) places = wy_stage_ask(context, &step, "places", "find", NULL, error);
    const char *name;
    const json_t *place;
    json_object_foreach (places, name, place)
        wy_map_set(plan->places, name, json_string_value(place));
    return places;
}

static void plan_adjustments(const WyStageContext *context, WyLauncherPlan *plan, const char *gpu)
{
    const WyBuildSettings *build = &context->spec->recipe.build;
    wy_strings_extend(plan->gpu_archs, context->result->environment->gpu_archs);
    plan->adjusts_archs = build->adjust.gpu_archs && plan->gpu_archs->len;
    plan->local_gpu = g_strdup(gpu);
    plan->usual_cxx_standard = usual_standard(context, plan);
    if (build->adjust.cxx_standard)
        plan->cxx_standard = required_standard(g_hash_table_lookup(plan->places, "torch"));
}

static bool plan_cache(WyStageContext *context, WyLauncherPlan *plan, GError **error)
{
    /* torch and CMake would put ccache in front of the stand-ins, with its inexact settings. */
    wy_map_set(context->env, "TORCH_NO_COMPILER_WRAPPER", "1");
    wy_map_set(context->env, "CCACHE_DISABLE", "1");
    if (wy_stage_is_windows(context)) { /* which has no links to give each place one name */
        g_hash_table_remove_all(plan->places);
        return true;
    }

    bool wanted = !context->config->no_cache && !context->spec->recipe.build.no_cache;
    plan->ccache = wanted ? wy_system_find_tool("ccache") : NULL;
    g_autofree char *results = wy_system_cache_path("results");
    g_autofree char *cache = g_path_get_dirname(results);
    plan->cache = wy_real_path(cache);
    plan->sharing = context->spec->sharing;
    plan->sharing.verify &= !context->spec->helps; /* the attempt that links sees every hit */
    if (wanted && !plan->ccache)
        wy_attempt_say("ccache is not installed, so this cell shares no compiles with others");
    g_autoptr(GHashTable) env = wy_stand_ins_bypass(context->env);
    wy_identity_note(plan, env);
    wy_repeatable_note(plan, env);
    return wy_compile_cache_lay_out(plan, error) && wy_result_store_prepare(context, error);
}

bool wy_launcher_prepare(WyStageContext *context, const char *toolkit, const char *gpu,
                         GError **error)
{
    const char *folder = context->attempt->folder;
    g_autoptr(WyLauncherPlan) plan = wy_launcher_plan_new();
    /* On Windows the folder has its short name, which suits compilers better than the real one. */
    plan->root = wy_stage_is_windows(context) ? g_strdup(folder) : wy_real_path(folder);
    if (!find_places(context, plan, error) ||
        !wy_stand_ins_make(plan, context->env, toolkit, error))
        return false;
    plan_adjustments(context, plan, gpu);
    context->result->compiles = wy_compiles_new();
    return plan_cache(context, plan, error) && wy_launcher_plan_save(plan, error);
}

bool wy_launcher_look_again(WyStageContext *context, GError **error)
{
    if (wy_stage_is_windows(context))
        return true;
    g_autofree char *root = wy_real_path(context->attempt->folder);
    g_autoptr(WyLauncherPlan) plan = wy_launcher_plan_load(root, error);
    return plan && find_places(context, plan, error) && wy_compile_cache_lay_out(plan, error) &&
           wy_launcher_plan_save(plan, error);
}

int wy_launcher_cxx_standard(const WyStageContext *context)
{
    g_autoptr(WyLauncherPlan) plan = wy_launcher_plan_load(context->attempt->folder, NULL);
    return plan ? (int)plan->cxx_standard % 100 : 0;
}
