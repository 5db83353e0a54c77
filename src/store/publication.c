#include "wheelyard/store/publication.h"

#include "db.h"
#include "route.h"

/* Installers rank tags above build numbers, so an older build with other tags could still win. */
static void yank_if_replaced(WyStore *store, WyWheel *older, const WyWheel *newer)
{
    if (!older->published_at || !newer->published_at || older->yanked || newer->yanked ||
        older->origin || older->build >= newer->build ||
        !wy_target_equal(older->target, newer->target) || wy_equal(older->tags, newer->tags))
        return;
    older->yanked = g_strconcat("replaced by ", newer->filename, NULL);
    wy_store_save_wheel(store, older);
}

static void link_under_its_name(WyStore *store, const WyWheel *wheel)
{
    g_autofree char *path = wy_store_wheel_path(store, wheel);
    wy_store_link_blob(store, wheel->sha256, path);
}

static void publish(WyStore *store, WyCell *cell, WyWheel *wheel)
{
    if (!wheel->published_at) {
        wheel->published_at = wy_store_now();
        link_under_its_name(store, wheel);
    }
    wy_store_save_wheel(store, wheel);

    /* A held wheel may be promoted after its own rebuild, so either can be the older. */
    g_autoptr(GPtrArray) others = wy_store_siblings(store, wheel);
    WY_EACH (WyWheel, other, others) {
        yank_if_replaced(store, other, wheel);
        yank_if_replaced(store, wheel, other);
    }
    wy_route_end(cell, WY_CELL_PUBLISHED, WY_FAULT_NONE, NULL);
}

void wy_publication_admit(WyStore *store, const WyRelease *release, WyCell *cell, WyWheel *wheel)
{
    cell->stage = WY_STAGE_PUBLISH;
    if (!wheel->published_at) {
        wy_target_free(wheel->target);
        wheel->target = wy_record_copy(&wy_target_type, &cell->target);
        wy_take(&wheel->channel, wy_target_channel(&cell->target));
    }
    if (wheel->published_at || !wy_publication_is_held(store, release->id)) {
        publish(store, cell, wheel);
        return;
    }
    link_under_its_name(store, wheel);
    wy_store_save_wheel(store, wheel);
    wy_route_end(cell, WY_CELL_HELD, WY_FAULT_NONE, NULL);
}

void wy_publication_hold(WyStore *store, int64_t release)
{
    wy_db_run(store, "hold", WY_ID(release));
}

bool wy_publication_is_held(WyStore *store, int64_t release)
{
    return wy_db_int(store, "is_held", WY_ID(release));
}

guint wy_publication_promote(WyStore *store, int64_t release)
{
    guint promoted = 0;
    wy_db_run(store, "end_hold", WY_ID(release));
    g_autoptr(GPtrArray) cells = wy_store_cells(store, release);
    WY_EACH (WyCell, cell, cells) {
        g_autoptr(WyWheel) wheel =
            cell->state == WY_CELL_HELD ? wy_store_wheel(store, cell->wheel) : NULL;
        if (!wheel)
            continue;
        publish(store, cell, wheel);
        wy_store_save_cell(store, cell);
        promoted++;
    }
    return promoted;
}

GPtrArray *wy_publication_held_wheels(WyStore *store, int64_t release)
{
    return wy_db_records(store, "held_wheels", WY_ID(release), &wy_wheel_type);
}

GPtrArray *wy_publication_cells(WyStore *store, int64_t wheel)
{
    return wy_db_records(store, "publishing_cells", WY_ID(wheel), &wy_cell_type);
}

static WyResult *read_result(WyStore *store, const char *query, int64_t id)
{
    g_autofree char *text = wy_db_string(store, query, WY_ID(id));
    return text ? wy_record_from_text(&wy_result_type, text, NULL) : NULL;
}

WyResult *wy_publication_build_result(WyStore *store, const WyCell *cell)
{
    return read_result(store, "build_result", cell->built_by);
}

WyResult *wy_publication_audit_result(WyStore *store, const WyCell *cell)
{
    return read_result(store, "audit_result", cell->id);
}
