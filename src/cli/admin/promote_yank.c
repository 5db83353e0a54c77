/* `promote` and `yank`: which of the tested wheels are listed. */
#include "wheelyard/cli/admin/commands.h"
#include "wheelyard/cli/release/release.h"
#include "wheelyard/cli/release/targets.h"

#include <inttypes.h>

static json_t *post_promotion(WyCli *cli, WyClient *client, GError **error)
{
    const char *release = wy_cli_release(wy_cli_argument(cli, 0), error);
    return release && wy_cli_check_latest_is_meant(cli, client, false, error)
               ? wy_client_post(client, json_object(), error, "/releases/%s/promote", release)
               : NULL;
}

static void print_promotion(const WyCli *cli, const json_t *reply, int64_t cells)
{
    int64_t id = wy_json_get_int(reply, "release");
    g_autoptr(json_t) json = json_deep_copy(reply);
    json_object_set_new(json, "promoted", json_integer(cells));
    if (cli->json)
        wy_cli_print_json(json);
    else if (json_is_true(json_object_get(reply, "was_held")))
        wy_cli_print("Promoted release %" PRId64 ": %" PRId64 " cell%s published\n", id, cells,
                     wy_plural(cells));
    else
        wy_cli_print("Release %" PRId64 " is not held\n", id);
}

/* A cell that had already failed is not reported, unless it may have been stamped again. */
static WyExitStatus conclude_promotion(WyCli *cli, WyClient *client, const WyStatus *status,
                                       const void *reply)
{
    bool restamped = wy_json_get_int(reply, "restamping"), listed = true;
    int64_t published = 0;
    WY_EACH (const WyCellReport, cell, status->cells) {
        published += cell->state == WY_CELL_PUBLISHED;
        bool stopped = cell->state == WY_CELL_FAILED || cell->state == WY_CELL_CANCELLED;
        bool lost = stopped && (restamped || (cell->fault && cell->stage == WY_STAGE_PUBLISH));
        if (!lost && wy_status_is_listed(cell))
            continue;
        fprintf(stderr, "%s %s: %s\n", wy_cell_state_names[cell->state], cell->id, cell->reason);
        listed = false;
    }
    print_promotion(cli, reply, restamped ? published : wy_json_get_int(reply, "promoted"));
    return wy_cli_targets_confirm(client, WY_AFTER_PROMOTE) && listed ? WY_EXIT_YES : WY_EXIT_NO;
}

static WyStatus *fetch_promoted(WyCli *cli, WyClient *client, const void *reply, GError **error)
{
    return wy_status_refresh(client, wy_json_get_int(reply, "release"), error);
}

WyExitStatus wy_cli_promote(WyCli *cli, GError **error)
{
    g_auto(WyWorkerFlags) worker = {0};
    g_autoptr(WyClient) client =
        wy_cli_connect(cli, WY_CLIENT_WRITE, wy_worker_flags_entries(&worker), 0, 1, error);
    g_autoptr(json_t) reply = client ? post_promotion(cli, client, error) : NULL;
    if (!reply)
        return WY_EXIT_ERROR;

    int64_t restamping = wy_json_get_int(reply, "restamping");
    if (restamping)
        fprintf(stderr,
                "Stamping and testing %" PRId64 " cell%s again, so that installers take "
                "this release's wheels.\n",
                restamping, wy_plural(restamping));
    if (restamping && !wy_client_is_served(client)) {
        g_clear_pointer(&client, wy_client_free);
        const WyLocalRun run = {.worker = &worker,
                                .start = fetch_promoted,
                                .conclude = conclude_promotion,
                                .context = reply};
        return cli->local->work_here(cli, &run, error);
    }
    g_autoptr(WyStatus) status =
        restamping ? wy_status_follow(client, wy_json_get_int(reply, "release"), error)
                   : fetch_promoted(cli, client, reply, error);
    return status ? conclude_promotion(cli, client, status, reply) : WY_EXIT_ERROR;
}

WyExitStatus wy_cli_yank(WyCli *cli, GError **error)
{
    g_autofree char *reason = NULL;
    gboolean undo = false;
    const GOptionEntry options[] = {
        {"reason", 0, 0, G_OPTION_ARG_STRING, &reason, "What installers tell their users", "TEXT"},
        {"undo", 0, 0, G_OPTION_ARG_NONE, &undo, "List the wheel again"},
        {0},
    };
    g_autoptr(WyClient) client = wy_cli_connect(cli, WY_CLIENT_WRITE, options, 1, 1, error);
    if (!client)
        return WY_EXIT_ERROR;
    g_autofree char *wheel = g_path_get_basename(wy_cli_argument(cli, 0));
    g_autoptr(json_t) reply =
        wy_client_post(client,
                       json_pack("{so so sb}", "wheel", wy_json_string(wheel), "reason",
                                 wy_json_string(reason), "undo", undo),
                       error, "/yank");
    if (!reply)
        return WY_EXIT_ERROR;
    if (cli->json)
        wy_cli_print_json(reply);
    else
        wy_cli_print("%s %s\n", undo ? "Restored" : "Yanked", wheel);
    return wy_cli_targets_confirm(client, WY_AFTER_YANK) ? WY_EXIT_YES : WY_EXIT_NO;
}
