/* The build stage: from a snapshot to a raw wheel. */
#include "wheelyard/build/launcher/launcher.h"
#include "wheelyard/build/stages/stages.h"

#include "build_steps.h"
#include "wheelyard/build/toolchain/compiler.h"
#include "wheelyard/util/base/text_file.h"
#include "wheelyard/util/os/script.h"
#include "wheelyard/util/os/tree.h"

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
           wy_launcher_look_again(context, error);
}

/* `*wheel` becomes the wheel's path, unless only the preflight or help was asked for. */
static bool run_backend(WyStageContext *context, char **wheel, GError **error)
{
    g_autoptr(GPtrArray) asked = wy_strings_new();
    if (!wy_backend_meet_requirements(context, asked, error))
        return false;
    if (context->spec->helps)
        return wy_build_help(context, asked, error);
    if (!wy_preflight_run(context, asked, error) || !wy_build_invite_help(context, error))
        return false;
    if (context->spec->recipe.build.preflight == WY_PREFLIGHT_ONLY)
        return true;
    wy_attempt_say("building the wheel");
    g_autofree char *folder = wy_stage_path(context, "dist");
    *wheel = wy_backend_build(context, asked, folder, error);
    wy_launcher_report(context);
    if (!wy_launcher_check_hits(context))
        return false;
    if (*wheel)
        wy_launcher_warn_of_failures(context);
    return *wheel;
}

static bool keeps_to_stable_abi(const WyStageContext *context, const WyAbiRange *range)
{
    WyTorchHeaders headers = wy_launcher_torch_headers(context);
    return headers == WY_TORCH_HEADERS_DECLARED ||
           (headers == WY_TORCH_HEADERS_STABLE && range->torch == WY_ABI_EXTENT_NEWER);
}

static bool output_wheel(WyStageContext *context, const char *path, GError **error)
{
    WyResult *result = context->result;
    g_autofree char *filename = g_path_get_basename(path);
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, error);
    if (!name)
        return false;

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

static bool build(WyStageContext *context, WyTorchLook look, GError **error)
{
    /* The profile comes first: users will have torch as it is now, whatever build.before does. */
    g_autoptr(WyTorchCheck) torch_check = wy_stage_check_torch(context, look, error);
    if (!torch_check || !wy_build_compilers_set_up(context, torch_check, error) ||
        !wy_build_output_profile(context, torch_check, error) ||
        !wy_backend_adjust_pythons(context, error))
        return false;

    g_autofree char *wheel = NULL;
    if (!run_before(context, error))
        return false;
    if (!run_backend(context, &wheel, error)) {
        wy_build_add_advice(context);
        return false;
    }
    if (!wheel)
        return true;
    if (context->spec->recipe.build.repair)
        wy_take(&wheel, wy_repair_wheel(context, torch_check, wheel, error));
    return wheel && output_wheel(context, wheel, error);
}

/* torch is imported by itself only if the build fails, and with none of the build's variables. */
static bool build_or_blame_torch(WyStageContext *context, GError **error)
{
    g_autoptr(GHashTable) env = wy_map_copy(context->env);
    if (build(context, WY_TORCH_READ, error))
        return true;
    WyStageContext alone = *context;
    alone.env = env;
    if (context->result->fault != WY_FAULT_TORCH && !wy_stage_can_import_torch(&alone))
        wy_stage_import_torch(&alone, NULL);
    return false;
}

bool wy_stage_build(WyStageContext *context, GError **error)
{
    const WyJobSpec *spec = context->spec;
    context->result->environment = wy_environment_new();
    g_autofree char *snapshot = wy_attempt_input(context->attempt, WY_BLOB_SOURCE);
    g_autofree char *tree = wy_stage_path(context, "source");
    context->source = wy_path(tree, spec->source.subdir);
    g_autofree char *python =
        wy_tree_unpack(snapshot, tree, error) ? wy_build_python_provide(context, error) : NULL;
    if (!python)
        return false;
    wy_stage_use_python(context, python);

    /* Only an import gives torch's architectures, or shows it whole before the build edits it. */
    bool wants_archs =
        wy_build_config_has_cuda(&spec->target) && !spec->recipe.build.gpu_archs->len;
    return wants_archs || wy_build_may_change_python(context)
               ? build(context, WY_TORCH_IMPORT, error)
               : build_or_blame_torch(context, error);
}
