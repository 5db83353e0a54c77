/* What the missing cells will cost. The pipeline has the last word on what is reused. */
#include "private.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

/* A build that exists, or that a new cell is about to make. */
typedef struct {
    const WyBuildConfig *target;
    const WyInputs *inputs;
    const WyAbiRange *reach;
    const char *raw_name;
} Build;

static bool serves(const Build *build, const WyWant *want)
{
    const WyBuildConfig *own = build->target, *other = &want->planned->target;
    return build->reach && wy_equal(own->cuda, other->cuda) && wy_equal(own->os, other->os) &&
           wy_equal(own->variant, other->variant) &&
           wy_equal(build->inputs->build, want->inputs->build) &&
           (wy_equal(own->torch, other->torch) || !strstr(want->inputs->build, "{torch}")) &&
           (wy_equal(own->python, other->python) || !strstr(want->inputs->build, "{python}")) &&
           wy_abi_range_covers(build->reach, build->raw_name, own, other);
}

static bool is_reused(const WyHistory *history, const GArray *builds, const WyWant *want)
{
    /* Only its worker can tell what a named source of torch holds now. */
    if (want->planned->target.torch_source)
        return false;
    WY_EACH (const WyEarlierCell, earlier, wy_history_cells(history, want->planned->id))
        if (earlier->has_build && wy_equal(earlier->inputs->build, want->inputs->build))
            return true;
    for (guint i = 0; i < builds->len; i++)
        if (serves(&g_array_index(builds, Build, i), want))
            return true;
    return false;
}

static bool reaches_others(const WyCell *cell)
{
    return cell && cell->reach &&
           (cell->reach->python != WY_ABI_EXTENT_ONE || cell->reach->torch != WY_ABI_EXTENT_ONE);
}

/* The first Python of a group fills the compile cache for the others. */
static int64_t seconds_of(WyStore *store, const char *project, const WyWant *want,
                          GHashTable *groups)
{
    WyBuildConfig group = want->planned->target;
    group.python = (char *)"";
    bool warm = !g_hash_table_add(groups, wy_build_config_id(&group));
    return wy_db_int(store, "usual_build_seconds",
                     json_pack("{ss ss ss sb}", "project", project, "os", group.os, "cuda",
                               group.cuda, "warm", warm));
}

static int oldest_first(const void *a, const void *b)
{
    const WyBuildConfig *x = &((const WyWant *)a)->planned->target;
    const WyBuildConfig *y = &((const WyWant *)b)->planned->target;
    int order = wy_version_compare(x->torch, y->torch);
    return order ? order : wy_version_compare(x->python, y->python);
}

void wy_cost_estimate(WyStore *store, const char *project, const WyHistory *history,
                      const GPtrArray *wants)
{
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    WY_EACH (WyWant, want, wants)
        if (want->report->state == WY_WANTED_NEW)
            g_ptr_array_add(missing, want);
    if (missing->len == 0)
        return;
    wy_list_sort(missing, oldest_first);

    /* A package that kept to a stable ABI last time is taken to keep to it again. */
    g_autoptr(WyCell) last = wy_db_record(store, "last_build", WY_NAME(project), &wy_cell_type);
    g_autoptr(GPtrArray) rows = wy_record_list(&wy_cell_type);
    g_autoptr(GArray) builds = g_array_new(false, false, sizeof(Build));
    for (guint i = 0; reaches_others(last) && i < wy_history_builds(history)->len; i++) {
        const WyEarlierCell *earlier = wy_history_builds(history)->pdata[i];
        WyCell *row = wy_db_record(store, "own_build", WY_ID(earlier->id), &wy_cell_type);
        if (!row)
            continue;
        g_ptr_array_add(rows, row);
        g_array_append_vals(builds,
                            &(Build){&row->target, earlier->inputs, row->reach, row->raw_name}, 1);
    }

    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WY_EACH (const WyWant, want, missing) {
        if (is_reused(history, builds, want)) {
            want->report->state = WY_WANTED_REUSED;
            continue;
        }
        want->report->seconds = seconds_of(store, project, want, groups);
        if (reaches_others(last))
            g_array_append_vals(
                builds, &(Build){&want->planned->target, want->inputs, last->reach, last->raw_name},
                1);
    }
}
