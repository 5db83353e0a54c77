/* The yanks that the farm makes by itself, and what a person may undo of them. */
#include "private.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/server/pipeline/precedence.h"
#include "wheelyard/server/pipeline/publication.h"

/* How the reason for a withdrawal starts. */
#define FAILS_ON_PYTHON "it fails on Python "

void wy_yank_automatically(WyStore *store, int64_t wheel, const char *reason)
{
    wy_db_run(store, "auto_yank", json_pack("{sI ss}", "id", wheel, "reason", reason));
}

bool wy_publication_is_unlisted(const WyWheel *wheel)
{
    return wheel->yanked && g_str_has_prefix(wheel->yanked, FAILS_ON_PYTHON);
}

bool wy_publication_may_restore(WyStore *store, const WyWheel *wheel, GError **error)
{
    g_autofree char *python = wheel->published_at ? wy_stamp_failed_python(store, wheel) : NULL;
    return !python || wy_fail(error, WY_ERROR_INPUT,
                              "%s stays yanked: installers would give it to Python %s, where it "
                              "failed. Make that cell pass first",
                              wheel->filename, python);
}

static bool is_chosen_for(WyStore *store, const WyWheel *wheel, const WyBuildConfig *config)
{
    g_autoptr(GPtrArray) rivals = wy_precedence_rivals(store, wheel->filename, config);
    WY_EACH (const WyWheel, rival, rivals)
        if (wy_precedence_compare(rival->filename, wheel->filename, config->python) > 0)
            return false;
    return true;
}

/* The scripts of an earlier release may be gone, so it is tested as `model` is. */
static void copy_into_release(WyStore *store, WyCell *cell, const WyCell *model)
{
    WyRecipe recipe = cell->recipe;
    recipe.smoke = model->recipe.smoke;
    g_autoptr(WyRecipe) copy = wy_record_copy(&wy_recipe_type, &recipe);
    wy_record_assign(&wy_recipe_type, &cell->recipe, copy);
    wy_set(&cell->key, NULL);
    cell->release = model->release;
    wy_store_add_cell(store, cell);
}

/* A Python that had the wheel gets its own at once, even from a release that is held. */
static void restamp_other_pythons(WyStore *store, const WyRelease *release, const WyCell *model,
                                  const WyWheel *wheel)
{
    g_autoptr(GPtrArray) served = wy_db_records(
        store, "cells_to_restamp", json_pack("{sI sI}", "wheel", wheel->id, "release", release->id),
        &wy_cell_type);
    WY_EACH (WyCell, cell, served) {
        if (cell->id == model->id || !is_chosen_for(store, wheel, &cell->target) ||
            !wy_stamp_can_repeat(store, release, cell, wheel))
            continue;
        if (cell->release != release->id)
            copy_into_release(store, cell, model);
        cell->reused = true;
        wy_stamp_queue_narrow(store, cell, wheel);
        wy_cell_save(store, cell);
    }
}

void wy_yank_failed_builds(WyStore *store, const WyRelease *release, WyCell *cell)
{
    g_autofree char *channel = wy_build_config_channel(&cell->target);
    json_t *build = json_pack("{sI ss? ss}", "wheel", cell->wheel, "share_key", cell->share_key,
                              "channel", channel);
    g_autoptr(GPtrArray) wheels =
        wy_db_records(store, "published_with_share_key", build, &wy_wheel_type);
    WY_EACH (const WyWheel, wheel, wheels) {
        g_autofree char *python = wy_stamp_failed_python(store, wheel);
        if (!python)
            continue;
        g_autofree char *reason = g_strconcat(FAILS_ON_PYTHON, python, NULL);
        restamp_other_pythons(store, release, cell, wheel);
        wy_yank_automatically(store, wheel->id, reason);
        wy_strings_addf(cell->notes, "%s was yanked, since %s", wheel->filename, reason);
    }
}
