#include "wheelyard/server/pipeline/publication.h"

#include "private.h"
#include "wheelyard/server/db/db.h"
#include "wheelyard/server/pipeline/precedence.h"

#include <inttypes.h>

/* A wheel that has passed for a cell, and the other files that the cell's users could be given. */
typedef struct {
    WyStore *store;
    const WyRelease *release;
    WyCell *cell;
    WyWheel *wheel;
    GPtrArray *rivals;
} Admission;

/* The cells of the release that differ from this one in nothing but their Python. */
static GPtrArray *other_pythons(const Admission *a)
{
    WyBuildConfig any = a->cell->target;
    any.python = (char *)"*";
    g_autofree char *pattern = wy_build_config_id(&any);
    g_autofree char *prefix = wy_capture("^(.*)\\*", pattern);
    return wy_db_records(a->store, "other_pythons",
                         json_pack("{sI sI ss ss}", "id", a->cell->id, "release", a->release->id,
                                   "pattern", pattern, "prefix", prefix),
                         &wy_cell_type);
}

static bool displaces(const WyWheel *wheel, const WyWheel *own, const WyCell *cell)
{
    const char *python = cell->target.python;
    return wy_abi_range_tags_admit(wheel->tags, python) &&
           wy_precedence_compare(wheel->filename, own->filename, python) > 0;
}

/* Two builds of one release may have tags that admit each other's Python. */
static bool clashes_within_release(const Admission *a, const GPtrArray *others)
{
    WY_EACH (const WyCell, other, others) {
        bool passed = wy_cell_has_passed(other->state);
        g_autoptr(WyWheel) theirs = passed ? wy_store_wheel(a->store, other->wheel) : NULL;
        if (theirs && !theirs->yanked &&
            (displaces(a->wheel, theirs, other) || displaces(theirs, a->wheel, a->cell)))
            return true;
    }
    return false;
}

/* A published file cannot be recalled from everywhere, so it waits for the other tests. */
static bool awaits_other_pythons(const Admission *a, const GPtrArray *others)
{
    WY_EACH (const WyCell, other, others) {
        if (wy_cell_is_finished(other->state) || other->stage == WY_STAGE_PUBLISH ||
            !wy_equal(other->share_key, a->cell->share_key) ||
            !wy_abi_range_tags_admit(a->wheel->tags, other->target.python))
            continue;
        g_autofree char *reason = g_strdup_printf(
            "it passed, and waits for the test on Python %s, which would get the same wheel",
            other->target.python);
        if (wy_waits_begin(a->store, a->cell, other->id, reason))
            return true;
    }
    return false;
}

/* I9. This, like the two that follow, returns true if the cell is not to be published now. */
static bool check_other_pythons(const Admission *a)
{
    if (!wy_stamp_is_wide(a->wheel->tags))
        return false;
    g_autoptr(GPtrArray) others = other_pythons(a);
    bool failed = wy_stamp_must_narrow(a->store, a->cell, a->wheel->tags);
    if (failed)
        wy_yank_failed_builds(a->store, a->release, a->cell);

    if ((failed || clashes_within_release(a, others)) &&
        wy_stamp_can_repeat(a->store, a->release, a->cell, a->wheel)) {
        a->cell->reused &= failed && !wy_stamp_is_behind(a->store, a->wheel, &a->cell->target);
        wy_stamp_queue_narrow(a->store, a->cell, a->wheel);
        return true;
    }
    if (failed)
        wy_cell_set_state(a->cell, WY_CELL_FAILED, WY_FAULT_PACKAGE,
                          "its wheel fails on another Python that its tags admit; submit it again");
    return failed || (!a->wheel->published_at && awaits_other_pythons(a, others));
}

/* A release that was overtaken on its way must not undo the one that overtook it. */
static bool yield_to_later_release(const Admission *a)
{
    WY_EACH (const WyWheel, rival, a->rivals) {
        g_autoptr(WyCell) later =
            wy_db_record(a->store, "later_publisher",
                         json_pack("{sI sI ss}", "wheel", rival->id, "release", a->release->id,
                                   "name", a->cell->name),
                         &wy_cell_type);
        if (!later)
            continue;
        a->cell->reused = later->key && wy_equal(later->key, a->cell->key);
        if (a->cell->reused) {
            wy_transition_adopt_wheel(a->cell, later);
            wy_cell_set_state(a->cell, WY_CELL_PUBLISHED, WY_FAULT_NONE, NULL);
            return true;
        }
        g_autofree char *reason =
            g_strdup_printf("the later release %" PRId64 " has published %s, which stays; "
                            "`wheelyard retry %" PRId64 "` puts this build in its place",
                            later->release, rival->filename, a->release->id);
        wy_cell_set_state(a->cell, WY_CELL_CANCELLED, WY_FAULT_NONE, reason);
        return true;
    }
    return false;
}

/* I8. A file name never gets new bytes, so an outranked build needs a new name. */
static bool restamp_if_behind(const Admission *a)
{
    if (!wy_stamp_is_behind(a->store, a->wheel, &a->cell->target) ||
        !wy_stamp_can_repeat(a->store, a->release, a->cell, a->wheel))
        return false;
    a->cell->reused = false;
    if (a->cell->build_key)
        wy_stamp_queue(a->store, a->cell);
    else /* only an import's narrow stamp has no build of its own */
        wy_stamp_queue_narrow(a->store, a->cell, a->wheel);
    return true;
}

/* Installers rank tags above build numbers, so an older build with other tags could still win. */
static bool replaces(const WyWheel *newer, const WyWheel *older, const char *python)
{
    return !newer->yanked && !older->yanked && !newer->origin && !older->origin &&
           newer->build >= older->build && !wy_equal(older->tags, newer->tags) &&
           wy_precedence_contends(older->filename, newer->filename, python);
}

static void yank_replaced(WyStore *store, const WyWheel *older, const WyWheel *newer)
{
    g_autofree char *reason = g_strconcat("replaced by ", newer->filename, NULL);
    wy_yank_automatically(store, older->id, reason);
}

static void publish(const Admission *a)
{
    if (!a->wheel->published_at) {
        a->wheel->published_at = wy_store_now();
        a->cell->reused = false;
        wy_store_save_wheel(a->store, a->wheel);
    }
    /* A held wheel that could not be stamped again may be the older of the two. */
    const char *python = a->cell->target.python;
    WY_EACH (const WyWheel, rival, a->rivals)
        if (replaces(a->wheel, rival, python))
            yank_replaced(a->store, rival, a->wheel);
        else if (replaces(rival, a->wheel, python) &&
                 wy_precedence_contends(rival->filename, a->wheel->filename, python))
            yank_replaced(a->store, a->wheel, rival);
    wy_cell_set_state(a->cell, WY_CELL_PUBLISHED, WY_FAULT_NONE, NULL);
}

/* A hold keeps back only what would change the build that users get. */
static bool changes_the_channel(const Admission *a)
{
    WY_EACH (const WyWheel, rival, a->rivals)
        if (replaces(a->wheel, rival, a->cell->target.python))
            return true;
    return !a->wheel->published_at && !a->cell->reused;
}

void wy_publication_admit(WyStore *store, const WyRelease *release, WyCell *cell, WyWheel *wheel)
{
    cell->stage = WY_STAGE_PUBLISH;
    if (!wheel->published_at) {
        wy_build_config_free(wheel->target);
        wheel->target = wy_record_copy(&wy_build_config_type, &cell->target);
        wy_take(&wheel->channel, wy_build_config_channel(&cell->target));
    }
    wy_store_save_wheel(store, wheel);

    g_autoptr(GPtrArray) rivals = wy_precedence_rivals(store, wheel->filename, &cell->target);
    const Admission a = {store, release, cell, wheel, rivals};
    bool held = wy_publication_is_held(store, release->id);
    if (check_other_pythons(&a))
        return;
    if (!wheel->origin && ((!held && yield_to_later_release(&a)) || restamp_if_behind(&a)))
        return;

    if (!wheel->published_at) {
        g_autofree char *path = wy_store_wheel_path(store, wheel);
        wy_store_link_blob(store, wheel->sha256, path);
    }
    if (held && changes_the_channel(&a))
        wy_cell_set_state(cell, WY_CELL_HELD, WY_FAULT_NONE, NULL);
    else
        publish(&a);
}

void wy_publication_hold(WyStore *store, int64_t release)
{
    wy_db_run(store, "hold", WY_ID(release));
}

bool wy_publication_is_held(WyStore *store, int64_t release)
{
    return wy_db_int(store, "is_held", WY_ID(release));
}

guint wy_publication_promote(WyStore *store, int64_t id)
{
    g_autoptr(WyRelease) release = wy_store_release(store, id);
    if (!release || !wy_publication_is_held(store, id))
        return 0;
    wy_db_run(store, "end_hold", WY_ID(id));
    wy_transition_reopen(store, release);

    guint promoted = 0;
    g_autoptr(GArray) ids = wy_db_ints(store, "cells_to_promote", WY_ID(id));
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(WyCell) cell = wy_store_cell(store, g_array_index(ids, int64_t, i));
        bool was_held = cell && cell->state == WY_CELL_HELD;
        g_autoptr(WyWheel) wheel =
            cell && wy_cell_has_passed(cell->state) ? wy_store_wheel(store, cell->wheel) : NULL;
        if (!wheel)
            continue;
        wy_publication_admit(store, release, cell, wheel);
        wy_cell_save(store, cell);
        promoted += was_held && cell->state == WY_CELL_PUBLISHED;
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
