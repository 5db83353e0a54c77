/* The start of an attempt's child on a worker. */
#include "wheelyard/worker/agent.h"

#include "wheelyard/build/runner/saved_workspace.h"
#include "wheelyard/build/runner/variables.h"
#include "wheelyard/build/stages/stages.h"
#include "wheelyard/build/toolchain/venv.h"

/* A fault of the farm's is tried again, and is not worth a shell. */
static void save_for_a_shell(const WyStageContext *context, bool done)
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
    if (!attempt->spec->helps)
        save_for_a_shell(&context, done);
    g_free(context.python);
    g_free(context.source);
    return done;
}

int wy_agent_attempt(const char *folder)
{
    return wy_attempt_main(folder, folder, run_stage);
}
