#include "workspace.h"

#include "wheelyard/build/runner/variables.h"
#include "wheelyard/util/os/usage.h"

#define WATCH_MS 1000
#define DEFAULT_SILENCE_S 7200

struct WyRun {
    const WyWorkspace *workspace;
    char *folder, *log, *name;
    WyChild *child;
    WyRunEnded ended;
    void *context;
    WyResult *result;

    uv_timer_t watch;
    int64_t log_size, silent_s, silence_s; /* counted in looks, so a suspended machine is spared */
    int64_t memory_kills, jobs;
    bool killed;
};

static void on_closed(uv_handle_t *watch)
{
    WyRun *run = watch->data;
    g_free(run->folder);
    g_free(run->log);
    g_free(run->name);
    g_free(run);
}

static void on_gone(const char *how, void *context)
{
    WyRun *run = context;
    run->ended(run->result, run->context);
    uv_close((uv_handle_t *)&run->watch, on_closed);
}

/* The attempt itself was ended, so it has left no result that would say why. */
static void explain_death(const WyRun *run, WyResult *result)
{
    if (run->silent_s > run->silence_s) {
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

static void on_exited(const char *how, void *context)
{
    WyRun *run = context;
    const WyContainer *container = run->workspace->container;
    run->child = NULL;
    uv_timer_stop(&run->watch);
    run->result = wy_attempt_result(run->folder, how);
    if (how)
        explain_death(run, run->result);
    wy_workspace_mask(run->workspace, run->result);

    /* The child was only the engine's client, and a container may outlive that. */
    g_autoptr(GPtrArray) argv =
        how && container ? wy_container_removal(container, run->name) : NULL;
    g_autofree char *log = wy_path(run->folder, "removal.log");
    g_autoptr(GHashTable) env = wy_variables_of_attempt(run->workspace->config);
    if (!argv || !wy_child_start(run->watch.loop, &(WyCommand){argv, env}, log, on_gone, run, NULL))
        on_gone(NULL, run);
}

static void on_watch(uv_timer_t *watch)
{
    WyRun *run = watch->data;
    int64_t size = wy_file_size(run->log);
    run->silent_s = size == run->log_size ? run->silent_s + 1 : 0;
    run->log_size = size;
    if (run->silent_s > run->silence_s)
        wy_run_kill(run);
    else if (run->silent_s == 0)
        wy_attempt_trim_log(run->folder);
}

WyRun *wy_run_start(uv_loop_t *loop, const WyWorkspace *workspace, const char *folder,
                    const WyJobSpec *spec, WyRunEnded ended, void *context, GError **error)
{
    const WyBuildSettings *build = &spec->recipe.build;
    WyRun *run = g_new(WyRun, 1);
    *run = (WyRun){workspace,
                   g_strdup(folder),
                   wy_path(folder, "log"),
                   g_uuid_string_random(),
                   .ended = ended,
                   .context = context,
                   .watch.data = run,
                   .silence_s = build->silence ? build->silence : DEFAULT_SILENCE_S,
                   .memory_kills = wy_usage_memory_kills()};
    const WyCapabilities *capabilities = workspace->capabilities;
    if (spec->stage == WY_STAGE_BUILD)
        run->jobs = wy_job_spec_compile_jobs(spec, capabilities->cores, capabilities->memory,
                                             capabilities->slots);
    uv_timer_init(loop, &run->watch);

    g_autoptr(GPtrArray) argv =
        workspace->container
            ? wy_container_command(workspace->container, run->name, "attempt", folder)
            : wy_strings_of(workspace->program, "attempt", folder);
    g_autoptr(GHashTable) env = wy_variables_of_attempt(workspace->config);
    run->child = wy_child_start(loop, &(WyCommand){argv, env}, run->log, on_exited, run, error);
    if (!run->child) {
        uv_close((uv_handle_t *)&run->watch, on_closed);
        return NULL;
    }
    uv_timer_start(&run->watch, on_watch, WATCH_MS, WATCH_MS);
    return run;
}

void wy_run_kill(WyRun *run)
{
    run->killed = true;
    uv_timer_stop(&run->watch);
    if (run->child)
        wy_child_kill(run->child);
}
