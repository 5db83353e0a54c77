/* `submit`, and what `build` shares with it. */
#include "wheelyard/cli/release/commands.h"
#include "wheelyard/cli/release/release.h"

#include <inttypes.h>
#include <string.h>

void wy_submit_flags_entries(WySubmitFlags *flags, GOptionEntry entries[WY_SUBMIT_OPTIONS])
{
    const GOptionEntry own[WY_SUBMIT_OPTIONS] = {
        WY_ONLY_OPTION(&flags->only),
        {"rebuild", 0, 0, G_OPTION_ARG_NONE, &flags->rebuild,
         "Build cells again even if they are published"},
        {"hold", 0, 0, G_OPTION_ARG_NONE, &flags->hold,
         "Test the wheels, but publish none until `wheelyard promote`"},
        {"verify-cache", 0, 0, G_OPTION_ARG_NONE, &flags->verify_cache,
         "Compile a sample of the cache's hits again, and fail if one differs"},
        {"reset-cache", 0, 0, G_OPTION_ARG_NONE, &flags->reset_cache,
         "Start the project's compile cache afresh, and turn it on if it is off"},
    };
    memcpy(entries, own, sizeof own);
}

void wy_submit_flags_clear(WySubmitFlags *flags)
{
    g_strfreev(flags->only);
}

bool wy_cli_resolve_matrix(WyCli *cli, const WyInferFlags *flags, WyWorkerFlags *worker,
                           GError **error)
{
    g_autoptr(WyWorkerConfig) config = wy_worker_config_from_flags(worker, error);
    if (!config)
        return false;
    wy_set(&worker->python, config->python);
    wy_set(&worker->torch_index, config->torch_index);
    char *path = wy_infer_matrix_file(wy_cli_argument(cli, 0), flags, &worker->python, error);
    if (path)
        wy_take((char **)&cli->arguments->pdata[0], path);
    return path;
}

static WyPackedRecipe *pack(const WyMatrix *matrix, const WySubmitFlags *flags, GError **error)
{
    WyPackedRecipe *packed = wy_packed_recipe_new(matrix, error);
    if (!packed)
        return NULL;
    WySubmission *submission = packed->submission;
    wy_strings_add_all(submission->only, (const char *const *)flags->only);
    submission->rebuild = flags->rebuild;
    submission->hold = flags->hold;
    submission->no_cache = flags->no_cache;
    submission->verify_cache = flags->verify_cache;
    submission->reset_cache = flags->reset_cache;
    submission->preflight = flags->preflight;
    return packed;
}

static WyStatus *post(WyClient *client, const WyPackedRecipe *packed, GError **error)
{
    if (!wy_packed_recipe_upload(packed, client, error))
        return NULL;
    json_t *body = wy_record_to_json(&wy_submission_type, packed->submission);
    return wy_status_from_reply(wy_client_post(client, body, error, "/releases"), error);
}

WyStatus *wy_cli_submit_matrix(WyClient *client, const WyMatrix *matrix, const WySubmitFlags *flags,
                               bool attached, GError **error)
{
    g_autoptr(WyPackedRecipe) packed = pack(matrix, flags, error);
    if (!packed)
        return NULL;
    packed->submission->attached = attached;
    return post(client, packed, error);
}

static WyClient *open_farm(WyCli *cli, bool wait, GError **error)
{
    g_autoptr(WyClient) client = wy_client_open(cli, WY_CLIENT_WRITE, error);
    return client && (!wait || wy_cli_check_served(cli, client, error)) ? g_steal_pointer(&client)
                                                                        : NULL;
}

static void warn_if_unserved(const WyCli *cli, const WyClient *client)
{
    if (!wy_client_is_served(client))
        fprintf(stderr, "No coordinator runs in %s: the release waits for `wheelyard serve`.\n",
                cli->state);
}

WyExitStatus wy_cli_submit_and_show(WyCli *cli, const WyMatrix *matrix, const WySubmitFlags *flags,
                                    bool wait, GError **error)
{
    g_autoptr(WyClient) client = open_farm(cli, wait, error);
    g_autoptr(WyStatus) status =
        client ? wy_cli_submit_matrix(client, matrix, flags, false, error) : NULL;
    if (!status)
        return WY_EXIT_ERROR;
    warn_if_unserved(cli, client);
    g_autoptr(WyStatus) last =
        wait ? wy_status_follow(client, status->release, error) : g_steal_pointer(&status);
    return last ? wy_status_conclude(cli, client, last, false) : WY_EXIT_ERROR;
}

/* Several matrices. Every one is planned and packed before the first is submitted. */

static GPtrArray *pack_all(const GPtrArray *matrices, const WySubmitFlags *flags, GError **error)
{
    g_autoptr(GPtrArray) plans = wy_cli_plan_each(matrices, flags->only, error);
    if (!plans)
        return NULL;
    g_autoptr(GPtrArray) all =
        g_ptr_array_new_with_free_func((GDestroyNotify)wy_packed_recipe_free);
    WY_EACH (const WyRecipePlan, plan, plans) {
        WySubmitFlags own = *flags;
        own.only = NULL;
        WyPackedRecipe *packed = pack(plan->matrix, &own, error);
        if (!packed)
            return NULL;
        wy_strings_extend(packed->submission->only, plan->only);
        g_ptr_array_add(all, packed);
    }
    return g_steal_pointer(&all);
}

static WyExitStatus show_cost(WyCli *cli, const GPtrArray *all, GError **error)
{
    g_autoptr(WyRecipesRequest) request = wy_recipes_request_new();
    request->max_cells = G_MAXINT;
    WY_EACH (const WyPackedRecipe, packed, all)
        g_ptr_array_add(request->recipes, wy_record_copy(&wy_submission_type, packed->submission));
    g_autoptr(WyClient) client = wy_client_open(cli, WY_CLIENT_READ, error);
    g_autoptr(WySyncReport) report = client ? wy_sync_send(client, request, true, error) : NULL;
    if (!report)
        return WY_EXIT_ERROR;
    wy_sync_report_print(cli, report, true);
    return wy_sync_report_count(report, WY_WANTED_FAILING) ? WY_EXIT_NO : WY_EXIT_YES;
}

static WyExitStatus show_releases(const WyCli *cli, const GPtrArray *releases)
{
    WyExitStatus worst = WY_EXIT_YES;
    WY_EACH (const WyStatus, status, releases) {
        g_autofree char *tally = wy_status_tally(status);
        if (!cli->json)
            wy_cli_print("release %" PRId64 " of %s: %s\n", status->release, status->project,
                         tally);
        worst = MAX(worst, wy_status_exit(status));
    }
    g_autoptr(json_t) json =
        cli->json ? json_pack("{so}", "releases", wy_records_to_json(&wy_status_type, releases))
                  : NULL;
    if (json)
        wy_cli_print_json(json);
    return worst;
}

static WyExitStatus submit_all(WyCli *cli, const GPtrArray *all, bool wait, GError **error)
{
    g_autoptr(WyClient) client = open_farm(cli, wait, error);
    if (!client)
        return WY_EXIT_ERROR;
    g_autoptr(GPtrArray) releases = wy_record_list(&wy_status_type);
    WY_EACH (const WyPackedRecipe, packed, all) {
        WyStatus *status = post(client, packed, error);
        if (!status) {
            g_prefix_error(error, "%u of %u matrices were submitted, but not %s: ", releases->len,
                           all->len, packed->submission->file);
            return WY_EXIT_ERROR;
        }
        g_ptr_array_add(releases, status);
    }
    warn_if_unserved(cli, client);
    for (guint i = 0; wait && i < releases->len; i++) {
        g_autoptr(WyStatus) first = releases->pdata[i];
        if (!(releases->pdata[i] = wy_status_follow(client, first->release, error)))
            return WY_EXIT_ERROR;
    }
    return show_releases(cli, releases);
}

WyExitStatus wy_cli_submit(WyCli *cli, GError **error)
{
    g_auto(WySubmitFlags) flags = {0};
    gboolean wait = false, dry_run = false;
    g_autofree char *torch_index = NULL;
    GOptionEntry options[] = {
        [WY_SUBMIT_OPTIONS] = {"no-cache", 0, 0, G_OPTION_ARG_NONE, &flags.no_cache,
                               "Compile without the compile cache"},
        {"wait", 0, 0, G_OPTION_ARG_NONE, &wait, "Follow the release to its end"},
        WY_DRY_RUN_OPTION(&dry_run),
        WY_TORCH_INDEX_OPTION(&torch_index),
        {0},
    };
    wy_submit_flags_entries(&flags, options);
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 1, G_MAXUINT, error))
        return WY_EXIT_ERROR;
    g_autoptr(GPtrArray) matrices = wy_cli_load_recipes(
        cli->arguments, torch_index, dry_run ? WY_FIX_EXACT : WY_FIX_OPEN, error);
    if (!matrices)
        return WY_EXIT_ERROR;
    if (!dry_run && cli->arguments->len == 1 && !wy_file_is_folder(wy_cli_argument(cli, 0)))
        return wy_cli_submit_and_show(cli, matrices->pdata[0], &flags, wait, error);

    g_autoptr(GPtrArray) all = pack_all(matrices, &flags, error);
    if (!all)
        return WY_EXIT_ERROR;
    return dry_run ? show_cost(cli, all, error) : submit_all(cli, all, wait, error);
}
