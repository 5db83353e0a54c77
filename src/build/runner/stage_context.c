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

bool wy_work_is_windows(const WyWork *work)
{
    return wy_equal(work->order->target.os, "windows");
}

bool wy_work_has_official_torch(const WyWork *work)
{
    return !work->config->python && !work->order->target.torch_source;
}

char *wy_work_path(const WyWork *work, const char *name)
{
    return wy_path(work->attempt->folder, name);
}

void wy_work_prepend(WyWork *work, const char *variable, const char *folder)
{
    const char *rest = g_hash_table_lookup(work->env, variable);
    g_autofree char *joined = g_strjoin(G_SEARCHPATH_SEPARATOR_S, folder, rest, NULL);
    wy_map_set(work->env, variable, joined);
}

void wy_work_use_python(WyWork *work, const char *python)
{
    g_autofree char *programs = g_path_get_dirname(python);
    wy_set(&work->python, python);
    wy_work_prepend(work, "PATH", programs);
}

bool wy_work_run(WyWork *work, const WyStep *step, const GPtrArray *argv, GError **error)
{
    const char *folder = step->folder ? step->folder : work->attempt->folder;
    g_autoptr(WyExit) exit =
        wy_command_run(&(WyCommand){argv, work->env, folder, step->timeout_s, true}, error);
    if (!exit || wy_exit_ok(exit))
        return exit;

    if (exit->timed_out) {
        g_autofree char *limit = wy_text_duration(step->timeout_s);
        return wy_result_fail(work->result, step->fault, "%s timed out after %s", step->what,
                              limit);
    }
    if (exit->signal) {
        g_autofree char *how = wy_exit_describe(exit);
        g_autofree char *thrown = wy_capture("(?m)^ +what\\(\\): +(.+)", exit->log->str);
        return wy_result_fail(work->result, step->fault, "%s %s%s%s", step->what, how,
                              thrown ? ": " : "", thrown ? thrown : "");
    }
    g_autofree char *cause = wy_failure_explain(exit->log->str);
    return wy_result_fail(work->result, step->fault, "%s failed: %s", step->what, cause);
}

json_t *wy_work_ask(WyWork *work, const WyStep *step, const char *name, const char *action,
                    const json_t *question, GError **error)
{
    g_autofree char *embedded = g_strdup_printf("workers/%s.py", name);
    g_autofree char *script = g_strdup_printf("%s/wheelyard_%s.py", work->attempt->folder, name);
    g_autofree char *asked = wy_work_path(work, "question.json");
    g_autofree char *answered = wy_work_path(work, "answer.json");
    g_autofree char *text = question ? wy_json_text(question) : g_strdup("{}");
    g_remove(answered);
    if (!wy_file_write(script, wy_embedded(embedded)->data, -1, error) ||
        !wy_file_write(asked, text, -1, error))
        return NULL;

    g_autoptr(GPtrArray) argv = wy_strings_of(work->python, "-u", script, action, asked, answered);
    if (!wy_work_run(work, step, argv, error))
        return NULL;
    json_t *answer = json_load_file(answered, 0, NULL);
    if (!answer)
        wy_result_set_fault(work->result, step->fault,
                            "%s ended the interpreter before it was done", step->what);
    return answer;
}

bool wy_work_ask_for_variables(WyWork *work, const WyStep *step, const char *name,
                               const char *action, const json_t *question, GError **error)
{
    g_autoptr(json_t) variables = wy_work_ask(work, step, name, action, question, error);
    const char *variable;
    const json_t *value;
    json_object_foreach (variables, variable, value)
        wy_map_set(work->env, variable, json_string_value(value));
    return variables;
}

static const WyField wy_control_fields[] = {
    WY_FIELD(WyControl, torch),
    WY_FIELD(WyControl, cuda),
    WY_FIELD(WyControl, python),
    WY_FIELD(WyControl, interpreter),
    WY_FIELD(WyControl, glibc),
    WY_FIELD(WyControl, site),
    WY_FIELD(WyControl, gpu_archs),
    WY_FIELD(WyControl, packages),
    WY_FIELD(WyControl, gpu),
    WY_FIELD(WyControl, capability),
    {0},
};
WY_DEFINE_RECORD(WyControl, wy_control);

WyControl *wy_work_control(WyWork *work, GError **error)
{
    wy_attempt_say("importing torch, as a control");
    const WyStep step = {"torch itself is broken here, not the wheel: `import torch`",
                         WY_FAULT_TORCH, .timeout_s = CONTROL_TIMEOUT_S};
    g_autoptr(json_t) answer = wy_work_ask(work, &step, "torch_check", "describe", NULL, error);
    if (!answer)
        wy_windows_explain_control(work);
    g_autoptr(WyControl) control =
        answer ? wy_record_from_json(&wy_control_type, answer, error) : NULL;
    if (!control)
        return NULL;

    const WyTarget *target = &work->order->target;
    g_autofree char *torch = wy_version_public(control->torch);
    g_autofree char *python = wy_python_minor(control->python);
    if (wy_version_compare(torch, target->torch) == 0 && wy_equal(control->cuda, target->cuda) &&
        wy_equal(python, target->python))
        return g_steal_pointer(&control);
    wy_result_set_fault(
        work->result, WY_FAULT_TORCH,
        "the environment has torch %s for CUDA %s on Python %s, which is not the cell's",
        control->torch, control->cuda, control->python);
    return NULL;
}

/* A fault of the farm's is tried again, and is not worth a shell. */
static void keep_for_a_shell(const WyWork *work, bool done)
{
    const char *root = work->attempt->folder;
    WyFault fault = work->result->fault;
    if (done && work->order->stage == WY_STAGE_SMOKE) {
        wy_kept_discard(work->order);
    } else if (done || (work->python && fault && fault != WY_FAULT_FARM)) {
        wy_process_kill_descendants(uv_os_getpid());
        wy_kept_save(work->order, work->result->reason, root, work->source ? work->source : root,
                     work->env);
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
    WyWork work = {attempt, attempt->order, attempt->result, config, uv, .env = env, .held = held};
    bool done = wy_venv_offer_farm_wheels(&work, error) &&
                (attempt->order->stage == WY_STAGE_BUILD ? wy_work_build(&work, error)
                                                         : wy_work_smoke(&work, error));
    keep_for_a_shell(&work, done);
    g_free(work.python);
    g_free(work.source);
    return done;
}

int wy_agent_attempt(const char *folder)
{
    g_autofree char *blobs = wy_path(folder, WY_WORKER_BLOBS);
    return wy_attempt_main(folder, blobs, run_stage);
}
