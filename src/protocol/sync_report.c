#include "wheelyard/protocol/sync_report.h"

static const WyField wy_recipes_request_fields[] = {
    WY_RECORDS(WyRecipesRequest, recipes, wy_submission_type),
    WY_FIELD(WyRecipesRequest, unchanged),
    WY_FIELD(WyRecipesRequest, problems),
    WY_FIELD(WyRecipesRequest, problem),
    WY_FIELD(WyRecipesRequest, retry),
    WY_FIELD(WyRecipesRequest, max_cells),
    {0},
};
WY_DEFINE_RECORD(WyRecipesRequest, wy_recipes_request);

const char *const wy_wanted_state_names[] = {"published", "building", "held", "failing",
                                             "reused",    "new",      NULL};

static const WyField wy_wanted_cell_fields[] = {
    WY_FIELD(WyWantedCell, id),      WY_ENUM(WyWantedCell, state, wy_wanted_state_names),
    WY_FIELD(WyWantedCell, release), WY_FIELD(WyWantedCell, reason),
    WY_FIELD(WyWantedCell, seconds), {0},
};
WY_DEFINE_RECORD(WyWantedCell, wy_wanted_cell);

static const WyField wy_recipe_report_fields[] = {
    WY_FIELD(WyRecipeReport, file),
    WY_FIELD(WyRecipeReport, project),
    WY_FIELD(WyRecipeReport, source),
    WY_FIELD(WyRecipeReport, problem),
    WY_FIELD(WyRecipeReport, changed),
    WY_FIELD(WyRecipeReport, published),
    WY_RECORDS(WyRecipeReport, cells, wy_wanted_cell_type),
    WY_FIELD(WyRecipeReport, release),
    {0},
};
WY_DEFINE_RECORD(WyRecipeReport, wy_recipe_report);

static const WyField wy_sync_report_fields[] = {
    WY_RECORDS(WySyncReport, recipes, wy_recipe_report_type),
    WY_FIELD(WySyncReport, problem),
    {0},
};
WY_DEFINE_RECORD(WySyncReport, wy_sync_report);

int64_t wy_recipe_report_missing(const WyRecipeReport *recipe)
{
    int64_t missing = 0;
    WY_EACH (const WyWantedCell, cell, recipe->cells)
        missing += wy_wanted_is_missing(cell->state);
    return missing;
}
