/* The compilers of a build, and the variables that steer it. */
#include "build_steps.h"

#include "wheelyard/build/launcher/launcher.h"
#include "wheelyard/build/toolchain/compiler.h"
#include "wheelyard/build/toolchain/toolkit.h"
#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/usage.h"

#include <inttypes.h>

/* torch's own GPU architectures, as far as this nvcc has them. */
static void choose_default_archs(GPtrArray *archs, const WyTorchCheck *torch_check,
                                 const char *toolkit)
{
    g_autofree char *listed = wy_toolkit_ask(toolkit, "--list-gpu-code");
    g_autoptr(GPtrArray) known = wy_capture_all("sm_(\\d+)", listed ? listed : "");
    WY_EACH (const char, flag, torch_check->gpu_archs) {
        g_autofree char *number = wy_capture("_(\\d+)", flag);
        g_autofree char *arch = wy_parse_gpu_arch(flag, NULL);
        if (!arch || (listed && !wy_strings_has(known, number)))
            continue;
        g_autofree char *plain = wy_replace(arch, "+PTX", "");
        guint place;
        if (g_ptr_array_find_with_equal_func(archs, plain, g_str_equal, &place))
            g_ptr_array_remove_index(archs, place);
        wy_strings_add(archs, arch);
    }
}

static bool use_toolkit(WyStageContext *context, const WyTorchCheck *torch_check,
                        const char *toolkit, GError **error)
{
    WyEnvironment *environment = context->result->environment;
    g_autofree char *programs = wy_path(toolkit, "bin");
    g_autofree char *stubs = wy_path(toolkit, "lib64", "stubs");
    g_autofree char *banner = wy_toolkit_ask(toolkit, "--version");
    environment->nvcc = banner ? wy_capture("V(\\d[\\d.]+)", banner) : NULL;
    if (!environment->nvcc)
        return wy_fail(error, WY_ERROR_FAILED, "the nvcc in %s does not run", toolkit);

    wy_strings_extend(environment->gpu_archs, context->spec->recipe.build.gpu_archs);
    if (environment->gpu_archs->len == 0)
        choose_default_archs(environment->gpu_archs, torch_check, toolkit);
    g_autofree char *archs = wy_strings_join(environment->gpu_archs, ";");
    wy_map_set(context->env, "CUDA_HOME", toolkit);
    wy_map_set(context->env, "TORCH_CUDA_ARCH_LIST", archs);
    wy_map_set(context->env, "FORCE_CUDA", "1"); /* by custom, "even though you see no GPU" */
    wy_stage_prepend(context, "PATH", programs);
    wy_stage_prepend(context, "LIBRARY_PATH", stubs);
    return true;
}

static void set_variables(WyStageContext *context)
{
    const WyJobSpec *spec = context->spec;
    context->result->jobs = wy_job_spec_compile_jobs(
        spec, wy_usage_cores(), wy_system_usable_memory(), context->config->slots);
    g_autofree char *jobs = g_strdup_printf("%" PRId64, context->result->jobs);
    wy_map_set(context->env, "MAX_JOBS", jobs);
    wy_map_set(context->env, "CMAKE_BUILD_PARALLEL_LEVEL", jobs);
    /* Or setup.py's git would work on a repository that the cache happens to be in. */
    wy_map_set(context->env, "GIT_CEILING_DIRECTORIES", context->attempt->folder);
    if (spec->source_version) {
        /* A snapshot has no .git for setuptools-scm to ask. */
        g_autofree char *name = g_strdelimit(g_ascii_strup(spec->project, -1), "-", '_');
        g_autofree char *variable = g_strconcat("SETUPTOOLS_SCM_PRETEND_VERSION_FOR_", name, NULL);
        wy_map_set(context->env, variable, spec->source_version);
    }

    g_autoptr(GPtrArray) names = wy_map_keys(spec->recipe.build.env);
    WY_EACH (const char, name, names)
        g_hash_table_replace(context->env, g_strdup(name),
                             wy_recipe_expand(g_hash_table_lookup(spec->recipe.build.env, name),
                                              &spec->target,
                                              context->result->environment->gpu_archs));
}

static void record_environment(WyStageContext *context, const WyTorchCheck *torch_check)
{
    WyEnvironment *environment = context->result->environment;
    environment->python = g_strdup(torch_check->python);
    environment->torch = g_strdup(torch_check->torch);
    environment->glibc = g_strdup(torch_check->glibc);
    wy_strings_extend(environment->packages, torch_check->packages);

    g_autoptr(GPtrArray) names = wy_map_keys(context->env);
    WY_EACH (const char, name, names)
        g_hash_table_replace(environment->variables, g_strdup(name),
                             wy_text_redact(g_hash_table_lookup(context->env, name)));
}

bool wy_build_compilers_set_up(WyStageContext *context, const WyTorchCheck *torch_check,
                               GError **error)
{
    bool has_cuda = wy_build_config_has_cuda(&context->spec->target);
    g_autofree char *toolkit = has_cuda ? wy_toolkit_provide(context, error) : NULL;
    if ((has_cuda && !(toolkit && use_toolkit(context, torch_check, toolkit, error))) ||
        !wy_compiler_choose(context, torch_check, toolkit, error) ||
        !wy_host_compiler_prepare(context, toolkit, error))
        return false;
    set_variables(context);
    record_environment(context, torch_check);
    return wy_launcher_prepare(context, toolkit, torch_check->capability, error);
}
