/* A release as a person reads it: its grid, what each cell cost, and why any stopped. */
#include "wheelyard/cli/release/release.h"

#include "status/cell_grid.h"
#include "status/overview.h"

#include <inttypes.h>

char *wy_status_tally(const WyStatus *status)
{
    static const WyCellState states[] = {WY_CELL_PUBLISHED, WY_CELL_HELD,    WY_CELL_FAILED,
                                         WY_CELL_CANCELLED, WY_CELL_SKIPPED, WY_CELL_RUNNING,
                                         WY_CELL_QUEUED};
    g_autoptr(GPtrArray) parts = wy_strings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        guint count = 0, reused = 0;
        WY_EACH (const WyCellReport, cell, status->cells) {
            count += cell->state == states[i];
            reused += cell->state == states[i] && cell->state == WY_CELL_PUBLISHED && cell->reused;
        }
        if (reused)
            wy_strings_addf(parts, "%u %s (%u by an earlier release)", count,
                            wy_cell_state_names[states[i]], reused);
        else if (count)
            wy_strings_addf(parts, "%u %s", count, wy_cell_state_names[states[i]]);
    }
    g_autofree char *counts = parts->len ? wy_strings_join(parts, ", ") : g_strdup("no cells");
    int64_t minutes = (status->finish_at - g_get_real_time() / 1000) / 60000;
    g_autofree char *left = minutes > 0 ? wy_text_duration(minutes * 60) : NULL;
    return g_strconcat(counts, left ? "; about " : NULL, left, " to go", NULL);
}

static char *label_of(const WyCellReport *cell)
{
    const char *stage = wy_stage_names[cell->stage];
    if (cell->state == WY_CELL_FAILED)
        return g_strdup_printf("FAILED %s", stage);
    if (!wy_status_is_listed(cell))
        return g_strdup(cell->yanked ? "YANKED" : "OUTRANKED");
    return cell->state == WY_CELL_RUNNING ? g_strconcat(stage, "...", NULL)
                                          : g_strdup(wy_cell_state_names[cell->state]);
}

static char *time_of(int64_t ms)
{
    if (ms == 0)
        return g_strdup("-");
    return ms < 10000 ? g_strdup_printf("%.1fs", (double)ms / 1000) : wy_text_duration(ms / 1000);
}

static char *cache_use_of(const WyCellReport *cell)
{
    if (cell->built_for)
        return g_strconcat("built once, for ", cell->built_for, NULL);
    if (!cell->compiles)
        return g_strdup("-");
    return g_strdup_printf("%" PRId64 " of %" PRId64, cell->compiles->cache_hits,
                           cell->compiles->total);
}

static void print_costs(const WyStatus *status)
{
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    wy_cli_table_add(table, "CELL", "BUILD", "STAMP", "AUDIT", "SMOKE", "PEAK MEMORY",
                     "CACHE HITS");
    WY_EACH (const WyCellReport, cell, status->cells) {
        const WyStageTimes *times = &cell->times;
        const int64_t stages[] = {times->build, times->stamp, times->audit, times->smoke};
        if (times->build + times->stamp + times->audit + times->smoke == 0)
            continue;
        GPtrArray *row = wy_strings_of(cell->id);
        for (size_t i = 0; i < G_N_ELEMENTS(stages); i++)
            g_ptr_array_add(row, time_of(stages[i]));
        g_ptr_array_add(row, cell->peak_memory ? wy_text_size(cell->peak_memory) : g_strdup("-"));
        g_ptr_array_add(row, cache_use_of(cell));
        g_ptr_array_add(table, row);
    }
    if (table->len > 1) {
        wy_cli_print("\n");
        wy_cli_print_table(table);
    }
}

static void print_next_steps(const WyStatus *status)
{
    const WyCellReport *failed = NULL;
    bool held = false;
    WY_EACH (const WyCellReport, cell, status->cells) {
        held |= cell->state == WY_CELL_HELD;
        if (!failed && cell->state == WY_CELL_FAILED)
            failed = cell;
    }
    if (failed)
        wy_cli_print("\n`wheelyard logs %" PRId64 " %s` shows what happened.\n", status->release,
                     failed->id);
    if (failed && failed->stage >= WY_STAGE_BUILD && failed->fault != WY_FAULT_FARM &&
        failed->times.build + failed->times.smoke > 0)
        wy_cli_print("`wheelyard shell %s`, on its worker, opens its saved workspace.\n",
                     failed->id);
    if (held)
        wy_cli_print("\nHeld: try them from /held/%" PRId64
                     "/ on the coordinator, then run `wheelyard promote %" PRId64 "`.\n",
                     status->release, status->release);
}

static void print_reasons(const WyStatus *status)
{
    g_autoptr(GPtrArray) notes = wy_strings_new();
    const char *gap = "\n";
    guint waiting = 0;
    WY_EACH (const WyCellReport, cell, status->cells) {
        WY_EACH (const char, note, cell->notes)
            wy_strings_add_once(notes, note);
        waiting += cell->state == WY_CELL_QUEUED && !cell->reason;
        if (!cell->reason)
            continue;
        bool failed = cell->state == WY_CELL_FAILED;
        wy_cli_print("%s%s %s%s%s: %s\n", gap, wy_cell_state_names[cell->state], cell->id,
                     failed ? " at " : "", failed ? wy_stage_names[cell->stage] : "", cell->reason);
        gap = "";
    }
    if (waiting) {
        wy_cli_print("%s%u queued cell%s for a free worker\n", gap, waiting,
                     waiting == 1 ? " waits" : "s wait");
        gap = "";
    }
    WY_EACH (const char, note, notes)
        wy_cli_print("%snote: %s\n", note_index ? "" : gap, note);
}

void wy_status_print(const WyCli *cli, const WyStatus *status)
{
    if (cli->json) {
        g_autoptr(json_t) json = wy_record_to_json(&wy_status_type, status);
        wy_cli_print_json(json);
        return;
    }
    g_autofree char *tally = wy_status_tally(status);
    wy_cli_print("Release %" PRId64 " of %s: %s\n", status->release, status->project, tally);
    g_autoptr(WyCellGrid) grid = wy_cell_grid_new();
    WY_EACH (const WyCellReport, cell, status->cells)
        wy_cell_grid_add(grid, WY_CONFIG_OF(cell), label_of(cell));
    wy_cell_grid_print(grid);
    print_costs(status);
    wy_overview_print_compiles(status->compiles);
    print_reasons(status);
    print_next_steps(status);
}
