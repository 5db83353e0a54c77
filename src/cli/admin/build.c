/* `wheelyard build`: the coordinator and a worker in one process, joined by a pair of sockets. */
#include "local.h"
#include "wheelyard/cli/admin/commands.h"
#include "wheelyard/cli/release/release.h"

#include "wheelyard/cli/release/targets.h"
#include "wheelyard/server/coordinator/coordinator.h"
#include "wheelyard/util/os/signals.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/worker/agent.h"

#include <inttypes.h>

typedef struct {
    WyCoordinator *coordinator;
    WyAgent *agent;
    WyClient *client;
    WyStatus *status;
    WyProgress *progress;
    WySignals signals;
    uv_timer_t poll;
    int64_t changes;   /* the store's, when the status was last read */
    uint64_t stale_at; /* when it is read again even with none */
    bool ending;
    GError *error;
} Build;

static void end(Build *build)
{
    if (build->ending)
        return;
    build->ending = true;
    wy_signals_close(&build->signals);
    uv_close((uv_handle_t *)&build->poll, NULL);
    g_clear_pointer(&build->progress, wy_progress_free);
    if (build->agent)
        wy_agent_stop(build->agent);
    wy_coordinator_stop(build->coordinator);
}

static void refresh(Build *build)
{
    WyStatus *status = wy_status_refresh(build->client, build->status->release, &build->error);
    if (status) {
        wy_status_free(build->status);
        build->status = status;
        wy_progress_show(build->progress, status);
    }
    if (!status || (status->finished && !wy_cli_targets_are_busy(build->client)))
        end(build);
}

/* A build is hours of nothing but the times going on, and those are shown in seconds. */
static void on_poll(uv_timer_t *poll)
{
    Build *build = poll->data;
    int64_t changes = wy_store_changes(wy_coordinator_api(build->coordinator)->store);
    if (changes == build->changes && uv_now(poll->loop) < build->stale_at)
        return;
    build->changes = changes;
    build->stale_at = uv_now(poll->loop) + 1000;
    refresh(build);
}

static void on_interrupt(void *context)
{
    Build *build = context;
    g_autoptr(json_t) reply =
        wy_client_post(build->client, json_object(), &build->error, "/releases/%" PRId64 "/cancel",
                       build->status->release);
    if (reply)
        refresh(build);
    end(build);
}

static void on_failed(void *context, const GError *error)
{
    Build *build = context;
    if (!build->error)
        build->error = g_error_copy(error);
    end(build);
}

static bool begin(Build *build)
{
    uv_os_sock_t pair[2];
    if (uv_socketpair(SOCK_STREAM, 0, pair, UV_NONBLOCK_PIPE, UV_NONBLOCK_PIPE) != 0)
        return wy_fail(&build->error, WY_ERROR_FAILED, "cannot make a pair of sockets");
    wy_coordinator_adopt(build->coordinator, pair[0]);
    wy_agent_adopt(build->agent, pair[1]);

    build->progress = wy_progress_new();
    uv_timer_start(&build->poll, on_poll, 0, MAX(WY_POLL_MS, build->status->cells->len));
    wy_coordinator_run_release(build->coordinator, build->status->release);
    return true;
}

WyExitStatus wy_local_work_here(WyCli *cli, const WyLocalRun *run, GError **error)
{
    uv_loop_t *loop = uv_default_loop();
    Build build = {.poll.data = &build};
    WyCoordinatorOptions options = {cli->state, wy_system_program(), .failed = on_failed,
                                    .context = &build};
    g_autoptr(WyWorkerConfig) config = wy_worker_config_from_flags(run->worker, error);
    if (!config || !wy_address_parse("0", &options.http, error))
        return WY_EXIT_ERROR;
    g_autoptr(WyCoordinator) coordinator = build.coordinator =
        wy_coordinator_start(loop, &options, error);
    if (!coordinator)
        return WY_EXIT_ERROR;

    g_autoptr(WyClient) client = build.client = wy_client_over(wy_coordinator_api(coordinator));
    uv_timer_init(loop, &build.poll);
    wy_signals_watch(&build.signals, loop, on_interrupt, &build);
    bool begun = (build.agent = wy_agent_new(loop, g_steal_pointer(&config), &build.error)) &&
                 (build.status = run->start(cli, client, run->context, &build.error)) &&
                 begin(&build);
    if (!begun)
        end(&build);
    uv_run(loop, UV_RUN_DEFAULT);

    g_clear_pointer(&build.agent, wy_agent_free);
    g_autoptr(WyStatus) status = build.status;
    if (build.error) {
        g_propagate_error(error, build.error);
        return WY_EXIT_ERROR;
    }
    return run->conclude ? run->conclude(cli, client, status, run->context)
                         : wy_status_conclude(cli, client, status, true);
}

static bool is_served(const char *state)
{
    g_autofree char *path = wy_path(state, WY_STATE_ADDRESS);
    g_autoptr(WyCoordinatorAddress) address =
        wy_record_load(&wy_coordinator_address_type, path, NULL);
    return address && address->workers;
}

typedef struct {
    const WyMatrix *matrix;
    const WySubmitFlags *flags;
} Request;

static WyStatus *submit_attached(WyCli *cli, WyClient *client, const void *context, GError **error)
{
    const Request *request = context;
    return wy_cli_submit_matrix(client, request->matrix, request->flags, true, error);
}

static bool take_example(WyCli *cli, bool example, GError **error)
{
    if (example == (cli->arguments->len > 0))
        return wy_fail(
            error, WY_ERROR_INPUT,
            "give one of a matrix, a source and --example; see `wheelyard build --help`");
    char *path = example ? wy_system_find_example(error) : NULL;
    if (path)
        g_ptr_array_add(cli->arguments, path);
    return cli->arguments->len > 0;
}

WyExitStatus wy_cli_build(WyCli *cli, GError **error)
{
    g_auto(WySubmitFlags) flags = {0};
    g_auto(WyWorkerFlags) worker = {0};
    g_auto(WyInferFlags) infer = {0};
    gboolean example = false;
    enum { SUBMIT = 1, INFER = SUBMIT + WY_SUBMIT_OPTIONS, WORKER = INFER + WY_INFER_OPTIONS };
    GOptionEntry options[WORKER + G_N_ELEMENTS(worker.entries)] = {
        {"example", 0, 0, G_OPTION_ARG_NONE, &example,
         "Build the example that comes with wheelyard"}};
    wy_submit_flags_entries(&flags, options + SUBMIT);
    wy_infer_flags_entries(&infer, options + INFER);
    memcpy(options + WORKER, wy_worker_flags_entries(&worker), sizeof worker.entries);
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 0, 1, error) ||
        !take_example(cli, example, error) || !wy_cli_resolve_matrix(cli, &infer, &worker, error))
        return WY_EXIT_ERROR;
    flags.no_cache = worker.no_cache;

    /* A mistake in the matrix is found before any state folder is made. */
    g_autoptr(WyMatrix) matrix =
        wy_cli_load_matrix(wy_cli_argument(cli, 0), worker.torch_index, error);
    g_autoptr(GPtrArray) plan = matrix ? wy_cli_plan_only(matrix, flags.only, error) : NULL;
    if (!plan)
        return WY_EXIT_ERROR;
    if (cli->server && *cli->server)
        return wy_cli_submit_and_show(cli, matrix, &flags, true, error);

    const Request request = {matrix, &flags};
    WyExitStatus status = wy_local_work_here(
        cli, &(WyLocalRun){.worker = &worker, .start = submit_attached, .context = &request},
        error);
    if (!g_error_matches(*error, WY_ERROR, WY_ERROR_BUSY) || !is_served(cli->state))
        return status;
    g_clear_error(error);
    fprintf(stderr, "A coordinator serves %s, so its workers will build this.\n", cli->state);
    return wy_cli_submit_and_show(cli, matrix, &flags, true, error);
}
