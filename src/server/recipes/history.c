#include "private.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/util/formats/version.h"

struct WyHistory {
    GHashTable *cells; /* by name: lists that own them */
    GPtrArray *builds, *none;
    GPtrArray *inputs; /* that the cells borrow */
};

WY_DECLARE_RECORD(WyEarlierCell, earlier_cell);
static const WyField earlier_cell_fields[] = {
    WY_FIELD(WyEarlierCell, id),
    WY_FIELD(WyEarlierCell, release),
    WY_FIELD(WyEarlierCell, created_at),
    WY_FIELD(WyEarlierCell, name),
    WY_FIELD(WyEarlierCell, recipe),
    WY_FIELD(WyEarlierCell, version),
    WY_FIELD(WyEarlierCell, reason),
    WY_ENUM(WyEarlierCell, state, wy_cell_state_names),
    WY_ENUM(WyEarlierCell, fault, wy_fault_names),
    WY_FIELD(WyEarlierCell, yanked),
    WY_FIELD(WyEarlierCell, replaced),
    WY_FIELD(WyEarlierCell, has_build),
    {0},
};
WY_DEFINE_RECORD(WyEarlierCell, earlier_cell);

/* Takes the cell. */
static void add_cell(WyHistory *history, WyEarlierCell *cell)
{
    GPtrArray *namesakes = g_hash_table_lookup(history->cells, cell->name);
    if (!namesakes) {
        namesakes = wy_record_list(&earlier_cell_type);
        g_hash_table_insert(history->cells, cell->name, namesakes);
    }
    g_ptr_array_add(namesakes, cell);
    if (cell->has_build)
        g_ptr_array_add(history->builds, cell);
}

/* A release has few distinct recipes, so each is read once. */
static void add_release(WyHistory *history, WyStore *store, const WyRelease *release)
{
    g_autoptr(GHashTable) inputs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) cells =
        wy_db_records(store, "earlier_cells_of_release", WY_ID(release->id), &earlier_cell_type);
    WY_EACH (WyEarlierCell, cell, cells) {
        if (!g_hash_table_contains(inputs, cell->recipe)) {
            g_autoptr(WyRecipe) recipe = wy_record_from_text(&wy_recipe_type, cell->recipe, NULL);
            WyInputs *own = recipe ? wy_inputs_of(recipe, release->files) : wy_inputs_new();
            g_ptr_array_add(history->inputs, own);
            g_hash_table_insert(inputs, cell->recipe, own);
        }
        cell->inputs = g_hash_table_lookup(inputs, cell->recipe);
        add_cell(history, g_steal_pointer(&cells->pdata[cell_index]));
    }
}

static void add_imports(WyHistory *history, WyStore *store, const char *project,
                        const char *version)
{
    g_autoptr(GPtrArray) cells = wy_db_records(
        store, "imported_cells", json_pack("{ss sb}", "project", project, "any_version", !version),
        &earlier_cell_type);
    WY_EACH (WyEarlierCell, cell, cells)
        if (!version || wy_version_compare(cell->version, version) == 0)
            add_cell(history, g_steal_pointer(&cells->pdata[cell_index]));
}

WyHistory *wy_history_new(void)
{
    WyHistory *history = g_new(WyHistory, 1);
    *history = (WyHistory){
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        g_ptr_array_new(), g_ptr_array_new(), wy_record_list(&wy_inputs_type)};
    return history;
}

WyHistory *wy_history_load(WyStore *store, const WyRelease *wanted, const char *version,
                           bool any_import)
{
    WyHistory *history = wy_history_new();
    g_autoptr(GPtrArray) releases =
        wy_db_records(store, "releases_from_source", WY_NAME(wanted->project), &wy_release_type);
    WY_EACH (const WyRelease, release, releases)
        if (wy_inputs_same_source(release, wanted))
            add_release(history, store, release);
    if (version || any_import)
        add_imports(history, store, wanted->project, version);
    return history;
}

void wy_history_free(WyHistory *history)
{
    g_hash_table_unref(history->cells);
    g_ptr_array_unref(history->builds);
    g_ptr_array_unref(history->none);
    g_ptr_array_unref(history->inputs);
    g_free(history);
}

const GPtrArray *wy_history_cells(const WyHistory *history, const char *name)
{
    const GPtrArray *cells = g_hash_table_lookup(history->cells, name);
    return cells ? cells : history->none;
}

const GPtrArray *wy_history_builds(const WyHistory *history)
{
    return history->builds;
}
