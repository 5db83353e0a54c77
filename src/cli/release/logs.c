#include "wheelyard/cli/release/commands.h"
#include "wheelyard/cli/release/release.h"
#include "wheelyard/protocol/attempt_report.h"

#include <inttypes.h>

typedef struct {
    WyCli *cli;
    WyClient *client;
    GHashTable *offsets; /* how much of each attempt's log has been shown */
    int64_t last_shown;
} Tail;

static GString *read_log(WyClient *client, const WyAttemptReport *attempt, int64_t offset,
                         GError **error)
{
    g_autoptr(GString) log = g_string_new(NULL);
    while (offset + (int64_t)log->len < attempt->log_size) {
        g_autofree char *path = g_strdup_printf("/attempts/%" PRId64 "/log?offset=%" PRId64,
                                                attempt->id, offset + (int64_t)log->len);
        g_autoptr(GString) piece = wy_client_get_text(client, path, error);
        if (!piece)
            return NULL;
        if (piece->len == 0)
            break;
        g_string_append_len(log, piece->str, (gssize)piece->len);
    }
    return g_steal_pointer(&log);
}

static bool show_new_output(Tail *tail, const WyAttemptReport *attempt, json_t *entry,
                            GError **error)
{
    void *key = GSIZE_TO_POINTER(attempt->id);
    size_t offset = GPOINTER_TO_SIZE(g_hash_table_lookup(tail->offsets, key));
    g_autoptr(GString) output = read_log(tail->client, attempt, (int64_t)offset, error);
    if (!output || tail->cli->json) {
        json_object_set_new(entry, "log", wy_json_string(output ? output->str : NULL));
        return output;
    }
    if (output->len && tail->last_shown != attempt->id)
        wy_cli_print("---- %s %s, attempt %" PRId64 " on %s\n",
                     attempt->helps ? "help with" : wy_stage_names[attempt->stage],
                     attempt->cell ? attempt->cell : "of the source", attempt->id, attempt->worker);
    tail->last_shown = output->len ? attempt->id : tail->last_shown;
    g_hash_table_insert(tail->offsets, key, GSIZE_TO_POINTER(offset + output->len));
    fwrite(output->str, 1, output->len, stdout);
    fflush(stdout);
    return true;
}

static bool show_attempts(Tail *tail, const WyStatus *status, const char *cell, GError **error)
{
    g_autoptr(json_t) reply =
        wy_client_get(tail->client, error, "/releases/%" PRId64 "/attempts%s%s", status->release,
                      cell ? "?cell=" : "", cell ? cell : "");
    const json_t *attempts = json_object_get(reply, "attempts");
    for (size_t i = 0; i < json_array_size(attempts); i++) {
        g_autoptr(WyAttemptReport) attempt =
            wy_record_from_json(&wy_attempt_report_type, json_array_get(attempts, i), error);
        if (!attempt || !show_new_output(tail, attempt, json_array_get(attempts, i), error))
            return false;
    }
    if (reply && tail->cli->json)
        wy_cli_print_json(reply);
    return reply;
}

/* The one cell that the argument names; NULL with no argument, or with an error. */
static const WyCellReport *chosen_cell(const WyCli *cli, const WyStatus *status, GError **error)
{
    const WyCellReport *chosen = NULL;
    WY_EACH (const WyCellReport, cell, status->cells) {
        if (!wy_strings_match(cli->arguments, cell->id))
            continue;
        if (chosen)
            return wy_fail_null(error, WY_ERROR_INPUT, "that names both %s and %s; choose one cell",
                                chosen->id, cell->id);
        chosen = cell;
    }
    return chosen;
}

WyExitStatus wy_cli_logs(WyCli *cli, GError **error)
{
    gboolean follow = false;
    const GOptionEntry options[] = {{"follow", 'f', 0, G_OPTION_ARG_NONE, &follow,
                                     "Keep printing new output until the work has ended"},
                                    {0}};
    g_autoptr(WyClient) client = wy_cli_connect(cli, WY_CLIENT_READ, options, 0, 2, error);
    g_autoptr(WyStatus) first = client ? wy_status_take(cli, client, error) : NULL;
    g_autoptr(GHashTable) offsets = g_hash_table_new(NULL, NULL);
    Tail tail = {cli, client, offsets};
    while (first) {
        /* The state is read before the logs, so that nothing can come after the last of them. */
        g_autoptr(WyStatus) status = wy_status_refresh(client, first->release, error);
        const WyCellReport *cell = status ? chosen_cell(cli, status, error) : NULL;
        if (!status || *error)
            break;
        bool last = !follow || (cell ? wy_cell_is_finished(cell->state) : status->finished);
        if ((last || !cli->json) && !show_attempts(&tail, status, cell ? cell->id : NULL, error))
            break;
        if (last)
            return WY_EXIT_YES;
        g_usleep((gulong)WY_POLL_MS * 1000);
    }
    return WY_EXIT_ERROR;
}
