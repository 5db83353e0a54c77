#include "publication.h"

#include "route.h"

/* Installers rank tags above build numbers, so an older build with other tags could still win. */
static void yank_predecessors(WyStore *store, const WyWheel *wheel)
{
    g_autoptr(GPtrArray) others = wy_store_wheels_of_version(store, wheel->project, wheel->version);
    WY_EACH (WyWheel, other, others)
        if (other->published_at && !other->yanked && !other->origin &&
            other->build < wheel->build && wy_target_equal(other->target, wheel->target) &&
            !wy_equal(other->tags, wheel->tags)) {
            other->yanked = g_strconcat("replaced by ", wheel->filename, NULL);
            wy_store_save_wheel(store, other);
        }
}

void wy_publication_admit(WyStore *store, const WyRelease *release, WyCell *cell, WyWheel *wheel)
{
    if (!wheel->published_at) {
        wy_target_free(wheel->target);
        wheel->target = wy_record_copy(&wy_target_type, &cell->target);
        wy_take(&wheel->channel, wy_target_channel(&cell->target));
        wheel->published_at = wy_store_now();
        g_autofree char *path = wy_store_wheel_path(store, wheel);
        wy_store_link_blob(store, wheel->sha256, path);
    }
    wy_store_save_wheel(store, wheel);
    yank_predecessors(store, wheel);
    cell->stage = WY_STAGE_PUBLISH;
    wy_route_end(cell, WY_CELL_PUBLISHED, WY_FAULT_NONE, NULL);
}
