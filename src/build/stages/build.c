/* The build stage: from a snapshot to a raw wheel. */
#include "wheelyard/build/stages/stages.h"

#include "wheelyard/build/runner/cache.h"
#include "wheelyard/build/toolchain/compiler.h"
#include "wheelyard/build/toolchain/toolkit.h"
#include "wheelyard/build/toolchain/venv.h"
#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/util/base/text_file.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/script.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"
#include "wheelyard/util/os/usage.h"

#include <inttypes.h>

/* The environment. */

static GPtrArray *base_requirements(const WyBuildConfig *config)
{
    /* Older builders import packaging from pkg_resources, which setuptools 70 dropped. */
    bool is_old = wy_version_compare(config->torch, "2.3") < 0;
    return wy_strings_of(is_old ? "setuptools<70" : "setuptools", "wheel", "ninja", "packaging",
                         "tomli; python_version < '3.11'");
}

static bool fill_environment(WyStageContext *context, const char *folder,
                             const GPtrArray *requirements, GError **error)
{
    return wy_venv_make(context, folder, requirements, WY_VENV_LINKED, error);
}

static char *cached_python(WyStageContext *context, const GPtrArray *requirements, GError **error)
{
    g_autofree char *id = wy_build_config_stack_id(&context->spec->target);
    g_autofree char *origin = wy_venv_origin(context);
    const WyCacheEntry entry = {"envs",           id,     requirements,
                                fill_environment, origin, &context->result->environment->reused};
    g_autofree char *folder = wy_stage_cached(context, &entry, error);
    return folder ? wy_system_venv_python(folder) : NULL;
}

/* Adds what the matrix and pyproject.toml require, and the stage's Python lacks. */
static bool add_unmet(WyStageContext *context, GPtrArray *requirements, GError **error)
{
    const WyStep step = {"reading pyproject.toml", WY_FAULT_PACKAGE, context->source,
                         WY_ASK_TIMEOUT_S};
    g_autoptr(json_t) question =
        json_pack("{so}", "requires", wy_json_strings(context->spec->recipe.build.requires));
    g_autoptr(json_t) unmet = wy_stage_ask(context, &step, "build", "unmet", question, error);
    for (size_t i = 0; i < json_array_size(unmet); i++)
        wy_strings_add_once(requirements, json_string_value(json_array_get(unmet, i)));
    return unmet;
}

/* A named source may hold another torch of the same version by now, so nothing of it is cached. */
static char *fresh_python(WyStageContext *context, GPtrArray *requirements, GError **error)
{
    g_autofree char *folder = wy_stage_path(context, "env");
    WyVenvFiles files = context->spec->recipe.build.before ? WY_VENV_COPIED : WY_VENV_LINKED;
    if (!wy_venv_make(context, folder, requirements, files, error))
        return NULL;
    wy_take(&context->python, wy_system_venv_python(folder));
    guint base_count = requirements->len;
    bool provided =
        add_unmet(context, requirements, error) &&
        (requirements->len == base_count || wy_venv_install(context, requirements, error));
    return provided ? g_strdup(context->python) : NULL;
}

static char *provide_python(WyStageContext *context, GError **error)
{
    if (context->config->python)
        return g_strdup(context->config->python);

    g_autoptr(GPtrArray) requirements = base_requirements(&context->spec->target);
    if (context->spec->target.torch_source)
        return fresh_python(context, requirements, error);
    guint base_count = requirements->len;
    wy_take(&context->python, cached_python(context, requirements, error));
    if (!context->python || !add_unmet(context, requirements, error))
        return NULL;
    if (!context->spec->recipe.build.before)
        return requirements->len > base_count ? cached_python(context, requirements, error)
                                              : g_strdup(context->python);

    /* The script may edit torch, and a linked file would carry the edit into uv's cache. */
    g_autofree char *folder = wy_stage_path(context, "env");
    context->result->environment->reused = false;
    return wy_venv_make(context, folder, requirements, WY_VENV_COPIED, error)
               ? wy_system_venv_python(folder)
               : NULL;
}

/* The variables. */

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

static bool set_up_compilers(WyStageContext *context, const WyTorchCheck *torch_check,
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
    return wy_compiler_watch(context, toolkit, error);
}

/* The outputs. */

static bool output_profile(WyStageContext *context, const WyTorchCheck *torch_check, GError **error)
{
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(NULL);
    const WyProfile *profile = wy_profile_set_add_probed(profile_set, torch_check->site, error);
    if (!profile)
        return false;
    g_autoptr(GPtrArray) builders = g_ptr_array_new_with_free_func(wy_profile_builder_free);
    WyProfileBuilder *builder = wy_profile_pack_extract(profile);
    g_ptr_array_add(builders, builder);
    builder->profile->official = wy_stage_has_official_torch(context);
    wy_setf(&builder->profile->name, "%s-%.8s", profile->name, profile->key);
    context->result->profile = g_strdup(profile->key);

    g_autofree char *path = wy_stage_path(context, "torch.book");
    return wy_profile_pack_write(path, builders, false, error) &&
           wy_attempt_output(context->attempt, WY_BLOB_PROFILE, path, error);
}

/* Copies a script into the form that its interpreter takes, however an editor saved it. */
static bool copy_script(const char *blob, const char *name, const char *script, GError **error)
{
    if (g_str_has_suffix(script, ".ps1")) /* PowerShell goes by the byte order mark */
        return wy_file_copy(blob, script, error);
    g_autoptr(GString) text = wy_text_file_read(blob, name, WY_MAX_METADATA_BYTES, error);
    if (!text)
        return false;
    if (!wy_matches("\\.(bat|cmd)$", script)) /* bash takes a carriage return for part of a word */
        g_string_replace(text, "\r\n", "\n", 0);
    return wy_file_write(script, text->str, (gssize)text->len, error);
}

static bool run_before(WyStageContext *context, GError **error)
{
    const WyRecipe *recipe = &context->spec->recipe;
    const char *name = recipe->build.before;
    if (!name)
        return true;
    wy_attempt_say("running %s", name);
    g_autofree char *blob = wy_attempt_input(context->attempt, name);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *ending = wy_capture("(\\.\\w+)$", lower);
    g_autofree char *file = g_strconcat("before", ending, NULL);
    /* Not at the top, where a Python script would find the compilers' link to torch. */
    g_autofree char *script = wy_path(context->attempt->folder, "tmp", file);

    g_autoptr(GPtrArray) argv = wy_script_command(script, context->python);
    const WyStep step = {"build.before", WY_FAULT_PACKAGE, context->source,
                         wy_recipe_build_timeout(recipe)};
    return copy_script(blob, name, script, error) && wy_stage_run(context, &step, argv, error) &&
           wy_compiler_look_again(context, error);
}

/* Returns the wheel's path. */
static char *run_backend(WyStageContext *context, GError **error)
{
    wy_attempt_say("building the wheel");
    const WyStep step = {"the build", WY_FAULT_PACKAGE, context->source,
                         wy_recipe_build_timeout(&context->spec->recipe)};
    g_autofree char *folder = wy_stage_path(context, "dist");
    g_autoptr(json_t) question = json_pack("{so}", "folder", wy_json_string(folder));
    g_autoptr(json_t) answer = wy_stage_ask(context, &step, "build", "wheel", question, error);
    return answer ? wy_path(folder, wy_json_get_string(answer, "wheel")) : NULL;
}

/* By what the launcher noted of each compile. Where there is no launcher, nothing is known. */
static bool keeps_to_stable_abi(const WyStageContext *context, const WyAbiRange *range)
{
    g_autofree char *path = wy_stage_path(context, "headers.log");
    g_autoptr(GString) log = wy_file_read(path, WY_MAX_METADATA_BYTES, NULL);
    return log && !wy_matches("(?m)^other$", log->str) &&
           (range->torch == WY_ABI_EXTENT_NEWER || wy_matches("(?m)^declared$", log->str));
}

static bool output_wheel(WyStageContext *context, const char *path, GError **error)
{
    WyResult *result = context->result;
    g_autofree char *filename = g_path_get_basename(path);
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, error);
    if (!name)
        return false;
    if (!g_str_equal(name->project, context->spec->project))
        return wy_fail(error, WY_ERROR_INPUT,
                       "the source builds %s, but the matrix is named %s; fix `name`",
                       name->project, context->spec->project);

    /* What is wrong with a wheel that cannot be read is for the stamp stage to say. */
    g_autoptr(WyManifest) manifest = wy_manifest_read(path, NULL, NULL);
    result->reach = manifest ? wy_abi_range_of(manifest) : wy_abi_range_new();
    result->reach->stable_abi = keeps_to_stable_abi(context, result->reach);
    result->wheel = wy_abi_range_name(result->reach, filename, context->spec->target.python);
    if (g_str_has_prefix(name->abi, "abi3") && result->reach->python == WY_ABI_EXTENT_ONE)
        wy_strings_add(result->warnings,
                       "the wheel is tagged abi3, but its binaries are tied to one "
                       "Python; each Python gets its own build and tag");
    if (result->compiles && result->compiles->total == 0)
        wy_strings_addf(result->warnings,
                        "no compiler ran in the build%s. Look for a variable that forces a build, "
                        "and set it in build.env",
                        manifest && manifest->binaries->len == 0
                            ? ", and the wheel has no binary"
                            : ": its setup.py may have downloaded a finished wheel");
    return wy_attempt_output(context->attempt, WY_BLOB_WHEEL, path, error);
}

bool wy_stage_build(WyStageContext *context, GError **error)
{
    const WyJobSpec *spec = context->spec;
    context->result->environment = wy_environment_new();
    g_autofree char *snapshot = wy_attempt_input(context->attempt, WY_BLOB_SOURCE);
    g_autofree char *tree = wy_stage_path(context, "source");
    context->source = wy_path(tree, spec->source.subdir);
    g_autofree char *python =
        wy_tree_unpack(snapshot, tree, error) ? provide_python(context, error) : NULL;
    if (!python)
        return false;
    wy_stage_use_python(context, python);

    /* The profile comes first: users will have torch as it is now, whatever build.before does. */
    g_autoptr(WyTorchCheck) torch_check = wy_stage_check_torch(context, error);
    if (!torch_check || !set_up_compilers(context, torch_check, error) ||
        !output_profile(context, torch_check, error))
        return false;

    g_autofree char *wheel = run_before(context, error) ? run_backend(context, error) : NULL;
    wy_compiler_report(context);
    if (wheel && spec->recipe.build.repair)
        wy_take(&wheel, wy_repair_wheel(context, torch_check, wheel, error));
    return wheel && output_wheel(context, wheel, error);
}
