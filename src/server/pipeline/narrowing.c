#include "narrowing.h"

#include "transitions.h"
#include "wheelyard/server/db/db.h"
#include "wheelyard/server/pipeline/precedence.h"
#include "wheelyard/server/pipeline/publication.h"

bool wy_narrowing_is_wide(const char *tags)
{
    return !wy_matches("^cp3\\d+-cp3\\d+t?-", tags);
}

/* The build is that of the cell's wheel or, until it has one, the cell's own. */
static json_t *build_of(const WyCell *cell)
{
    g_autofree char *channel = wy_build_config_channel(&cell->target);
    return json_pack("{sI ss? sI ss ss ss}", "wheel", cell->wheel, "share_key", cell->share_key,
                     "built_by", cell->built_by, "channel", channel, "torch", cell->target.torch,
                     "cuda", cell->target.cuda);
}

static char *failed_python(WyStore *store, const WyCell *cell, const char *tags)
{
    g_autoptr(GPtrArray) pythons = wy_db_strings(store, "failed_pythons", build_of(cell));
    WY_EACH (const char, python, pythons)
        if (!wy_equal(python, cell->target.python) && wy_abi_range_tags_admit(tags, python))
            return g_strdup(python);
    return NULL;
}

bool wy_narrowing_is_needed(WyStore *store, const WyCell *cell, const char *tags)
{
    g_autofree char *python = wy_narrowing_is_wide(tags) ? failed_python(store, cell, tags) : NULL;
    return python;
}

char *wy_narrowing_failed_python(WyStore *store, const WyWheel *wheel)
{
    WyCell cell = {.target = *wheel->target, .wheel = wheel->id};
    cell.target.python = NULL;
    return failed_python(store, &cell, wheel->tags);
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
static void serve_again(WyStore *store, const WyRelease *release, const WyCell *model,
                        const WyWheel *wheel)
{
    g_autoptr(GPtrArray) served = wy_db_records(
        store, "cells_to_serve_again",
        json_pack("{sI sI}", "wheel", wheel->id, "release", release->id), &wy_cell_type);
    WY_EACH (WyCell, cell, served) {
        if (cell->id == model->id || !is_chosen_for(store, wheel, &cell->target) ||
            !wy_transition_can_restamp(store, release, cell, wheel))
            continue;
        if (cell->release != release->id)
            copy_into_release(store, cell, model);
        cell->reused = true;
        wy_transition_narrow(store, cell, wheel);
        wy_cell_save(store, cell);
    }
}

void wy_narrowing_withdraw(WyStore *store, const WyRelease *release, WyCell *cell)
{
    g_autoptr(GPtrArray) wheels =
        wy_db_records(store, "offered_kin", build_of(cell), &wy_wheel_type);
    WY_EACH (const WyWheel, wheel, wheels) {
        g_autofree char *python = wy_narrowing_failed_python(store, wheel);
        if (!python)
            continue;
        g_autofree char *reason = g_strconcat(WY_FAILS_ON_PYTHON, python, NULL);
        serve_again(store, release, cell, wheel);
        wy_publication_auto_yank(store, wheel->id, reason);
        wy_strings_addf(cell->notes, "%s was yanked, since %s", wheel->filename, reason);
    }
}
