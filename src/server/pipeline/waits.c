/* The rows that say which cell waits for which. */
#include "private.h"

#include "wheelyard/server/db/db.h"

#include <string.h>

bool wy_waits_begin(WyStore *store, WyCell *cell, int64_t awaited, const char *reason)
{
    g_autoptr(json_t) wait = json_pack("{sI sI}", "id", cell->id, "awaited", awaited);
    if (wy_db_int(store, "wait_would_close_a_cycle", json_incref(wait)))
        return false;
    wy_db_run(store, "begin_wait", json_incref(wait));
    wy_cell_set_state(cell, WY_CELL_QUEUED, WY_FAULT_NONE, reason);
    return true;
}

void wy_waits_block(WyStore *store, WyCell *cell, const char *project)
{
    g_autofree char *fallback = g_strdup_printf("gave no wheel of %s,", project);
    for (guint i = cell->notes->len; i-- > 0;)
        if (strstr(cell->notes->pdata[i], fallback))
            g_ptr_array_remove_index(cell->notes, i);

    g_autofree char *reason = g_strdup_printf(
        "it needs %s, which the farm has not built for this cell; it goes on once that is built",
        project);
    wy_cell_set_state(cell, WY_CELL_FAILED, WY_FAULT_PACKAGE, reason);
    wy_db_run(store, "block_cell", json_pack("{sI ss}", "id", cell->id, "project", project));
}

void wy_waits_forget(WyStore *store, const WyCell *cell)
{
    wy_db_run(store, "forget_wait", WY_ID(cell->id));
}

void wy_waits_alert(WyStore *store, const char *project)
{
    wy_db_run(store, "alert_dependents", WY_NAME(project));
}

/* A cell that is queued again is new work of its own project, for which others may be blocked. */
static bool unblock_due_cells(WyStore *store)
{
    g_autoptr(GPtrArray) cells = wy_db_records(store, "due_blocked_cells", NULL, &wy_cell_type);
    g_autoptr(GPtrArray) projects = wy_strings_new();
    WY_EACH (WyCell, cell, cells) {
        wy_cell_set_state(cell, WY_CELL_QUEUED, WY_FAULT_NONE, NULL);
        wy_cell_save(store, cell);
        g_autoptr(WyRelease) release = wy_store_release(store, cell->release);
        if (release)
            wy_strings_add_once(projects, release->project);
    }
    WY_EACH (const char, project, projects)
        wy_waits_alert(store, project);
    return cells->len;
}

GArray *wy_waits_take_due(WyStore *store)
{
    while (unblock_due_cells(store))
        continue;
    GArray *due = wy_db_ints(store, "due_waits", NULL);
    if (due->len)
        wy_db_run(store, "forget_due_waits", NULL);
    return due;
}

GPtrArray *wy_waits_on_other_releases(WyStore *store, int64_t release)
{
    return wy_db_records(store, "waits_on_other_releases", WY_ID(release), &wy_cell_type);
}
