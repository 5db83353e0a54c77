/* `submit`, and what `build` shares with it. */
#include "release.h"
#include "release_commands.h"

#include <string.h>

void wy_submit_flags_entries(WySubmitFlags *flags, GOptionEntry entries[WY_SUBMIT_OPTIONS])
{
    const GOptionEntry own[WY_SUBMIT_OPTIONS] = {
        WY_ONLY_OPTION(&flags->only),
        {"rebuild", 0, 0, G_OPTION_ARG_NONE, &flags->rebuild,
         "Build cells again even if they are published"},
        {"hold", 0, 0, G_OPTION_ARG_NONE, &flags->hold,
         "Test the wheels, but publish none until `wheelyard promote`"},
    };
    memcpy(entries, own, sizeof own);
}

void wy_submit_flags_clear(WySubmitFlags *flags)
{
    g_strfreev(flags->only);
}

WyExitStatus wy_cli_submit_and_show(WyCli *cli, const WySubmitFlags *flags, bool wait,
                                    GError **error)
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
        client ? wy_cli_submit_matrix(client, wy_cli_argument(cli, 0), flags, false, error) : NULL;
    if (!status)
        return WY_EXIT_ERROR;
    if (!wy_client_is_served(client))
        fprintf(stderr, "No coordinator runs in %s: the release waits for `wheelyard serve`.\n",
                cli->state);
    g_autoptr(WyStatus) last =
        wait ? wy_status_follow(client, status, error) : g_steal_pointer(&status);
    return last ? wy_status_conclude(cli, client, last, false) : WY_EXIT_ERROR;
}

WyExitStatus wy_cli_submit(WyCli *cli, GError **error)
{
    g_auto(WySubmitFlags) flags = {0};
    gboolean wait = false;
    GOptionEntry options[] = {
        [WY_SUBMIT_OPTIONS] = {"no-cache", 0, 0, G_OPTION_ARG_NONE, &flags.no_cache,
                               "Compile without the compile cache"},
        {"wait", 0, 0, G_OPTION_ARG_NONE, &wait, "Follow the release to its end"},
        {0},
    };
    wy_submit_flags_entries(&flags, options);
    return wy_cli_parse(cli, WY_CLI_SERVER, options, 1, 1, error)
               ? wy_cli_submit_and_show(cli, &flags, wait, error)
               : WY_EXIT_ERROR;
}
