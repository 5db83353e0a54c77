/* `wheelyard sync`. All that waits for the network happens here, and none in the coordinator. */
#include "wheelyard/cli/release/commands.h"
#include "wheelyard/cli/release/recipes.h"
#include "wheelyard/cli/release/release.h"

#include "wheelyard/build/source/git.h"
#include "wheelyard/matrix/folder.h"
#include "wheelyard/matrix/order.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/process.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

typedef struct {
    WyCli *cli;
    gboolean dry_run, retry, wait, scheduled;
    int max_cells;
    char *torch_index, *ref, *subdir;

    char *scratch, *folder;
    GPtrArray *packed;    /* WyPackedRecipe, in the order of their dependencies */
    GPtrArray *unchosen;  /* the files of projects that were not named */
    GPtrArray *passed;    /* WyRecipeReport: those that cannot be used now */
    WyExitStatus trouble; /* the worst that those call for */
} Sync;

static void sync_clear(Sync *sync)
{
    g_free(sync->torch_index);
    g_free(sync->ref);
    g_free(sync->subdir);
    g_free(sync->folder);
    g_ptr_array_unref(sync->packed);
    g_ptr_array_unref(sync->unchosen);
    g_ptr_array_unref(sync->passed);
    g_clear_pointer(&sync->scratch, wy_scratch_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sync, sync_clear)

/* Reading the recipes. */

static bool open_folder(Sync *sync, GError **error)
{
    const char *place = wy_cli_argument(sync->cli, 0);
    g_autoptr(WySourceSpec) source = wy_source_spec_new();
    if (!(source->git = wy_parse_location(place, error)))
        return false;
    bool is_local = wy_file_exists(place) || wy_source_git_is_local(source);
    if (is_local && !sync->ref) {
        sync->folder = wy_path(place, sync->subdir);
        return true;
    }
    if (is_local)
        wy_take(&source->git, g_canonicalize_filename(place, NULL));
    source->ref = g_strdup(sync->ref);
    wy_strings_add(source->submodules, "all");

    /* A service may have no cache that it can write. */
    g_autofree char *mirrors = sync->scheduled ? wy_path(sync->cli->state, WY_CACHE_MIRRORS)
                                               : wy_system_cache_path(WY_CACHE_MIRRORS);
    if (!(sync->scratch = wy_scratch_new(error)))
        return false;
    g_autofree char *tree = wy_path(sync->scratch, "recipes");
    g_autoptr(WyRevision) revision = wy_git_export(source, mirrors, tree, error);
    sync->folder = wy_path(tree, sync->subdir);
    return revision;
}

/* The folder of a repository's recipes is temporary, and means nothing to a reader. */
static char *without_folder(const Sync *sync, const char *message)
{
    g_autofree char *prefix = wy_path(sync->folder, G_DIR_SEPARATOR_S);
    return sync->scratch && sync->folder ? wy_replace(message, prefix, "") : g_strdup(message);
}

/* One broken recipe, or one repository that is down, does not hold up the others. */
static void pass_over(Sync *sync, const char *file, const WyMatrix *matrix, const GError *problem)
{
    WyRecipeReport *report = wy_recipe_report_new();
    report->file = g_strdup(file);
    report->project = matrix ? g_strdup(wy_matrix_name(matrix)) : NULL;
    report->problem = without_folder(sync, problem->message);
    g_ptr_array_add(sync->passed, report);
    sync->trouble =
        MAX(sync->trouble, wy_error_is_input(problem) ? WY_EXIT_BAD_INPUT : WY_EXIT_FAILED);
}

/* Fills `matrices`, and leaves their files in `files`. */
static void load_all(Sync *sync, GPtrArray *files, GPtrArray *matrices)
{
    while (matrices->len < files->len) {
        const char *file = files->pdata[matrices->len];
        g_autofree char *path = wy_path(sync->folder, file);
        g_autoptr(GError) problem = NULL;
        WyMatrix *matrix = wy_matrix_load(path, &problem);
        if (matrix) {
            g_ptr_array_add(matrices, matrix);
        } else {
            pass_over(sync, file, NULL, problem);
            g_ptr_array_remove_index(files, matrices->len);
        }
    }
}

/* The projects that the command names, or else all. */
static GPtrArray *chosen_projects(const Sync *sync, const GPtrArray *matrices, GError **error)
{
    g_autoptr(GPtrArray) all = wy_strings_new(), named = wy_strings_new();
    WY_EACH (const WyMatrix, matrix, matrices)
        wy_strings_add_once(all, wy_matrix_name(matrix));
    for (guint i = 1; i < sync->cli->arguments->len; i++) {
        g_autofree char *project = wy_project_normalise(wy_cli_argument(sync->cli, i));
        wy_strings_add(named, project);
        if (wy_strings_has(all, project))
            continue;
        const WyRecipeReport *broken = wy_list_at(sync->passed, 0);
        g_autofree char *hint = broken ? g_strdup(broken->problem) : wy_text_suggest(project, all);
        return wy_fail_null(error, WY_ERROR_NOT_FOUND, "no recipe that can be read builds %s; %s",
                            project, hint);
    }
    return named->len ? g_steal_pointer(&named) : g_steal_pointer(&all);
}

static void pack(Sync *sync, WyUpstream *upstream, const char *file, WyMatrix *matrix)
{
    g_autoptr(GError) problem = NULL;
    WyPackedRecipe *packed = wy_upstream_fix(upstream, matrix, WY_FIX_EXACT, &problem)
                                 ? wy_packed_recipe_new(matrix, &problem)
                                 : NULL;
    if (!packed) {
        pass_over(sync, file, matrix, problem);
        return;
    }
    wy_set(&packed->submission->file, file);
    g_ptr_array_add(sync->packed, packed);
}

static bool read_recipes(Sync *sync, GError **error)
{
    g_autoptr(GPtrArray) files =
        open_folder(sync, error) ? wy_recipe_folder_list(sync->folder, error) : NULL;
    if (!files)
        return false;
    g_autoptr(GPtrArray) matrices = wy_matrix_list_new();
    load_all(sync, files, matrices);
    g_autoptr(GPtrArray) chosen = chosen_projects(sync, matrices, error);
    g_autoptr(GArray) order = chosen ? wy_matrix_order(matrices, error) : NULL;
    if (!order)
        return false;

    /* Workers need the index too, so nothing at all is submitted while it is down. */
    g_autoptr(WyUpstream) upstream = wy_upstream_new(sync->torch_index);
    WY_EACH (const WyMatrix, matrix, matrices)
        if (wy_strings_has(chosen, wy_matrix_name(matrix)) &&
            !wy_upstream_read_index(upstream, matrix, error))
            return false;
    for (guint i = 0; i < order->len; i++) {
        guint at = g_array_index(order, guint, i);
        if (wy_strings_has(chosen, wy_matrix_name(matrices->pdata[at])))
            pack(sync, upstream, files->pdata[at], matrices->pdata[at]);
        else
            wy_strings_add(sync->unchosen, files->pdata[at]);
    }
    return true;
}

/* Talking to the farm. */

static WyRecipesRequest *request_new(const Sync *sync)
{
    WyRecipesRequest *request = wy_recipes_request_new();
    g_ptr_array_set_free_func(request->recipes, NULL); /* they are borrowed */
    request->retry = sync->retry;
    request->max_cells = sync->max_cells;
    return request;
}

/* Its recipes are those of `packed`, one for one. */
static WySyncReport *plan(const Sync *sync, WyClient *client, GError **error)
{
    g_autoptr(WyRecipesRequest) request = request_new(sync);
    WY_EACH (const WyPackedRecipe, packed, sync->packed)
        g_ptr_array_add(request->recipes, packed->submission);
    return wy_sync_send(client, request, true, error);
}

/* Sends only the recipes that need it, and puts what became of them in the report. */
static bool apply(const Sync *sync, WyClient *client, WySyncReport *report, GError **error)
{
    g_autoptr(WyRecipesRequest) request = request_new(sync);
    wy_strings_extend(request->unchanged, sync->unchosen);
    WY_EACH (const WyRecipeReport, recipe, sync->passed)
        wy_map_set(request->problems, recipe->file, recipe->problem);
    WY_EACH (const WyRecipeReport, recipe, report->recipes) {
        const WyPackedRecipe *packed = sync->packed->pdata[recipe_index];
        bool needs_files = wy_recipe_report_missing(recipe) && !report->problem;
        if (needs_files && !wy_packed_recipe_upload(packed, client, error))
            return false;
        if (recipe->problem)
            wy_map_set(request->problems, recipe->file, recipe->problem);
        else if (recipe->changed)
            g_ptr_array_add(request->recipes, packed->submission);
        else
            wy_strings_add(request->unchanged, recipe->file);
    }
    g_autoptr(WySyncReport) done = wy_sync_send(client, request, false, error);
    if (!done)
        return false;
    wy_set(&report->problem, done->problem);
    WY_EACH (const WyRecipeReport, result, done->recipes)
        WY_EACH (WyRecipeReport, recipe, report->recipes)
            if (wy_equal(recipe->file, result->file))
                wy_record_assign(&wy_recipe_report_type, recipe, result);
    return true;
}

static bool follow(WyClient *client, int64_t release, GHashTable *followed, GError **error)
{
    if (!release || !g_hash_table_add(followed, g_memdup2(&release, sizeof release)))
        return true;
    g_autoptr(WyStatus) status = wy_status_follow(client, release, error);
    return status;
}

/* Gives how the farm compares once every cell that is on its way has ended. */
static WySyncReport *wait_for(Sync *sync, WyClient *client, const WySyncReport *report,
                              GError **error)
{
    g_autoptr(GHashTable) followed =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    WY_EACH (const WyRecipeReport, recipe, report->recipes) {
        if (!follow(client, recipe->release, followed, error))
            return NULL;
        WY_EACH (const WyWantedCell, cell, recipe->cells)
            if (cell->state == WY_WANTED_BUILDING &&
                !follow(client, cell->release, followed, error))
                return NULL;
    }
    sync->retry = false;
    WySyncReport *last = plan(sync, client, error);
    for (guint i = 0; last && i < last->recipes->len; i++) {
        WyRecipeReport *now = last->recipes->pdata[i];
        const WyRecipeReport *before = report->recipes->pdata[i];
        now->release = before->release;
        wy_set(&now->problem, before->problem);
    }
    return last;
}

static WyExitStatus conclude(Sync *sync, WySyncReport *report)
{
    WyExitStatus status = sync->trouble;
    WY_EACH (const WyRecipeReport, recipe, report->recipes)
        if (recipe->problem)
            status = MAX(status, WY_EXIT_BAD_INPUT);
    g_ptr_array_extend_and_steal(report->recipes, g_steal_pointer(&sync->passed));
    sync->passed = g_ptr_array_new();
    wy_sync_report_print(sync->cli, report, sync->dry_run);

    int64_t lacking = wy_sync_report_count(report, WY_WANTED_FAILING);
    if (sync->wait)
        lacking += wy_sync_report_count(report, WY_WANTED_NEW) +
                   wy_sync_report_count(report, WY_WANTED_REUSED);
    return MAX(status, report->problem || lacking ? WY_EXIT_NO : WY_EXIT_YES);
}

static WyExitStatus run(Sync *sync, GError **error)
{
    WyCli *cli = sync->cli;
    g_autoptr(WyClient) client =
        read_recipes(sync, error)
            ? wy_client_open(cli, sync->dry_run ? WY_CLIENT_READ : WY_CLIENT_WRITE, error)
            : NULL;
    if (!client || (sync->wait && !wy_cli_check_served(cli, client, error)))
        return WY_EXIT_ERROR;
    g_autoptr(WySyncReport) report = plan(sync, client, error);
    if (!report || (!sync->dry_run && !apply(sync, client, report, error)))
        return WY_EXIT_ERROR;
    if (sync->wait && !report->problem) {
        g_autoptr(WySyncReport) last = wait_for(sync, client, report, error);
        return last ? conclude(sync, last) : WY_EXIT_ERROR;
    }
    if (!sync->dry_run && !wy_client_is_served(client))
        fprintf(stderr, "No coordinator runs in %s: its releases wait for `wheelyard serve`.\n",
                cli->state);
    return conclude(sync, report);
}

/* Nobody watches a scheduled sync, so the farm's status must tell why it did nothing. */
static void note_failure(const Sync *sync, const GError *failure)
{
    g_autoptr(WyClient) client = wy_client_open(sync->cli, WY_CLIENT_WRITE, NULL);
    g_autoptr(WyRecipesRequest) request = wy_recipes_request_new();
    request->problem = without_folder(sync, failure->message);
    if (client)
        wy_sync_report_free(wy_sync_send(client, request, false, NULL));
}

WyExitStatus wy_cli_sync_recipes(WyCli *cli, GError **error)
{
    g_auto(Sync) sync = {
        cli, .max_cells = WY_DEFAULT_SYNC_CELLS,
        .packed = g_ptr_array_new_with_free_func((GDestroyNotify)wy_packed_recipe_free),
        .unchosen = wy_strings_new(), .passed = wy_record_list(&wy_recipe_report_type)};
    const GOptionEntry options[] = {
        WY_DRY_RUN_OPTION(&sync.dry_run),
        {"max-cells", 0, 0, G_OPTION_ARG_INT, &sync.max_cells,
         "Submit nothing if more cells than this are missing (" G_STRINGIFY(
             WY_DEFAULT_SYNC_CELLS) ")",
         "N"},
        {"retry", 0, 0, G_OPTION_ARG_NONE, &sync.retry, "Submit the known failures again too"},
        {"wait", 0, 0, G_OPTION_ARG_NONE, &sync.wait, "Follow the releases to their end"},
        {"ref", 0, 0, G_OPTION_ARG_STRING, &sync.ref,
         "Take the recipes from this branch, tag or commit of their repository", "REF"},
        {"subdir", 0, 0, G_OPTION_ARG_FILENAME, &sync.subdir, "Take them from this folder of it",
         "DIR"},
        WY_TORCH_INDEX_OPTION(&sync.torch_index),
        {"scheduled", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &sync.scheduled},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 1, G_MAXUINT, error))
        return WY_EXIT_ERROR;
    if (sync.max_cells < 1)
        return wy_cli_fail(error, WY_ERROR_INPUT, "--max-cells must be a whole number from 1 up");
    if (sync.dry_run && sync.wait)
        return wy_cli_fail(error, WY_ERROR_INPUT, "give --dry-run or --wait, not both");
    if (sync.scheduled)
        wy_process_follow_parent();

    WyExitStatus status = run(&sync, error);
    if (*error && sync.scheduled)
        note_failure(&sync, *error);
    return status;
}
