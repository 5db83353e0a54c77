#include "wheelyard/build/toolchain/compiler.h"

#include "wheelyard/build/toolchain/msvc.h"
#include "wheelyard/build/toolchain/toolkit.h"
#include "wheelyard/util/formats/version.h"

static void name_compiler(WyStageContext *context, const GPtrArray *argv)
{
    g_autofree char *banner =
        wy_command_output(&(WyCommand){argv, context->env, .timeout_s = WY_ASK_TIMEOUT_S}, NULL);
    wy_take(&context->result->environment->compiler, banner ? wy_capture("^(.+)", banner) : NULL);
}

/* Visual Studio's installer keeps vswhere in one place, so without it there is no Visual Studio. */
static GPtrArray *find_toolsets(const WyStageContext *context, GError **error)
{
    const char *programs = g_hash_table_lookup(context->env, "PROGRAMFILES(X86)");
    g_autofree char *vswhere =
        wy_path(programs ? programs : "", "Microsoft Visual Studio", "Installer", "vswhere.exe");
    if (!programs || !wy_file_exists(vswhere))
        return wy_record_list(&wy_toolset_type);

    /* Without -products, it leaves out the Build Tools. */
    g_autoptr(GPtrArray) argv =
        wy_strings_of(vswhere, "-products", "*", "-prerelease", "-format", "json", "-utf8");
    g_autofree char *listed =
        wy_command_output(&(WyCommand){argv, context->env, .timeout_s = WY_ASK_TIMEOUT_S}, error);
    return listed ? wy_msvc_toolsets(listed, error) : NULL;
}

static bool enter(WyStageContext *context, const WyToolset *toolset, GError **error)
{
    wy_attempt_say("entering %s, with MSVC %s", toolset->product, toolset->version);
    g_autofree char *script =
        wy_path(toolset->installation, "VC", "Auxiliary", "Build", "vcvarsall.bat");
    g_autoptr(json_t) question = json_pack("{ssss}", "script", script, "toolset", toolset->version);
    const WyStep step = {"entering Visual Studio", WY_FAULT_FARM, .timeout_s = WY_ASK_TIMEOUT_S};
    if (!wy_stage_ask_for_variables(context, &step, "vcvars", "enter", question, error))
        return false;

    /* Otherwise setuptools enters the newest toolset over this one, and torch's builder refuses. */
    wy_map_set(context->env, "DISTUTILS_USE_SDK", "1");
    wy_map_set(context->env, "VSLANG", "1033"); /* errors in English, which we can explain */
    wy_setf(&context->result->environment->compiler, "MSVC %s (%s)", toolset->version,
            toolset->product);
    return true;
}

static void add_flag(WyStageContext *context, const char *variable, const char *flag,
                     const char *reason)
{
    const char *rest = g_hash_table_lookup(context->env, variable);
    g_hash_table_replace(context->env, g_strdup(variable), g_strjoin(" ", flag, rest, NULL));
    wy_attempt_say("adding %s to %s, since %s", flag, variable, reason);
}

/* torch's builder passes neither. In variables, they reach even a compile that has no launcher. */
static void add_cuda_flags(WyStageContext *context)
{
    const WyBuildConfig *target = &context->spec->target;
    if (wy_version_compare(target->cuda, "13.2") >= 0)
        add_flag(context, "CL", "/Zc:preprocessor",
                 "this toolkit's headers refuse cl's traditional preprocessor");
    if (wy_version_compare(target->torch, "2.9") >= 0)
        add_flag(context, "NVCC_PREPEND_FLAGS", "-DUSE_CUDA",
                 "without it this torch's headers do not compile under nvcc and MSVC");
}

static bool prepare_msvc(WyStageContext *context, const char *toolkit, GError **error)
{
    g_autoptr(GString) host_config = toolkit ? wy_toolkit_host_config(toolkit, error) : NULL;
    g_autoptr(GPtrArray) toolsets = !toolkit || host_config ? find_toolsets(context, error) : NULL;
    const WyToolset *toolset =
        toolsets ? wy_msvc_choose(toolsets, host_config ? host_config->str : NULL, error) : NULL;
    if (toolkit) {
        wy_map_set(context->env, "CUDA_PATH", toolkit);
        add_cuda_flags(context);
    }
    return toolset && enter(context, toolset, error);
}

bool wy_host_compiler_prepare(WyStageContext *context, const char *toolkit, GError **error)
{
    if (!wy_stage_is_windows(context)) {
        g_autoptr(GPtrArray) argv = wy_strings_of("sh", "-c", "${CXX:-c++} --version");
        name_compiler(context, argv);
        return true;
    }

    /* setup.py and torch's ninja files would otherwise be read and written in a code page. */
    wy_map_set(context->env, "PYTHONUTF8", "1");
    const char *chosen = g_hash_table_lookup(context->env, "CC");
    if (toolkit || !chosen || wy_matches("(?i)\\b(clang-)?cl(\\.exe)?$", chosen))
        return prepare_msvc(context, toolkit, error);
    g_autoptr(GPtrArray) argv = wy_strings_of(chosen, "--version");
    name_compiler(context, argv);
    return true;
}
