#include "wheelyard/server/pipeline/project_cache.h"

#include "wheelyard/server/db/compiles.h"

#include <inttypes.h>

bool wy_project_cache_is_off(WyStore *store, const char *project)
{
    g_autofree char *mismatch = wy_store_cache_mismatch(store, project);
    return mismatch;
}

void wy_project_cache_prepare(WyStore *store, const WyCell *cell, WyJobSpec *spec)
{
    spec->recipe.build.no_cache |= wy_project_cache_is_off(store, spec->project);
    g_autoptr(WySharing) sharing = wy_store_sharing(store, cell);
    if (sharing)
        spec->sharing = *sharing;
}

void wy_project_cache_review(WyStore *store, const WyRelease *release, WyCell *cell,
                             const WyResult *result)
{
    if (result->cache_mismatch) {
        g_autofree char *where = g_strdup_printf("%s in %s of release %" PRId64,
                                                 result->cache_mismatch, cell->name, release->id);
        wy_store_turn_cache_off(store, release->project, where);
    }
    g_autofree char *mismatch = wy_store_cache_mismatch(store, release->project);
    if (!mismatch)
        return;
    g_autofree char *note =
        g_strdup_printf("the compile cache is off for %s, since it gave a wrong result for %s; "
                        "--reset-cache starts it afresh",
                        release->project, mismatch);
    wy_strings_add_once(cell->notes, note);
}
