#include "wheelyard/cli/release/commands.h"
#include "wheelyard/cli/release/release.h"

#include <inttypes.h>
#include <string.h>

static json_t *post(WyCli *cli, WyClient *client, const char *verb, const char *from,
                    GError **error)
{
    g_autoptr(WyStatus) status = wy_cli_check_latest_is_meant(cli, client, from, error)
                                     ? wy_status_take(cli, client, error)
                                     : NULL;
    if (!status)
        return NULL;
    json_t *body = json_pack("{so}", "cells", wy_json_strings(cli->arguments));
    if (from)
        json_object_set_new(body, "from", wy_json_string(from));
    return wy_client_post(client, body, error, "/releases/%" PRId64 "/%s", status->release, verb);
}

static WyExitStatus show_change(WyCli *cli, WyClient *client, const json_t *reply, const char *done)
{
    int64_t count = wy_json_get_int(reply, "changed");
    if (cli->json)
        wy_cli_print_json(reply);
    else
        wy_cli_print("Release %" PRId64 ": %" PRId64 " cell%s %s\n",
                     wy_json_get_int(reply, "release"), count, wy_plural(count), done);
    if (count && !json_is_true(json_object_get(reply, "finished")) && !wy_client_is_served(client))
        fprintf(stderr,
                "No coordinator runs in %s: its cells wait for `wheelyard serve`, or for "
                "`wheelyard retry --wait`.\n",
                cli->state);
    return count ? WY_EXIT_YES : WY_EXIT_NO;
}

WyExitStatus wy_cli_cancel(WyCli *cli, GError **error)
{
    g_autoptr(WyClient) client = wy_cli_connect(cli, WY_CLIENT_WRITE, NULL, 0, G_MAXUINT, error);
    g_autoptr(json_t) reply = client ? post(cli, client, "cancel", NULL, error) : NULL;
    return reply ? show_change(cli, client, reply, "cancelled") : WY_EXIT_ERROR;
}

static WyStatus *start_retry(WyCli *cli, WyClient *client, const void *from, GError **error)
{
    json_t *reply = post(cli, client, "retry", from, error);
    if (reply && json_is_true(json_object_get(reply, "finished")))
        fputs("No cell can be run again from there. A published one has to be named.\n", stderr);
    return wy_status_from_reply(reply, error);
}

WyExitStatus wy_cli_retry(WyCli *cli, GError **error)
{
    g_autofree char *from = NULL;
    gboolean wait = false;
    g_auto(WyWorkerFlags) worker = {0};
    GOptionEntry options[2 + G_N_ELEMENTS(worker.entries)] = {
        {"from", 0, 0, G_OPTION_ARG_STRING, &from,
         "Go back to this stage: build, stamp, audit or smoke", "STAGE"},
        {"wait", 0, 0, G_OPTION_ARG_NONE, &wait,
         "Follow the release to its end. With no coordinator, this and --from do the work here"},
    };
    memcpy(options + 2, wy_worker_flags_entries(&worker), sizeof worker.entries);
    g_autoptr(WyClient) client = wy_cli_connect(cli, WY_CLIENT_WRITE, options, 0, G_MAXUINT, error);
    if (!client)
        return WY_EXIT_ERROR;
    if ((wait || from) && !wy_client_is_served(client)) {
        g_clear_pointer(&client, wy_client_free);
        const WyLocalRun run = {.worker = &worker, .start = start_retry, .context = from};
        return cli->local->work_here(cli, &run, error);
    }
    if (wait) {
        g_autoptr(WyStatus) first = start_retry(cli, client, from, error);
        g_autoptr(WyStatus) last = first ? wy_status_follow(client, first->release, error) : NULL;
        return last ? wy_status_conclude(cli, client, last, false) : WY_EXIT_ERROR;
    }
    g_autoptr(json_t) reply = post(cli, client, "retry", from, error);
    return reply ? show_change(cli, client, reply, "queued again") : WY_EXIT_ERROR;
}
