#include "workspace.h"

#include "wheelyard/build/runner/supervisor.h"
#include "wheelyard/build/runner/variables.h"
#include "wheelyard/util/os/usage.h"

#define DEFAULT_SILENCE_S 7200

struct WyRun {
    uv_loop_t *loop;
    const WyWorkspace *workspace;
    char *folder, *name;
    WySupervisor *child;
    WyRunEnded ended;
    void *context;
    WyResult *result;
    int64_t silence_s, memory_kills, jobs;
    bool killed;
};

static void run_free(WyRun *run)
{
    g_free(run->folder);
    g_free(run->name);
    g_free(run);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyRun, run_free)

static void on_gone(const char *how, void *context)
{
    g_autoptr(WyRun) run = context;
    run->ended(run->result, run->context);
}

/* The attempt itself was ended, so it has left no result that would say why. */
static void explain_death(const WyRun *run, bool timed_out)
{
    WyResult *result = run->result;
    if (timed_out) {
        g_autofree char *limit = wy_text_duration(run->silence_s);
        wy_result_set_fault(result, WY_FAULT_PACKAGE,
                            "it printed nothing for %s; if that is usual, raise build.silence",
                            limit);
    } else if (!run->killed && wy_usage_memory_kills() > run->memory_kills) {
        wy_result_set_fault(result, WY_FAULT_FARM, "memory ran out: %s", result->reason);
        result->out_of_memory = true;
        result->jobs = run->jobs;
    }
}

static void on_exited(const char *how, bool timed_out, void *context)
{
    WyRun *run = context;
    const WyContainer *container = run->workspace->container;
    run->child = NULL;
    run->result = wy_attempt_result(run->folder, how);
    if (how)
        explain_death(run, timed_out);
    wy_workspace_mask(run->workspace, run->result);

    /* The child was only the engine's client, and a container may outlive that. */
    g_autoptr(GPtrArray) argv =
        how && container ? wy_container_removal(container, run->name) : NULL;
    g_autofree char *log = wy_path(run->folder, "removal.log");
    g_autoptr(GHashTable) env = wy_variables_of_attempt(run->workspace->config);
    if (!argv || !wy_child_start(run->loop, &(WyCommand){argv, env}, log, on_gone, run, NULL))
        on_gone(NULL, run);
}

WyRun *wy_run_start(uv_loop_t *loop, const WyWorkspace *workspace, const char *folder,
                    const WyJobSpec *spec, WyRunEnded ended, void *context, GError **error)
{
    const WyBuildSettings *build = &spec->recipe.build;
    g_autoptr(WyRun) run = g_new(WyRun, 1);
    *run = (WyRun){.loop = loop,
                   .workspace = workspace,
                   .folder = g_strdup(folder),
                   .name = g_uuid_string_random(),
                   .ended = ended,
                   .context = context,
                   .silence_s = build->silence ? build->silence : DEFAULT_SILENCE_S,
                   .memory_kills = wy_usage_memory_kills()};
    const WyCapabilities *capabilities = workspace->capabilities;
    if (spec->stage == WY_STAGE_BUILD)
        run->jobs = wy_job_spec_compile_jobs(spec, capabilities->cores, capabilities->memory,
                                             capabilities->slots);

    g_autoptr(GPtrArray) argv =
        workspace->container
            ? wy_container_command(workspace->container, run->name, "attempt", folder)
            : wy_strings_of(workspace->program, "attempt", folder);
    g_autoptr(GHashTable) env = wy_variables_of_attempt(workspace->config);
    g_autofree char *log = wy_path(folder, WY_ATTEMPT_LOG);
    const WySupervision options = {.argv = argv,
                                   .env = env,
                                   .log = log,
                                   .trim_log = true,
                                   .silence_s = run->silence_s,
                                   .exited = on_exited,
                                   .context = run};
    run->child = wy_supervisor_start(loop, &options, error);
    return run->child ? g_steal_pointer(&run) : NULL;
}

void wy_run_kill(WyRun *run)
{
    run->killed = true;
    wy_supervisor_kill(run->child);
}
