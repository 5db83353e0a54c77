/* The smoke stage: the stamped bytes, in a fresh environment, away from the source and toolkit. */
#include "wheelyard/build/stages/stages.h"

#include "smoke_windows.h"
#include "wheelyard/build/toolchain/toolkit.h"
#include "wheelyard/build/toolchain/torch_check.h"
#include "wheelyard/build/toolchain/venv.h"
#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/matrix/init.h"
#include "wheelyard/util/base/text_file.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/system.h"

#include <string.h>

typedef struct {
    WyStageContext *context;
    const WySmokeSettings *settings;
    const WyManifest *manifest;
    WyEvidence *evidence;
    json_t *question; /* what every action of workers/smoke.py is told */
    bool gpu;
} Smoke;

static bool make_environment(WyStageContext *context, const char *name, GError **error)
{
    g_autofree char *folder = wy_stage_path(context, name);
    g_autofree char *python = wy_system_venv_python(folder);
    g_autoptr(GPtrArray) none = wy_strings_new();
    bool made = context->config->python
                    ? wy_venv_overlay(context, folder, error)
                    : wy_venv_make(context, folder, none, WY_VENV_LINKED, error);
    if (made)
        wy_venv_reuse_bytecode(context, folder);
    wy_stage_use_python(context, python);
    if (wy_stage_is_windows(context))
        wy_windows_hide_toolkits(context);

    /* Kernels compiled at run time are neither found in, nor left in, the worker's home. */
    const char *temporary = g_hash_table_lookup(context->env, "TMPDIR");
    wy_map_set(context->env, "TRITON_CACHE_DIR", temporary);
    wy_map_set(context->env, "XDG_CACHE_HOME", temporary);
    return made;
}

static bool install_wheel(Smoke *smoke, const char *path, GError **error)
{
    wy_attempt_say("installing %s", smoke->manifest->filename);
    g_autoptr(GPtrArray) requirements = wy_strings_of(path);
    if (smoke->context->config->python)
        wy_strings_add(smoke->evidence->waivers,
                       "it was tested beside every package of an installed environment");
    else
        wy_strings_extend(requirements, smoke->settings->requires);
    return wy_venv_install(smoke->context, requirements, error);
}

/* A GPU that the wheel has no code for could only prove that nothing of the wheel ran. */
static bool choose_gpu(Smoke *smoke, const WyTorchCheck *torch_check)
{
    const WyGpuCode *code = &smoke->manifest->needs.gpu_code;
    bool suits = torch_check->gpu &&
                 (wy_gpu_code_is_empty(code) || wy_gpu_fit(code, torch_check->capability));
    smoke->gpu = suits && smoke->settings->gpu != WY_SMOKE_GPU_OFF;
    if (!smoke->gpu)
        wy_map_set(smoke->context->env, "CUDA_VISIBLE_DEVICES", "");
    if (smoke->gpu || smoke->settings->gpu != WY_SMOKE_GPU_REQUIRED ||
        !wy_build_config_has_cuda(&smoke->context->spec->target))
        return true;

    g_autofree char *built = wy_gpu_code_describe(code);
    if (!torch_check->gpu)
        return wy_result_fail(smoke->context->result, WY_FAULT_FARM,
                              "smoke.gpu is required, but torch sees no GPU here");
    return wy_result_fail(
        smoke->context->result, WY_FAULT_PACKAGE,
        "smoke.gpu is required, but the wheel has code only for %s, and this %s is %s", built,
        torch_check->gpu, torch_check->capability);
}

static bool provide_driver_stub(Smoke *smoke, const WyTorchCheck *torch_check, GError **error)
{
    const char *driver = wy_driver_name(smoke->context);
    g_autoptr(GPtrArray) calls = wy_strings_new();
    bool needed = false;
    WY_EACH (const WyBinary, binary, smoke->manifest->binaries) {
        WY_EACH (const char, name, binary->needed)
            needed |= g_ascii_strcasecmp(name, driver) == 0;
        g_autoptr(GPtrArray) imports = wy_binary_imports(binary);
        WY_EACH (const char, symbol, imports)
            if (wy_symbol_is_driver(symbol))
                wy_strings_add_once(calls, symbol);
    }
    if (!needed || torch_check->gpu)
        return true;

    g_autofree char *stub = wy_stage_path(smoke->context, driver);
    json_object_set_new(smoke->question, "stub", wy_json_string(stub));
    wy_strings_add(smoke->evidence->waivers,
                   "it was loaded with a stub in place of the NVIDIA driver");
    return wy_driver_stub_write(smoke->context, calls, stub, error);
}

static bool is_required(const WyManifest *manifest, const char *distribution)
{
    g_autoptr(WyRequirement) wanted = wy_requirement_parse(distribution);
    WY_EACH (const char, text, manifest->requires) {
        g_autoptr(WyRequirement) requirement = wy_requirement_parse(text);
        if (wanted && requirement && !requirement->marker && !*wanted->specifier &&
            g_str_equal(requirement->name, wanted->name))
            return true;
    }
    return false;
}

/* If the step failed for want of another project, says which line of the matrix would bring it. */
static void explain_missing_module(Smoke *smoke, const char *what, bool is_script)
{
    WyResult *result = smoke->context->result;
    g_autofree char *module =
        wy_capture("No module named '([A-Za-z]\\w*)'", result->reason ? result->reason : "");
    g_autofree char *known = module ? wy_module_distribution(module) : NULL;
    if (!module || wy_strings_has(smoke->manifest->top_level, module) ||
        wy_strings_has(smoke->settings->import, module) ||
        (!known && wy_matches("_(cuda|ext|[Cc]|kernels?|ops)$", module)) ||
        is_required(smoke->manifest, known ? known : module))
        return;

    const WyRecipe *recipe = &smoke->context->spec->recipe;
    g_autoptr(json_t) list =
        wy_json_strings(is_script ? recipe->smoke.requires : recipe->metadata.requires.add);
    json_array_append_new(list, wy_json_string(known ? known : module));
    g_autofree char *items = wy_json_text(list);
    g_autofree char *line = is_script ? g_strdup_printf("smoke: {requires: %s}", items)
                                      : g_strdup_printf("metadata: {requires: {add: %s}}", items);
    wy_result_set_fault(
        result, WY_FAULT_PACKAGE,
        "%s failed: No module named '%s', which the wheel does not require. %s to the matrix: %s",
        what, module, known ? "Add this" : "If its project has that name too, add this", line);
}

/* Runs one action in a process of its own, and notes which of the wheel's binaries it loaded. */
static json_t *act(Smoke *smoke, const char *action, const char *what, GError **error)
{
    wy_attempt_say("%s", what);
    const WyStep step = {what, WY_FAULT_PACKAGE,
                         .timeout_s = wy_recipe_smoke_timeout(&smoke->context->spec->recipe)};
    json_t *answer = wy_stage_ask(smoke->context, &step, "smoke", action, smoke->question, error);
    if (!answer && wy_stage_is_windows(smoke->context))
        wy_windows_explain_failure(smoke->context, what, smoke->manifest);
    if (!answer)
        explain_missing_module(smoke, what, g_str_equal(action, "script"));
    const json_t *loaded = json_object_get(answer, "loaded");
    for (size_t i = 0; i < json_array_size(loaded); i++)
        wy_strings_add_once(smoke->evidence->loaded, json_string_value(json_array_get(loaded, i)));
    return answer;
}

static const WyBinary *top_level_binary(const WyManifest *manifest, const char *name)
{
    WY_EACH (const WyBinary, binary, manifest->binaries)
        if (g_str_has_prefix(binary->path, name) && binary->path[strlen(name)] == '.' &&
            !strchr(binary->path, '/'))
            return binary;
    return NULL;
}

/* The wheel's packages or, if it has none, its extension modules. */
static void choose_default_imports(GPtrArray *imports, const WyManifest *manifest)
{
    WY_EACH (const char, name, manifest->top_level)
        if (!top_level_binary(manifest, name) && !wy_package_is_stray(name))
            wy_strings_add(imports, name);
    if (imports->len)
        return;
    WY_EACH (const char, name, manifest->top_level) {
        const WyBinary *binary = top_level_binary(manifest, name);
        g_autofree char *entry = g_strconcat("PyInit_", name, NULL);
        if (binary && wy_binary_exports(binary, entry))
            wy_strings_add(imports, name);
    }
}

static bool import_package(Smoke *smoke, GError **error)
{
    WyEvidence *evidence = smoke->evidence;
    wy_strings_extend(evidence->imported, smoke->settings->import);
    if (evidence->imported->len == 0)
        choose_default_imports(evidence->imported, smoke->manifest);
    if (evidence->imported->len == 0 && smoke->manifest->binaries->len == 0)
        return wy_result_fail(smoke->context->result, WY_FAULT_PACKAGE,
                              "the wheel holds nothing to import");
    wy_strings_extend(evidence->operators, smoke->settings->ops);
    json_object_set_new(smoke->question, "import", wy_json_strings(evidence->imported));
    json_object_set_new(smoke->question, "ops", wy_json_strings(evidence->operators));

    g_autofree char *names = wy_strings_join(evidence->imported, ", ");
    g_autofree char *what = g_strdup_printf("`import %s`", names);
    g_autoptr(json_t) answer = act(smoke, "package", what, error);
    if (answer)
        json_object_set(smoke->question, "dll_folders", json_object_get(answer, "dll_folders"));
    return answer;
}

static bool is_needed_by_another(const WyManifest *manifest, const WyBinary *binary)
{
    g_autofree char *name = wy_binary_name(binary);
    WY_EACH (const WyBinary, other, manifest->binaries)
        WY_EACH (const char, needed, other->needed)
            if (other != binary &&
                (binary->format == WY_BINARY_PE ? g_ascii_strcasecmp : strcmp)(needed, name) == 0)
                return true;
    return false;
}

/* Each after torch alone: _cpu and _cuda twins register the same operators, and abort together. */
static bool load_the_rest(Smoke *smoke, GError **error)
{
    WyEvidence *evidence = smoke->evidence;
    WY_EACH (const WyBinary, binary, smoke->manifest->binaries) {
        if (binary->program || !wy_binary_is_library_name(binary->path) ||
            wy_strings_has(evidence->loaded, binary->path) ||
            is_needed_by_another(smoke->manifest, binary))
            continue;
        if (wy_strings_match(smoke->settings->skip_load, binary->path)) {
            wy_strings_addf(evidence->waivers, "%s was not loaded (smoke.skip_load)", binary->path);
            continue;
        }
        json_object_set_new(smoke->question, "binary", wy_json_string(binary->path));
        g_autofree char *what = g_strdup_printf("loading %s", binary->path);
        g_autoptr(json_t) answer = act(smoke, "binary", what, error);
        if (!answer)
            return false;
    }
    return true;
}

static bool run_script(Smoke *smoke, const WyTorchCheck *torch_check, GError **error)
{
    const char *name = smoke->settings->script;
    g_autofree char *script = name ? wy_attempt_input(smoke->context->attempt, name) : NULL;
    json_object_set_new(smoke->question, "script", wy_json_string(script));
    g_autoptr(json_t) answer = name ? act(smoke, "script", name, error) : NULL;
    if (name && !answer)
        return false;

    smoke->evidence->ran_script = name;
    if (smoke->gpu && json_is_true(json_object_get(answer, "used_gpu"))) {
        smoke->evidence->gpu = g_strdup(torch_check->gpu);
        smoke->evidence->driver = g_strdup(wy_json_get_string(answer, "driver"));
    } else if (smoke->gpu && smoke->settings->gpu == WY_SMOKE_GPU_REQUIRED) {
        return wy_result_fail(
            smoke->context->result, WY_FAULT_PACKAGE,
            "smoke.gpu is required, but nothing used the GPU; run a kernel in smoke.script");
    }
    return true;
}

static bool exercise(Smoke *smoke, const WyTorchCheck *torch_check, GError **error)
{
    if (smoke->settings->import_needs_gpu && !smoke->gpu) {
        wy_strings_add(
            smoke->evidence->waivers,
            "only its binaries were loaded: importing it needs a GPU (smoke.import_needs_gpu)");
        return load_the_rest(smoke, error);
    }
    return import_package(smoke, error) && load_the_rest(smoke, error) &&
           run_script(smoke, torch_check, error);
}

static WyEvidence *evidence_new(const WyStageContext *context, const WyTorchCheck *torch_check,
                                GError **error)
{
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(NULL);
    const WyProfile *profile = wy_profile_set_add_probed(profile_set, torch_check->site, error);
    if (!profile)
        return NULL;
    const WyRecipe *recipe = &context->spec->recipe;
    WyEvidence *evidence = wy_evidence_new();
    wy_record_assign(&wy_build_config_type, &evidence->target, &context->spec->target);
    evidence->profile = g_strdup(profile->key);
    evidence->official = wy_stage_has_official_torch(context);
    evidence->interpreter = g_strdup(torch_check->interpreter);
    wy_strings_extend(evidence->skip_load, recipe->smoke.skip_load);
    if (recipe->audit.gpu_code == WY_GPU_CODE_JIT)
        wy_strings_add(evidence->waivers, WY_JIT_WAIVER);
    return evidence;
}

/* Of UTF-16, Python would say only that it has null bytes. */
static bool check_script(const WyStageContext *context, const char *name, GError **error)
{
    g_autofree char *script = wy_attempt_input(context->attempt, name);
    g_autoptr(GString) text = wy_text_file_read(script, name, WY_MAX_METADATA_BYTES, error);
    return text;
}

/* If torch does not import beside the wheel, an environment without it shows whose fault it is. */
static void blame_broken_torch(const WyStageContext *context)
{
    if (wy_stage_can_import_torch(context))
        return;
    g_autoptr(GHashTable) env = wy_map_copy(context->env);
    WyStageContext alone = *context;
    alone.env = env;
    alone.python = NULL;
    if (make_environment(&alone, "torch-alone", NULL))
        wy_stage_import_torch(&alone, NULL);
    g_free(alone.python);
}

bool wy_stage_smoke(WyStageContext *context, GError **error)
{
    const WySmokeSettings *settings = &context->spec->recipe.smoke;
    if (settings->script && !check_script(context, settings->script, error))
        return false;

    g_autofree char *blob = wy_attempt_input(context->attempt, WY_BLOB_WHEEL);
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(context->spec->wheel, error);
    g_autofree char *wheel = wy_stage_path(context, context->spec->wheel);
    g_autoptr(WyManifest) manifest =
        name && wy_file_link(blob, wheel, error) ? wy_manifest_read(wheel, NULL, error) : NULL;

    g_autoptr(WyTorchCheck) torch_check = manifest && make_environment(context, "env", error)
                                              ? wy_stage_check_torch(context, WY_TORCH_READ, error)
                                              : NULL;
    g_autoptr(WyEvidence) evidence = torch_check ? evidence_new(context, torch_check, error) : NULL;
    if (!evidence)
        return false;

    g_autoptr(json_t) question = json_object();
    Smoke smoke = {context, settings, manifest, evidence, question};
    if (!choose_gpu(&smoke, torch_check) || !install_wheel(&smoke, wheel, error) ||
        !provide_driver_stub(&smoke, torch_check, error))
        return false;
    if (!exercise(&smoke, torch_check, error)) {
        blame_broken_torch(context);
        return false;
    }
    wy_strings_sort(evidence->loaded);
    context->result->evidence = g_steal_pointer(&evidence);
    return true;
}
