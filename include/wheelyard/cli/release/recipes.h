/* Matrix files on their way to a coordinator: finding, fixing and uploading them. */
#pragma once

#include "wheelyard/build/source/upstream.h"
#include "wheelyard/cli/common/client.h"
#include "wheelyard/protocol/sync_report.h"

#define WY_TORCH_INDEX_OPTION(value)                                                               \
    {                                                                                              \
        "torch-index", 0, 0, G_OPTION_ARG_STRING, value,                                           \
            "Find torch's builds for open axes here; {variant} stands for cu128 or cpu", "URL"     \
    }

#define WY_DRY_RUN_OPTION(value)                                                                   \
    {                                                                                              \
        "dry-run", 0, 0, G_OPTION_ARG_NONE, value,                                                 \
            "Only show which cells are new, reused or known to fail, and the time to compile"      \
    }

/* Loads a matrix, and fixes what it leaves open. */
WyMatrix *wy_cli_load_matrix(const char *path, const char *torch_index, GError **error);

/* The same for files and folders of recipes. Gives WyMatrix, each after those that it needs. */
GPtrArray *wy_cli_load_recipes(const GPtrArray *arguments, const char *torch_index,
                               WyFixDepth depth, GError **error);

typedef struct {
    const WyMatrix *matrix;
    GPtrArray *only;  /* those of the choices that pick any of its cells */
    GPtrArray *cells; /* WyPlannedCell */
} WyRecipePlan;

/*
 * Plans each matrix, and leaves out those of which `only` picks nothing. It is an error if one of
 * its choices picks nothing in any.
 */
GPtrArray *wy_cli_plan_each(const GPtrArray *matrices, GStrv only, GError **error);

/* A fixed matrix with the hashes of the files that it names. A source folder has been packed. */
typedef struct {
    WySubmission *submission;
    GHashTable *paths; /* where each of the submission's files is now */
    char *scratch;
} WyPackedRecipe;

WyPackedRecipe *wy_packed_recipe_new(const WyMatrix *matrix, GError **error);
void wy_packed_recipe_free(WyPackedRecipe *packed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyPackedRecipe, wy_packed_recipe_free)

bool wy_packed_recipe_upload(const WyPackedRecipe *packed, WyClient *client, GError **error);

/* For --wait: fails unless a coordinator is behind the client. */
bool wy_cli_check_served(const WyCli *cli, const WyClient *client, GError **error);

/* With `dry_run`, it only asks. */
WySyncReport *wy_sync_send(WyClient *client, const WyRecipesRequest *request, bool dry_run,
                           GError **error);
int64_t wy_sync_report_count(const WySyncReport *report, WyWantedState state);
/* A dry run names each missing cell. Problems go to standard error. */
void wy_sync_report_print(const WyCli *cli, const WySyncReport *report, bool dry_run);
