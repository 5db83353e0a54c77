#include "wheelyard/cli/admin/commands.h"

#include "wheelyard/protocol/connection.h"
#include "wheelyard/server/coordinator/coordinator.h"
#include "wheelyard/util/base/log.h"
#include "wheelyard/util/os/signals.h"
#include "wheelyard/util/os/system.h"

#define DEFAULT_HTTP "127.0.0.1:8470"

typedef struct {
    WyCoordinator *coordinator;
    WySignals signals;
    GError *error;
} Service;

static void on_stop(void *context)
{
    Service *service = context;
    wy_log("stopping");
    wy_signals_close(&service->signals);
    wy_coordinator_stop(service->coordinator);
}

static void on_failed(void *context, const GError *error)
{
    Service *service = context;
    service->error = g_error_copy(error);
    if (service->coordinator)
        on_stop(service);
}

static WyCoordinator *start(WyCoordinatorOptions *options, GError **error)
{
    const char *http = options->config->http, *workers = options->config->workers;
    /* Several coordinators can share a machine with no more than an --http each. */
    options->any_worker_port = !workers;
    if (!wy_address_parse(http ? http : DEFAULT_HTTP, &options->http, error) ||
        !wy_address_parse(workers ? workers : WY_DEFAULT_WORKER_ADDRESS, &options->workers, error))
        return NULL;
    return wy_coordinator_start(uv_default_loop(), options, error);
}

static bool allow_hosts(WyFarmConfig *config, char **names, GError **error)
{
    for (; names && *names; names++) {
        char *name = wy_farm_config_parse_host(*names, error);
        if (!name)
            return false;
        g_ptr_array_add(config->allowed_hosts, name);
    }
    return true;
}

/* The file's settings, with the flags over them. */
static WyFarmConfig *read_settings(WyCli *cli, GError **error)
{
    g_autofree char *path = NULL;
    g_autofree char *https = NULL;
    gboolean private = false;
    g_autofree char *http = NULL;
    g_autofree char *workers = NULL;
    g_auto(GStrv) hosts = NULL;
    const GOptionEntry entries[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &path,
         "Read its settings here (" WY_STATE_CONFIG " in the state folder)", "FILE"},
        {"http", 0, 0, G_OPTION_ARG_STRING, &http,
         "Serve channels and the API here (" DEFAULT_HTTP ")", "HOST:PORT"},
        {"https", 0, 0, G_OPTION_ARG_STRING, &https,
         "Serve them here too, under the farm's own certificate", "HOST:PORT"},
        {"allow-host", 0, 0, G_OPTION_ARG_STRING_ARRAY, &hosts,
         "Answer to this name too, such as a proxy's; may be repeated", "NAME"},
        {"private", 0, 0, G_OPTION_ARG_NONE, &private, "Require a token to read or to join"},
        {"workers", 0, 0, G_OPTION_ARG_STRING, &workers,
         "Listen for workers here (" WY_DEFAULT_WORKER_ADDRESS ", or any port if that is in use)",
         "HOST:PORT"},
        {0},
    };
    g_autoptr(WyFarmConfig) config = wy_cli_parse(cli, WY_CLI_PLAIN, entries, 0, 0, error)
                                         ? wy_farm_config_load(path, cli->state, error)
                                         : NULL;
    if (!config || !allow_hosts(config, hosts, error))
        return NULL;
    if (http)
        wy_set(&config->http, http);
    if (https)
        wy_set(&config->https, https);
    if (workers)
        wy_set(&config->workers, workers);
    config->private |= private;
    return g_steal_pointer(&config);
}

static void print_addresses(const WyCli *cli, const WyCoordinatorOptions *options,
                            const WyCoordinatorAddress *address)
{
    g_autofree char *json = wy_record_to_text(&wy_coordinator_address_type, address);
    if (cli->json) {
        puts(json);
    } else {
        wy_cli_print("The farm is at %s/, and its channels at %s/whl/\n", address->http,
                     address->http);
        if (wy_address_is_loopback(&options->workers) && !options->config->private)
            wy_cli_print("Start a worker with: wheelyard-worker %s\n", address->workers);
        else
            wy_cli_print("Add a worker with: wheelyard token create NAME\n");
    }
    fflush(stdout);
}

WyExitStatus wy_cli_serve(WyCli *cli, GError **error)
{
    g_autoptr(WyFarmConfig) config = read_settings(cli, error);
    if (!config)
        return WY_EXIT_ERROR;

    Service service = {0};
    WyCoordinatorOptions options = {cli->state, wy_system_program(), .failed = on_failed,
                                    .context = &service, .config = config};
    wy_log_enable();
    g_autoptr(WyCoordinator) coordinator = start(&options, error);
    if (!(service.coordinator = coordinator))
        return WY_EXIT_ERROR;
    wy_signals_watch(&service.signals, uv_default_loop(), on_stop, &service);
    if (service.error)
        on_stop(&service);

    print_addresses(cli, &options, wy_coordinator_address(coordinator));
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    if (service.error)
        g_propagate_error(error, service.error);
    return service.error ? WY_EXIT_ERROR : WY_EXIT_YES;
}
