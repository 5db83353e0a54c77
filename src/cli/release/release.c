#include "wheelyard/cli/release/release.h"

#include "wheelyard/cli/release/targets.h"
#include "wheelyard/compat/resolver/which.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/system.h"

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

const char *wy_cli_release(const char *given, GError **error)
{
    if (given && !wy_matches("^(\\d{1,18}|latest)\\z", given))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" is not a release; give its number, or latest", given);
    return given ? given : "latest";
}

WyStatus *wy_status_fetch(WyClient *client, const char *given, GError **error)
{
    const char *release = wy_cli_release(given, error);
    return release
               ? wy_status_from_reply(wy_client_get(client, error, "/releases/%s", release), error)
               : NULL;
}

WyStatus *wy_status_refresh(WyClient *client, const WyStatus *status, GError **error)
{
    return wy_status_from_reply(wy_client_get(client, error, "/releases/%" PRId64, status->release),
                                error);
}

static bool names_a_cell(const GPtrArray *patterns, const WyStatus *status)
{
    WY_EACH (const WyCellReport, cell, status->cells)
        if (wy_strings_match(patterns, cell->id))
            return true;
    return false;
}

/* The API takes patterns over whole ids. A word that is none may be a part of an id, as py3.12. */
static bool add_patterns(GPtrArray *patterns, const char *word, const WyStatus *status,
                         GError **error)
{
    g_autoptr(GPtrArray) own = wy_strings_of(word);
    if (!names_a_cell(own, status)) {
        wy_strings_addf(own, "%s-*", word);
        wy_strings_addf(own, "*-%s-*", word);
        wy_strings_addf(own, "*-%s", word);
    }
    wy_strings_extend(patterns, own);
    return names_a_cell(own, status) ||
           wy_fail(error, WY_ERROR_NOT_FOUND,
                   "release %" PRId64
                   " has no cell \"%s\"; give an id, a part of one such as py3.12, or a pattern",
                   status->release, word);
}

static bool names_a_release(const char *word)
{
    return word && wy_matches("^(\\d+|latest)$", word);
}

static void add_choice(GPtrArray *choices, const json_t *release)
{
    g_autofree char *choice =
        g_strdup_printf("%" PRId64 " (%s)", wy_json_get_int(release, "release"),
                        wy_json_get_string(release, "project"));
    wy_strings_add(choices, choice);
}

bool wy_cli_check_latest_is_meant(WyCli *cli, WyClient *client, bool even_settled, GError **error)
{
    if (names_a_release(wy_cli_argument(cli, 0)))
        return true;
    g_autoptr(json_t) all = wy_client_get(client, error, "/releases");
    g_autoptr(json_t) others = !all || even_settled
                                   ? json_incref(all)
                                   : wy_client_get(client, error, "/releases?unsettled=1");
    const json_t *latest = json_array_get(json_object_get(all, "releases"), 0);
    if (!others || !latest)
        return others;

    g_autoptr(GPtrArray) projects = wy_strings_of(wy_json_get_string(latest, "project"));
    g_autoptr(GPtrArray) choices = wy_strings_new();
    add_choice(choices, latest);
    const json_t *releases = json_object_get(others, "releases");
    for (size_t i = 0; i < json_array_size(releases); i++) {
        const json_t *release = json_array_get(releases, i);
        if (wy_strings_add_once(projects, wy_json_get_string(release, "project")))
            add_choice(choices, release);
    }
    g_autofree char *list = wy_strings_join(choices, ", ");
    return choices->len == 1 ||
           wy_fail(error, WY_ERROR_INPUT,
                   "releases of several projects could be meant; give the number of one: %s", list);
}

WyStatus *wy_status_take(WyCli *cli, WyClient *client, GError **error)
{
    g_autofree char *release = names_a_release(wy_cli_argument(cli, 0))
                                   ? g_ptr_array_steal_index(cli->arguments, 0)
                                   : NULL;
    g_autoptr(WyStatus) status = wy_status_fetch(client, release, error);
    if (!status)
        return NULL;
    g_autoptr(GPtrArray) words = cli->arguments;
    cli->arguments = wy_strings_new();
    WY_EACH (const char, word, words)
        if (!add_patterns(cli->arguments, word, status, error))
            return NULL;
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

bool wy_status_is_listed(const WyCellReport *cell)
{
    return !cell->yanked && !cell->outranked_by;
}

WyExitStatus wy_status_exit(const WyStatus *status)
{
    bool hopeful = false;
    WY_EACH (const WyCellReport, cell, status->cells) {
        if (cell->state == WY_CELL_FAILED || cell->state == WY_CELL_CANCELLED ||
            !wy_status_is_listed(cell))
            return WY_EXIT_NO;
        hopeful |= cell->state != WY_CELL_SKIPPED;
    }
    return hopeful ? WY_EXIT_YES : WY_EXIT_NO;
}

static WyAnswer *which_for(WyClient *client, const char *project, const WyCellReport *cell)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(cell->wheel, NULL);
    g_autofree char *version = wy_version_public(name->version);
    g_autoptr(json_t) reply = wy_client_get(
        client, NULL, "/which/%s?torch=%s&cuda=%s&python=%s&os=%s&version=%%3D%%3D%s%s%s", project,
        cell->torch, cell->cuda, cell->python, cell->os, version, cell->variant ? "&variant=" : "",
        cell->variant ? cell->variant : "");
    return reply ? wy_record_from_json(&wy_answer_type, reply, NULL) : NULL;
}

static void print_install(WyClient *client, const WyStatus *status, bool built_here)
{
    const WyCellReport *chosen = NULL;
    WY_EACH (const WyCellReport, cell, status->cells)
        if (cell->state == WY_CELL_PUBLISHED && wy_status_is_listed(cell) && !cell->torch_source &&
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
    bool delivered =
        !status->finished || (built_here ? wy_cli_targets_check(client)
                                         : wy_cli_targets_confirm(client, WY_AFTER_RELEASE));
    return delivered ? wy_status_exit(status) : WY_EXIT_NO;
}
