/* `wheelyard build`: the coordinator and a worker in one process, joined by a pair of sockets. */
#include "release.h"
#include "release_commands.h"

#include "wheelyard/coordinator/coordinator.h"
#include "wheelyard/matrix/matrix.h"
#include "wheelyard/os/signals.h"
#include "wheelyard/os/system.h"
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

static void on_poll(uv_timer_t *poll)
{
    Build *build = poll->data;
    WyStatus *status = wy_status_refresh(build->client, build->status, &build->error);
    if (status) {
        wy_status_free(build->status);
        build->status = status;
        wy_progress_show(build->progress, status);
    }
    if (!status || status->finished)
        end(build);
}

static void on_interrupt(void *context)
{
    Build *build = context;
    g_autoptr(json_t) reply =
        wy_client_post(build->client, json_object(), &build->error, "/releases/%" PRId64 "/cancel",
                       build->status->release);
    if (reply)
        on_poll(&build->poll);
    end(build);
}

static void on_failed(void *context, const GError *error)
{
    Build *build = context;
    if (!build->error)
        build->error = g_error_copy(error);
    end(build);
}

static bool begin(Build *build, uv_loop_t *loop, const char *matrix, bool rebuild,
                  WyWorkerConfig *config)
{
    uv_os_sock_t pair[2];
    if (!(build->agent = wy_agent_new(loop, config, wy_system_program(), &build->error)) ||
        !(build->status =
              wy_cli_submit_matrix(build->client, matrix, rebuild, true, &build->error)))
        return false;
    if (uv_socketpair(SOCK_STREAM, 0, pair, UV_NONBLOCK_PIPE, UV_NONBLOCK_PIPE) != 0)
        return wy_fail(&build->error, WY_ERROR_FAILED, "cannot make a pair of sockets");
    wy_coordinator_adopt(build->coordinator, pair[0]);
    wy_agent_adopt(build->agent, pair[1]);

    build->progress = wy_progress_new();
    uv_timer_start(&build->poll, on_poll, 0, MAX(WY_POLL_MS, build->status->cells->len));
    wy_coordinator_run_release(build->coordinator, build->status->release);
    return true;
}

static WyExitStatus conclude(WyCli *cli, WyClient *client, const WyStatus *status, bool built_here)
{
    wy_status_print(cli, status);
    if (!cli->json)
        wy_status_print_install(client, status, built_here);
    return wy_status_exit(status);
}

static WyExitStatus build_here(WyCli *cli, bool rebuild, const WyWorkerFlags *flags, GError **error)
{
    uv_loop_t *loop = uv_default_loop();
    Build build = {.poll.data = &build};
    WyCoordinatorOptions options = {cli->state, wy_system_program(), .failed = on_failed,
                                    .context = &build};
    g_autoptr(WyWorkerConfig) config = wy_worker_config_from_flags(flags, error);
    if (!config || !wy_address_parse("0", &options.http, error))
        return WY_EXIT_ERROR;
    g_autoptr(WyCoordinator) coordinator = build.coordinator =
        wy_coordinator_start(loop, &options, error);
    if (!coordinator)
        return WY_EXIT_ERROR;

    g_autoptr(WyClient) client = build.client = wy_client_over(wy_coordinator_api(coordinator));
    uv_timer_init(loop, &build.poll);
    wy_signals_watch(&build.signals, loop, on_interrupt, &build);
    if (!begin(&build, loop, wy_cli_argument(cli, 0), rebuild, g_steal_pointer(&config)))
        end(&build);
    uv_run(loop, UV_RUN_DEFAULT);

    g_clear_pointer(&build.agent, wy_agent_free);
    g_autoptr(WyStatus) status = build.status;
    if (build.error) {
        g_propagate_error(error, build.error);
        return WY_EXIT_ERROR;
    }
    return conclude(cli, client, status, true);
}

static WyExitStatus submit(WyCli *cli, bool rebuild, bool wait, GError **error)
{
    g_autoptr(WyClient) client = wy_client_open(cli, WY_STORE_WRITE, error);
    if (client && wait && !wy_client_is_served(client)) {
        wy_error_set(
            error, WY_ERROR_INPUT,
            "no coordinator runs in %s, so there is nothing to wait for; use `wheelyard build`",
            cli->state);
        return WY_EXIT_ERROR;
    }
    g_autoptr(WyStatus) status =
        client ? wy_cli_submit_matrix(client, wy_cli_argument(cli, 0), rebuild, false, error)
               : NULL;
    if (!status)
        return WY_EXIT_ERROR;
    if (!wy_client_is_served(client))
        fprintf(stderr, "No coordinator runs in %s: the release waits for `wheelyard serve`.\n",
                cli->state);
    g_autoptr(WyStatus) last =
        wait ? wy_status_follow(client, status, error) : g_steal_pointer(&status);
    return last ? conclude(cli, client, last, false) : WY_EXIT_ERROR;
}

#define REBUILD_OPTION(flag)                                                                       \
    {                                                                                              \
        "rebuild", 0, 0, G_OPTION_ARG_NONE, flag, "Build cells again even if they are published"   \
    }

WyExitStatus wy_cli_submit(WyCli *cli, GError **error)
{
    gboolean rebuild = false, wait = false;
    const GOptionEntry options[] = {
        REBUILD_OPTION(&rebuild),
        {"wait", 0, 0, G_OPTION_ARG_NONE, &wait, "Follow the release to its end"},
        {0},
    };
    return wy_cli_parse(cli, WY_CLI_SERVER, options, 1, 1, error)
               ? submit(cli, rebuild, wait, error)
               : WY_EXIT_ERROR;
}

static bool is_served(const char *state)
{
    g_autofree char *path = wy_path(state, WY_STATE_ADDRESS);
    g_autoptr(WyCoordinatorAddress) address =
        wy_record_load(&wy_coordinator_address_type, path, NULL);
    return address && address->workers;
}

WyExitStatus wy_cli_build(WyCli *cli, GError **error)
{
    gboolean rebuild = false;
    g_auto(WyWorkerFlags) flags = {0};
    GOptionEntry options[1 + G_N_ELEMENTS(flags.entries)] = {REBUILD_OPTION(&rebuild)};
    memcpy(options + 1, wy_worker_flags_entries(&flags), sizeof flags.entries);
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 1, 1, error))
        return WY_EXIT_ERROR;
    /* A mistake in the matrix is found before any state folder is made. */
    g_autoptr(WyMatrix) matrix = wy_matrix_load(wy_cli_argument(cli, 0), error);
    if (!matrix)
        return WY_EXIT_ERROR;
    if (cli->server && *cli->server)
        return submit(cli, rebuild, true, error);

    WyExitStatus status = build_here(cli, rebuild, &flags, error);
    if (!g_error_matches(*error, WY_ERROR, WY_ERROR_BUSY) || !is_served(cli->state))
        return status;
    g_clear_error(error);
    fprintf(stderr, "A coordinator serves %s, so its workers will build this.\n", cli->state);
    return submit(cli, rebuild, true, error);
}

/* The child of an attempt, which `build` starts for its worker's stages and for its coordinator's.
 */
WyExitStatus wy_cli_attempt(WyCli *cli, GError **error)
{
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, NULL, 1, 1, error))
        return WY_EXIT_ERROR;
    const char *folder = wy_cli_argument(cli, 0);
    g_autofree char *path = wy_path(folder, "order.json");
    g_autoptr(WyOrder) order = wy_record_load(&wy_order_type, path, error);
    if (!order)
        return WY_EXIT_ERROR;
    int status = wy_stage_is_remote(order->stage) ? wy_agent_attempt(folder)
                                                  : wy_coordinator_attempt(folder);
    return status ? WY_EXIT_FAILED : WY_EXIT_YES;
}
