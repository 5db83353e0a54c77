/* The start of an attempt's child on a worker, and how its stages run things. */
#include "wheelyard/build/runner/stage_context.h"

#include "wheelyard/build/runner/saved_workspace.h"
#include "wheelyard/build/runner/variables.h"
#include "wheelyard/build/stages/smoke_windows.h"
#include "wheelyard/compat/doctor/failure.h"
#include "wheelyard/util/base/embedded.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/worker/agent.h"

#include <glib/gstdio.h>

#define CONTROL_TIMEOUT_S 600

bool wy_stage_is_windows(const WyStageContext *context)
{
    return wy_equal(context->spec->target.os, "windows");
}

bool wy_stage_has_official_torch(const WyStageContext *context)
{
    return !context->config->python && !context->spec->target.torch_source;
}

char *wy_stage_path(const WyStageContext *context, const char *name)
{
    return wy_path(context->attempt->folder, name);
}

void wy_stage_prepend(WyStageContext *context, const char *variable, const char *folder)
{
    const char *rest = g_hash_table_lookup(context->env, variable);
    g_autofree char *joined = g_strjoin(G_SEARCHPATH_SEPARATOR_S, folder, rest, NULL);
    wy_map_set(context->env, variable, joined);
}

void wy_stage_use_python(WyStageContext *context, const char *python)
{
    g_autofree char *programs = g_path_get_dirname(python);
    wy_set(&context->python, python);
    wy_stage_prepend(context, "PATH", programs);
}

bool wy_stage_run(WyStageContext *context, const WyStep *step, const GPtrArray *argv,
                  GError **error)
{
    const char *folder = step->folder ? step->folder : context->attempt->folder;
    g_autoptr(WyExit) exit =
        wy_command_run(&(WyCommand){argv, context->env, folder, step->timeout_s, true}, error);
    if (!exit || wy_exit_ok(exit))
        return exit;

    if (exit->timed_out) {
        g_autofree char *limit = wy_text_duration(step->timeout_s);
        return wy_result_fail(context->result, step->fault, "%s timed out after %s", step->what,
                              limit);
    }
    if (exit->signal) {
        g_autofree char *how = wy_exit_describe(exit);
        g_autofree char *thrown = wy_capture("(?m)^ +what\\(\\): +(.+)", exit->log->str);
        return wy_result_fail(context->result, step->fault, "%s %s%s%s", step->what, how,
                              thrown ? ": " : "", thrown ? thrown : "");
    }
    g_autofree char *cause = wy_failure_explain(exit->log->str);
    return wy_result_fail(context->result, step->fault, "%s failed: %s", step->what, cause);
}

json_t *wy_stage_ask(WyStageContext *context, const WyStep *step, const char *name,
                     const char *action, const json_t *question, GError **error)
{
    g_autofree char *embedded = g_strdup_printf("workers/%s.py", name);
    g_autofree char *script = g_strdup_printf("%s/wheelyard_%s.py", context->attempt->folder, name);
    g_autofree char *asked = wy_stage_path(context, "question.json");
    g_autofree char *answered = wy_stage_path(context, "answer.json");
    g_autofree char *text = question ? wy_json_text(question) : g_strdup("{}");
    g_remove(answered);
    if (!wy_file_write(script, wy_embedded(embedded)->data, -1, error) ||
        !wy_file_write(asked, text, -1, error))
        return NULL;

    g_autoptr(GPtrArray) argv =
        wy_strings_of(context->python, "-u", script, action, asked, answered);
    if (!wy_stage_run(context, step, argv, error))
        return NULL;
    json_t *answer = json_load_file(answered, 0, NULL);
    if (!answer)
        wy_result_set_fault(context->result, step->fault,
                            "%s ended the interpreter before it was done", step->what);
    return answer;
}

bool wy_stage_ask_for_variables(WyStageContext *context, const WyStep *step, const char *name,
                                const char *action, const json_t *question, GError **error)
{
    g_autoptr(json_t) variables = wy_stage_ask(context, step, name, action, question, error);
    const char *variable;
    const json_t *value;
    json_object_foreach (variables, variable, value)
        wy_map_set(context->env, variable, json_string_value(value));
    return variables;
}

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

WyTorchCheck *wy_stage_check_torch(WyStageContext *context, GError **error)
{
    wy_attempt_say("importing torch, as a control");
    const WyStep step = {"torch itself is broken here, not the wheel: `import torch`",
                         WY_FAULT_TORCH, .timeout_s = CONTROL_TIMEOUT_S};
    g_autoptr(json_t) answer = wy_stage_ask(context, &step, "torch_check", "describe", NULL, error);
    if (!answer)
        wy_windows_explain_torch_check(context);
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

/* A fault of the farm's is tried again, and is not worth a shell. */
static void keep_for_a_shell(const WyStageContext *context, bool done)
{
    const char *root = context->attempt->folder;
    WyFault fault = context->result->fault;
    if (done && context->spec->stage == WY_STAGE_SMOKE) {
        wy_saved_workspace_discard(context->spec);
    } else if (done || (context->python && fault && fault != WY_FAULT_FARM)) {
        wy_process_kill_descendants(uv_os_getpid());
        wy_saved_workspace_save(context->spec, context->result->reason, root,
                                context->source ? context->source : root, context->env);
    }
}

static bool run_stage(WyAttempt *attempt, GError **error)
{
    g_autofree char *config_path = wy_path(attempt->folder, "..", WY_WORKER_CONFIG);
    g_autoptr(WyWorkerConfig) config = wy_record_load(&wy_worker_config_type, config_path, error);
    g_autofree char *uv = config ? wy_system_find_uv(error) : NULL;
    if (!uv)
        return false;

    g_autoptr(GHashTable) env = wy_variables_of_stage(config);
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)wy_lock_release);
    WyStageContext context = {attempt, attempt->spec, attempt->result, config,
                              uv,      .env = env,    .held = held};
    bool done = wy_venv_add_farm_wheels(&context, error) &&
                (attempt->spec->stage == WY_STAGE_BUILD ? wy_stage_build(&context, error)
                                                        : wy_stage_smoke(&context, error));
    keep_for_a_shell(&context, done);
    g_free(context.python);
    g_free(context.source);
    return done;
}

int wy_agent_attempt(const char *folder)
{
    return wy_attempt_main(folder, folder, run_stage);
}
