#include "wheelyard/base/log.h"
#include "wheelyard/os/signals.h"
#include "wheelyard/os/system.h"
#include "wheelyard/worker/agent.h"

#include <stdlib.h>

static WyWorkerConfig *read_arguments(int argc, char **argv, GError **error)
{
    g_auto(WyWorkerFlags) flags = {0};
    g_autoptr(GOptionContext) context = g_option_context_new("[HOST:PORT]");
    g_option_context_set_summary(
        context,
        "Build and test cells for the coordinator at HOST:PORT (" WY_DEFAULT_WORKER_ADDRESS ")");
    g_option_context_set_description(
        context, "Example:\n  wheelyard-worker --slots 2 " WY_DEFAULT_WORKER_ADDRESS "\n");
    g_option_context_add_main_entries(context, wy_worker_flags_entries(&flags), NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return NULL;
    if (argc > 2)
        return wy_fail_null(error, WY_ERROR_INPUT, "usage: wheelyard-worker [OPTIONS] [HOST:PORT]");

    WyWorkerConfig *config = wy_worker_config_from_flags(&flags, error);
    if (config && (argc == 2 || !config->coordinator))
        wy_set(&config->coordinator, argc == 2 ? argv[1] : WY_DEFAULT_WORKER_ADDRESS);
    return config;
}

static void on_stop(void *agent)
{
    wy_log("stopping");
    wy_agent_stop(agent);
}

static bool work(int argc, char **argv, GError **error)
{
    g_autoptr(WyWorkerConfig) config = read_arguments(argc, argv, error);
    struct sockaddr_storage address;
    if (!config || !wy_address_parse(config->coordinator, &address, error))
        return false;

    uv_loop_t *loop = uv_default_loop();
    g_autoptr(WyAgent) agent =
        wy_agent_new(loop, g_steal_pointer(&config), wy_system_program(), error);
    if (!agent)
        return false;
    WySignals signals;
    wy_signals_watch(&signals, loop, on_stop, agent);
    wy_log_enable();
    wy_agent_dial(agent, &address);
    uv_run(loop, UV_RUN_DEFAULT);
    return true;
}

int main(int argc, char **argv)
{
    wy_system_init();
    if (argc == 3 && g_str_equal(argv[1], "attempt"))
        return wy_agent_attempt(argv[2]);
    if (argc == 2 && g_str_equal(argv[1], "--version"))
        return puts("wheelyard-worker " WY_VERSION) < 0;

    g_autoptr(GError) error = NULL;
    if (work(argc, argv, &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "wheelyard-worker: %s\n", error->message);
    return wy_error_is_input(error) ? 2 : 3;
}
