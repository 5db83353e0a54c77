/* A sync as the API exchanges it: what the recipes want, and how the farm compares. */
#pragma once

#include "wheelyard/protocol/release_report.h"

#define WY_DEFAULT_SYNC_CELLS 1000
#define WY_MAX_WANTED_CELLS 100000

/* The farm forgets every recipe that is in none of the three lists, unless there is a `problem`. */
typedef struct {
    GPtrArray *recipes; /* WySubmission, each after those that it needs; `file` tells them apart */
    GPtrArray *unchanged; /* the files of others, whose rows stay as they are */
    GHashTable *problems; /* from the files of yet others to why they cannot be used now */

    char *problem;     /* why nothing can be done at all, which is then only noted */
    bool retry;        /* known failures count as missing */
    int64_t max_cells; /* with more than these missing, nothing is submitted; 0 for the default */
} WyRecipesRequest;
WY_DECLARE_RECORD(WyRecipesRequest, wy_recipes_request);

typedef enum {
    WY_WANTED_PUBLISHED,
    WY_WANTED_BUILDING,
    WY_WANTED_HELD,
    WY_WANTED_FAILING, /* it has failed with the same inputs, or its wheel was yanked */
    WY_WANTED_REUSED,  /* it is missing, and another build should serve it */
    WY_WANTED_NEW,     /* it is missing, and must be compiled */
    WY_WANTED_STATES
} WyWantedState;
extern const char *const wy_wanted_state_names[];

static inline bool wy_wanted_is_missing(WyWantedState state)
{
    return state == WY_WANTED_REUSED || state == WY_WANTED_NEW;
}

typedef struct {
    char *id;
    WyWantedState state;
    int64_t release; /* that has it or had it; or 0 */
    char *reason;    /* why it is failing */
    int64_t seconds; /* that a new one should take to compile; 0 with no history to go by */
} WyWantedCell;
WY_DECLARE_RECORD(WyWantedCell, wy_wanted_cell);

typedef struct {
    char *file, *project;
    char *source;  /* its tag, branch, requirement or folder */
    char *problem; /* why it was passed over */
    bool changed;  /* a sync has something to submit or to note for it */
    int64_t published;
    GPtrArray *cells; /* WyWantedCell: all but the published */
    int64_t release;  /* that was made for its missing cells; or 0 */
} WyRecipeReport;
WY_DECLARE_RECORD(WyRecipeReport, wy_recipe_report);

typedef struct {
    GPtrArray *recipes; /* WyRecipeReport */
    char *problem;      /* why none of the missing cells is submitted */
} WySyncReport;
WY_DECLARE_RECORD(WySyncReport, wy_sync_report);

int64_t wy_recipe_report_missing(const WyRecipeReport *recipe);
