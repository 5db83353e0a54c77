#include "wheelyard/build/toolchain/torch_check.h"

#include "wheelyard/build/toolchain/toolkit.h"
#include "wheelyard/compat/doctor/environment_check.h"
#include "wheelyard/util/formats/version.h"

static const WyStep import_step = {"torch itself is broken here, not the wheel: `import torch`",
                                   WY_FAULT_TORCH, .timeout_s = 600};

static const WyField wy_torch_check_fields[] = {
    WY_FIELD(WyTorchCheck, torch),
    WY_FIELD(WyTorchCheck, cuda),
    WY_FIELD(WyTorchCheck, python),
    WY_FIELD(WyTorchCheck, interpreter),
    WY_FIELD(WyTorchCheck, glibc),
    WY_FIELD(WyTorchCheck, site),
    WY_FIELD(WyTorchCheck, gpu_archs),
    WY_FIELD(WyTorchCheck, packages),
    WY_FIELD(WyTorchCheck, gpu),
    WY_FIELD(WyTorchCheck, capability),
    {0},
};
WY_DEFINE_RECORD(WyTorchCheck, wy_torch_check);

/* On Windows, `import torch` names only the DLL that it was loading, not what is missing. */
static void explain_missing_dll(WyStageContext *context)
{
    const char *reason = context->result->reason;
    if (!reason || !wy_matches("WinError 126|DLL load failed", reason))
        return;
    g_autoptr(WyProbe) probe = wy_probe_run(context->python, context->env, NULL);
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(NULL);
    g_autoptr(WyEnvironmentCheck) check =
        probe ? wy_environment_check_run(probe, &probe->stack, profile_set) : NULL;
    const char *fault = check ? wy_list_at(check->torch_faults, 0) : NULL;
    if (fault)
        wy_result_set_fault(context->result, WY_FAULT_TORCH,
                            "torch itself is broken here, not the wheel: %s", fault);
}

/* The attempt's folder has the compilers' link to torch, which -c would put first on the path. */
static GPtrArray *import_command(const WyStageContext *context)
{
    return wy_strings_of(context->python, "-c", "import sys; del sys.path[0]; import torch");
}

bool wy_stage_can_import_torch(const WyStageContext *context)
{
    g_autoptr(GPtrArray) argv = import_command(context);
    g_autoptr(WyExit) exit =
        wy_command_run(&(WyCommand){argv, context->env, .timeout_s = import_step.timeout_s}, NULL);
    return exit && wy_exit_ok(exit);
}

bool wy_stage_import_torch(WyStageContext *context, GError **error)
{
    wy_attempt_say("checking that torch imports by itself");
    g_autoptr(GPtrArray) argv = import_command(context);
    if (wy_stage_run(context, &import_step, argv, error))
        return true;
    explain_missing_dll(context);
    return false;
}

WyTorchCheck *wy_stage_check_torch(WyStageContext *context, WyTorchLook look, GError **error)
{
    wy_attempt_say("checking that torch is the cell's");
    g_autoptr(json_t) question =
        json_pack("{sb ss}", "import", look == WY_TORCH_IMPORT, "driver", wy_driver_name(context));
    g_autoptr(json_t) answer =
        wy_stage_ask(context, &import_step, "torch_check", "describe", question, error);
    if (!answer)
        explain_missing_dll(context);
    g_autoptr(WyTorchCheck) torch_check =
        answer ? wy_record_from_json(&wy_torch_check_type, answer, error) : NULL;
    if (!torch_check)
        return NULL;

    const WyBuildConfig *config = &context->spec->target;
    g_autofree char *torch = wy_version_public(torch_check->torch);
    g_autofree char *python = wy_python_minor(torch_check->python);
    if (wy_version_compare(torch, config->torch) == 0 &&
        wy_equal(torch_check->cuda, config->cuda) && wy_equal(python, config->python))
        return g_steal_pointer(&torch_check);
    wy_result_set_fault(
        context->result, WY_FAULT_TORCH,
        "the environment has torch %s for CUDA %s on Python %s, which is not the cell's",
        torch_check->torch, torch_check->cuda, torch_check->python);
    return NULL;
}
