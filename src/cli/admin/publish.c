/* `publish`. With no coordinator, it is the publisher for as long as it runs. */
#include "local.h"
#include "wheelyard/cli/admin/commands.h"
#include "wheelyard/cli/release/targets.h"

#include "wheelyard/server/coordinator/config.h"
#include "wheelyard/server/publish/publisher.h"
#include "wheelyard/util/os/signals.h"
#include "wheelyard/util/os/system.h"

#define POLL_MS 100

typedef struct {
    WyCli *cli;
    gboolean verify, wait;
    WyClient *client;
    WyPublisher *publisher;
    WySignals signals;
    uv_timer_t poll;
    GError *error;
} Run;

static void end(void *context)
{
    Run *run = context;
    wy_signals_close(&run->signals);
    uv_close((uv_handle_t *)&run->poll, NULL);
    if (run->publisher)
        wy_publisher_stop(run->publisher);
}

static void on_poll(uv_timer_t *poll)
{
    Run *run = poll->data;
    if (run->publisher)
        wy_publisher_tick(run->publisher);
    g_autoptr(GPtrArray) reports =
        wy_cli_targets_fetch(run->client, run->cli->arguments, &run->error);
    if (!reports || !wy_cli_targets_any_busy(reports, run->wait))
        end(run);
}

static WyExitStatus follow(Run *run, GError **error)
{
    const GPtrArray *names = run->cli->arguments;
    g_autoptr(json_t) queued = wy_client_post(
        run->client, json_pack("{so sb}", "targets", wy_json_strings(names), "verify", run->verify),
        error, "/publish");
    if (!queued)
        return WY_EXIT_ERROR;
    run->poll.data = run;
    uv_timer_init(uv_default_loop(), &run->poll);
    uv_timer_start(&run->poll, on_poll, 0, POLL_MS);
    wy_signals_watch(&run->signals, uv_default_loop(), end, run);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    if (run->error) {
        g_propagate_error(error, run->error);
        return WY_EXIT_ERROR;
    }
    g_autoptr(GPtrArray) reports = wy_cli_targets_fetch(run->client, names, error);
    return reports ? wy_cli_targets_print(run->cli, reports) : WY_EXIT_ERROR;
}

static WyExitStatus publish_here(Run *run, const char *config_path, GError **error)
{
    WyCli *cli = run->cli;
    g_autoptr(WyFarmConfig) config = wy_farm_config_load(config_path, cli->state, error);
    if (!config)
        return WY_EXIT_ERROR;
    if (config->targets->len == 0)
        return wy_cli_fail(
            error, WY_ERROR_INPUT, "%s%s names no \"targets\"; see docs/operators/publishing.md",
            config_path ? config_path : cli->state, config_path ? "" : "/" WY_STATE_CONFIG);
    g_autoptr(WyStore) store = wy_store_open(cli->state, WY_STORE_WRITE, error);
    g_autoptr(WyPublisher) publisher = run->publisher =
        store ? wy_publisher_start(uv_default_loop(), store, config->targets, wy_system_program(),
                                   error)
              : NULL;
    if (!publisher)
        return WY_EXIT_ERROR;
    if (cli->arguments->len)
        wy_publisher_restrict(publisher, cli->arguments);
    g_autoptr(WyClient) client =
        wy_client_over(&(WyApi){.store = store, .profile_set = cli->profile_set});
    run->client = client;
    return follow(run, error);
}

WyExitStatus wy_cli_publish(WyCli *cli, GError **error)
{
    Run run = {cli};
    g_autofree char *config = NULL;
    const GOptionEntry options[] = {
        {"verify", 0, 0, G_OPTION_ARG_NONE, &run.verify,
         "Check every file's hash again, and fix what differs"},
        {"wait", 0, 0, G_OPTION_ARG_NONE, &run.wait,
         "Also wait for rate limits and outages to end"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config,
         "With no coordinator: its settings (STATE/" WY_STATE_CONFIG ")", "FILE"},
        {0},
    };
    g_autoptr(WyClient) client = wy_cli_connect(cli, WY_CLIENT_WRITE, options, 0, G_MAXUINT, error);
    if (!client)
        return WY_EXIT_ERROR;
    if (!wy_client_is_served(client)) {
        g_clear_pointer(&client, wy_client_free);
        return publish_here(&run, config, error);
    }
    if (config)
        return wy_cli_fail(error, WY_ERROR_INPUT,
                           "a coordinator is running, with its own settings; leave out --config");
    run.client = client;
    return follow(&run, error);
}
