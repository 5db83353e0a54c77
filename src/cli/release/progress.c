#include "wheelyard/cli/release/release.h"

#include "wheelyard/util/os/system.h"

struct WyProgress {
    GHashTable *shown; /* each cell's id, to what was last said of it */
    int live_lines;
    int64_t started;
};

WyProgress *wy_progress_new(void)
{
    WyProgress *progress = g_new(WyProgress, 1);
    *progress = (WyProgress){wy_map_new(), 0, g_get_monotonic_time()};
    return progress;
}

static void wipe(WyProgress *progress, GString *out)
{
    if (progress->live_lines)
        g_string_append_printf(out, "\r\033[%dA\033[J", progress->live_lines);
    progress->live_lines = 0;
}

void wy_progress_free(WyProgress *progress)
{
    g_autoptr(GString) out = g_string_new(NULL);
    wipe(progress, out);
    fputs(out->str, stderr);
    g_hash_table_unref(progress->shown);
    g_free(progress);
}

/* NULL for a state that is not worth a line. */
static char *describe(const WyCellReport *cell)
{
    const char *stage = wy_stage_names[cell->stage], *state = wy_cell_state_names[cell->state];
    g_autofree char *time = wy_text_duration(cell->seconds);
    switch (cell->state) {
    case WY_CELL_RUNNING:
        return g_strdup(stage);
    case WY_CELL_PUBLISHED:
        return cell->reused ? g_strdup("already published")
                            : g_strdup_printf("published after %s", time);
    case WY_CELL_HELD:
        return g_strdup_printf("passed after %s, and is held", time);
    case WY_CELL_FAILED:
        return g_strdup_printf("failed at %s: %s", stage, cell->reason);
    default:
        return cell->reason ? g_strdup_printf("%s: %s", state, cell->reason) : NULL;
    }
}

static void add_live_line(WyProgress *progress, GString *out, int columns, const char *text)
{
    g_autofree char *line = wy_text_one_line(text);
    g_autofree char *cut =
        g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), MAX(columns - 3, 1)));
    g_string_append_printf(out, "  %s\n", cut);
    progress->live_lines++;
}

static void draw_live(WyProgress *progress, GString *out, const WyStatus *status, int columns,
                      int rows)
{
    WY_EACH (const WyCellReport, cell, status->cells) {
        if (cell->state != WY_CELL_RUNNING || progress->live_lines >= rows - 3)
            continue;
        g_autofree char *time = wy_text_duration(cell->seconds);
        g_autofree char *line =
            g_strdup_printf("%s: %s, %s%s%s", cell->id, wy_stage_names[cell->stage], time,
                            cell->worker ? ", on " : "", cell->worker ? cell->worker : "");
        add_live_line(progress, out, columns, line);
    }
    g_autofree char *tally = wy_status_tally(status);
    g_autofree char *time =
        wy_text_duration((g_get_monotonic_time() - progress->started) / G_USEC_PER_SEC);
    g_autofree char *line = g_strdup_printf("[%s] %s", time, tally);
    add_live_line(progress, out, columns, line);
}

void wy_progress_show(WyProgress *progress, const WyStatus *status)
{
    int columns, rows;
    bool live = wy_system_terminal(&columns, &rows);
    g_autoptr(GString) out = g_string_new(NULL);
    wipe(progress, out);
    WY_EACH (const WyCellReport, cell, status->cells) {
        g_autofree char *state = live && cell->state == WY_CELL_RUNNING ? NULL : describe(cell);
        if (!state || wy_equal(state, g_hash_table_lookup(progress->shown, cell->id)))
            continue;
        wy_map_set(progress->shown, cell->id, state);
        g_autofree char *line = wy_text_one_line(state);
        g_string_append_printf(out, "%s: %s\n", cell->id, line);
    }
    if (live)
        draw_live(progress, out, status, columns, rows);
    fputs(out->str, stderr);
}

WyStatus *wy_status_follow(WyClient *client, int64_t release, GError **error)
{
    g_autoptr(WyProgress) progress = wy_progress_new();
    for (;;) {
        g_autoptr(WyStatus) now = wy_status_refresh(client, release, error);
        if (now)
            wy_progress_show(progress, now);
        if (!now || now->finished)
            return g_steal_pointer(&now);
        g_usleep((gulong)MAX(WY_POLL_MS, now->cells->len) * 1000);
    }
}
