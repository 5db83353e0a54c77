#include "release.h"

#include "wheelyard/base/limits.h"
#include "wheelyard/index/which.h"
#include "wheelyard/matrix/matrix.h"
#include "wheelyard/os/system.h"
#include "wheelyard/os/tree.h"
#include "wheelyard/source/snapshot.h"

#include <inttypes.h>
#include <string.h>

static const WyField wy_status_fields[] = {
    WY_FIELD(WyStatus, release),
    WY_FIELD(WyStatus, project),
    WY_FIELD(WyStatus, snapshot),
    WY_FIELD(WyStatus, revision),
    WY_FIELD(WyStatus, created_at),
    WY_FIELD(WyStatus, finish_at),
    WY_FIELD(WyStatus, finished),
    WY_FIELD(WyStatus, held),
    WY_RECORDS(WyStatus, cells, wy_cell_report_type),
    {0},
};
WY_DEFINE_RECORD(WyStatus, wy_status);

WyStatus *wy_status_from_reply(json_t *reply, GError **error)
{
    g_autoptr(json_t) owned = reply;
    return owned ? wy_record_from_json(&wy_status_type, owned, error) : NULL;
}

WyStatus *wy_status_fetch(WyClient *client, const char *release, GError **error)
{
    if (release && !wy_matches("^(\\d{1,18}|latest)$", release))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" is not a release; give its number, or latest", release);
    return wy_status_from_reply(
        wy_client_get(client, error, "/releases/%s", release ? release : "latest"), error);
}

WyStatus *wy_status_refresh(WyClient *client, const WyStatus *status, GError **error)
{
    return wy_status_from_reply(wy_client_get(client, error, "/releases/%" PRId64, status->release),
                                error);
}

WyStatus *wy_status_take(WyCli *cli, WyClient *client, GError **error)
{
    const char *first = wy_cli_argument(cli, 0);
    g_autofree char *release = first && wy_matches("^(\\d+|latest)$", first)
                                   ? g_ptr_array_steal_index(cli->arguments, 0)
                                   : NULL;
    g_autoptr(WyStatus) status = wy_status_fetch(client, release, error);
    if (!status)
        return NULL;
    WY_EACH (const char, pattern, cli->arguments) {
        bool found = false;
        WY_EACH (const WyCellReport, cell, status->cells)
            found |= g_pattern_match_simple(pattern, cell->id);
        if (!found)
            return wy_fail_null(
                error, WY_ERROR_NOT_FOUND,
                "release %" PRId64
                " has no cell \"%s\"; give a whole id, or a pattern such as \"*py3.12*\"",
                status->release, pattern);
    }
    return g_steal_pointer(&status);
}

WyStatus *wy_status_follow(WyClient *client, const WyStatus *status, GError **error)
{
    g_autoptr(WyProgress) progress = wy_progress_new();
    for (;;) {
        g_autoptr(WyStatus) now = wy_status_refresh(client, status, error);
        if (now)
            wy_progress_show(progress, now);
        if (!now || now->finished)
            return g_steal_pointer(&now);
        g_usleep((gulong)MAX(WY_POLL_MS, now->cells->len) * 1000);
    }
}

WyExitStatus wy_status_exit(const WyStatus *status)
{
    bool hopeful = false;
    WY_EACH (const WyCellReport, cell, status->cells) {
        if (cell->state == WY_CELL_FAILED || cell->state == WY_CELL_CANCELLED)
            return WY_EXIT_NO;
        hopeful |= cell->state != WY_CELL_SKIPPED;
    }
    return hopeful ? WY_EXIT_YES : WY_EXIT_NO;
}

/* Submitting. */

/* The matrix and its smoke scripts stay out of its folder's snapshot, so mending them builds
 * nothing. */
static char *upload_folder(WyClient *client, const WyMatrix *matrix, const char *matrix_path,
                           const char *folder, GError **error)
{
    g_autofree char *beside = g_path_get_dirname(matrix_path);
    g_autoptr(GPtrArray) leave_out = wy_strings_of(matrix_path);
    WY_EACH (const char, script, wy_matrix_smoke_scripts(matrix))
        if (!strchr(script, '/'))
            g_ptr_array_add(leave_out, wy_path(beside, script));

    g_autoptr(WyScratch) scratch = wy_scratch_new(error);
    g_autofree char *archive = scratch ? wy_path(scratch, "source.tar") : NULL;
    if (archive && !wy_file_is_folder(folder))
        return wy_fail_null(error, WY_ERROR_NOT_FOUND, "there is no folder %s", folder);
    return archive && wy_snapshot_pack_folder(folder, archive, leave_out, error)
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

/* The install lines. */

static WyAnswer *which_for(WyClient *client, const char *project, const WyCellReport *cell)
{
    g_autoptr(json_t) reply =
        wy_client_get(client, NULL, "/which/%s?torch=%s&cuda=%s&python=%s&os=%s", project,
                      cell->torch, cell->cuda, cell->python, cell->os);
    return reply ? wy_record_from_json(&wy_answer_type, reply, NULL) : NULL;
}

static void print_install(WyClient *client, const WyStatus *status, bool built_here)
{
    const WyCellReport *chosen = NULL;
    WY_EACH (const WyCellReport, cell, status->cells)
        if (cell->state == WY_CELL_PUBLISHED && !cell->torch_source &&
            wy_equal(cell->os, wy_system_os()))
            chosen = cell;
    g_autoptr(WyAnswer) answer = chosen ? which_for(client, status->project, chosen) : NULL;
    if (!answer || !answer->match)
        return;

    const WyMatch *match = answer->match;
    wy_cli_print(
        "\n`wheelyard which %s` picks the wheel for any stack. For Python %s and torch %s:\n  %s\n",
        status->project, chosen->python, chosen->torch, match->install);
    g_autofree char *uv_path = wy_system_find_uv(NULL);
    if (!built_here || !uv_path || !match->evidence || !match->evidence->official)
        return;
    g_autofree char *uv = wy_text_shell_word(uv_path);
    g_autofree char *python = wy_text_shell_word(match->evidence->interpreter);
    wy_cli_print("Or, into a new environment:\n  %s venv --clear --no-project --python %s try-%s "
                 "&& %s%s --python try-%s\n",
                 uv, python, status->project, uv, match->install_uv + strlen("uv"),
                 status->project);
}

WyExitStatus wy_status_conclude(WyCli *cli, WyClient *client, const WyStatus *status,
                                bool built_here)
{
    wy_status_print(cli, status);
    if (!cli->json)
        print_install(client, status, built_here);
    return wy_status_exit(status);
}
