/* `submit`, and what `build` shares with it. */
#include "wheelyard/cli/release/commands.h"
#include "wheelyard/cli/release/release.h"

#include "wheelyard/build/source/folder.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>

void wy_submit_flags_entries(WySubmitFlags *flags, GOptionEntry entries[WY_SUBMIT_OPTIONS])
{
    const GOptionEntry own[WY_SUBMIT_OPTIONS] = {
        WY_ONLY_OPTION(&flags->only),
        {"rebuild", 0, 0, G_OPTION_ARG_NONE, &flags->rebuild,
         "Build cells again even if they are published"},
        {"hold", 0, 0, G_OPTION_ARG_NONE, &flags->hold,
         "Test the wheels, but publish none until `wheelyard promote`"},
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
    char *path = wy_infer_matrix_file(wy_cli_argument(cli, 0), flags, &worker->python, error);
    if (path)
        wy_take((char **)&cli->arguments->pdata[0], path);
    return path;
}

/* The snapshot leaves out the matrix, its patches and smoke scripts: those concern only some cells.
 */
static char *upload_folder(WyClient *client, const WyMatrix *matrix, const char *matrix_path,
                           const char *folder, GError **error)
{
    g_autofree char *beside = g_path_get_dirname(matrix_path);
    g_autoptr(GPtrArray) leave_out = wy_strings_of(matrix_path);
    WY_EACH (const char, script, wy_matrix_smoke_scripts(matrix))
        if (!strchr(script, '/'))
            g_ptr_array_add(leave_out, wy_path(beside, script));
    WY_EACH (const char, patch, wy_matrix_cell_patches(matrix))
        g_ptr_array_add(leave_out, g_canonicalize_filename(patch, beside));

    g_autoptr(WyScratch) scratch = wy_scratch_new(error);
    g_autofree char *archive = scratch ? wy_path(scratch, "source.tar") : NULL;
    if (archive && !wy_file_is_folder(folder))
        return wy_fail_null(error, WY_ERROR_NOT_FOUND, "there is no folder %s", folder);
    return archive && wy_source_pack_folder(folder, archive, leave_out, error)
               ? wy_client_upload(client, archive, error)
               : NULL;
}

WyStatus *wy_cli_submit_matrix(WyClient *client, const char *path, const WySubmitFlags *flags,
                               bool attached, GError **error)
{
    g_autoptr(GString) text = wy_file_read(path, WY_MAX_YAML_BYTES, error);
    g_autoptr(WyMatrix) matrix = text ? wy_matrix_parse(path, text->str, text->len, error) : NULL;
    if (!matrix)
        return NULL;

    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autoptr(WySubmission) submission = wy_submission_new();
    submission->file = g_strdup(path);
    submission->folder = g_path_get_dirname(absolute);
    wy_strings_add_all(submission->only, (const char *const *)flags->only);
    submission->rebuild = flags->rebuild;
    submission->hold = flags->hold;
    submission->no_cache = flags->no_cache;
    submission->preflight = flags->preflight;
    submission->attached = attached;
    /* libyaml has read it, so it is UTF-8 or else UTF-16 behind a byte order mark. */
    submission->matrix =
        g_utf8_validate_len(text->str, text->len, NULL)
            ? g_strdup(text->str)
            : g_convert(text->str, (gssize)text->len, "UTF-8", "UTF-16", NULL, NULL, NULL);

    WY_EACH (const char, name, wy_matrix_paths(matrix)) {
        g_autofree char *file = g_canonicalize_filename(name, submission->folder);
        char *sha256 = wy_equal(name, wy_matrix_source(matrix)->path)
                           ? upload_folder(client, matrix, absolute, file, error)
                           : wy_client_upload(client, file, error);
        if (!sha256) {
            g_prefix_error(error, "%s names \"%s\": ", path, name);
            return NULL;
        }
        g_hash_table_replace(submission->files, g_strdup(name), sha256);
    }
    return wy_status_from_reply(wy_client_post(client,
                                               wy_record_to_json(&wy_submission_type, submission),
                                               error, "/releases"),
                                error);
}

WyExitStatus wy_cli_submit_and_show(WyCli *cli, const WySubmitFlags *flags, bool wait,
                                    GError **error)
{
    g_autoptr(WyClient) client = wy_client_open(cli, WY_CLIENT_WRITE, error);
    if (client && wait && !wy_client_is_served(client))
        return wy_cli_fail(
            error, WY_ERROR_INPUT,
            "no coordinator runs in %s, so there is nothing to wait for; use `wheelyard build`",
            cli->state);
    g_autoptr(WyStatus) status =
        client ? wy_cli_submit_matrix(client, wy_cli_argument(cli, 0), flags, false, error) : NULL;
    if (!status)
        return WY_EXIT_ERROR;
    if (!wy_client_is_served(client))
        fprintf(stderr, "No coordinator runs in %s: the release waits for `wheelyard serve`.\n",
                cli->state);
    g_autoptr(WyStatus) last =
        wait ? wy_status_follow(client, status->release, error) : g_steal_pointer(&status);
    return last ? wy_status_conclude(cli, client, last, false) : WY_EXIT_ERROR;
}

WyExitStatus wy_cli_submit(WyCli *cli, GError **error)
{
    g_auto(WySubmitFlags) flags = {0};
    gboolean wait = false;
    GOptionEntry options[] = {
        [WY_SUBMIT_OPTIONS] = {"no-cache", 0, 0, G_OPTION_ARG_NONE, &flags.no_cache,
                               "Compile without the compile cache"},
        {"wait", 0, 0, G_OPTION_ARG_NONE, &wait, "Follow the release to its end"},
        {0},
    };
    wy_submit_flags_entries(&flags, options);
    return wy_cli_parse(cli, WY_CLI_SERVER, options, 1, 1, error)
               ? wy_cli_submit_and_show(cli, &flags, wait, error)
               : WY_EXIT_ERROR;
}
