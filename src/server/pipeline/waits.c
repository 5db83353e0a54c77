/* The rows that say which cell waits for which. */
#include "private.h"

#include "wheelyard/server/db/db.h"

bool wy_waits_begin(WyStore *store, WyCell *cell, int64_t awaited, const char *reason)
{
    g_autoptr(json_t) wait = json_pack("{sI sI}", "id", cell->id, "awaited", awaited);
    if (wy_db_int(store, "wait_would_close_a_cycle", json_incref(wait)))
        return false;
    wy_db_run(store, "begin_wait", json_incref(wait));
    wy_cell_set_state(cell, WY_CELL_QUEUED, WY_FAULT_NONE, reason);
    return true;
}

void wy_waits_forget(WyStore *store, const WyCell *cell)
{
    wy_db_run(store, "forget_wait", WY_ID(cell->id));
}

void wy_waits_alert(WyStore *store, const char *project)
{
    wy_db_run(store, "alert_dependents", WY_NAME(project));
}

GArray *wy_waits_take_due(WyStore *store)
{
    GArray *due = wy_db_ints(store, "due_waits", NULL);
    if (due->len)
        wy_db_run(store, "forget_due_waits", NULL);
    return due;
}

GPtrArray *wy_waits_on_other_releases(WyStore *store, int64_t release)
{
    return wy_db_records(store, "waits_on_other_releases", WY_ID(release), &wy_cell_type);
}
