/* `status`: the farm, a project or a release. */
#include "wheelyard/cli/release/commands.h"

#include "status/overview.h"
#include "wheelyard/cli/release/release.h"
#include "wheelyard/cli/release/targets.h"
#include "wheelyard/util/formats/version.h"

#include <inttypes.h>

static WyExitStatus list_releases(WyCli *cli, WyClient *client, GError **error)
{
    g_autoptr(json_t) reply = wy_client_get(client, error, "/releases");
    if (!reply)
        return WY_EXIT_ERROR;
    if (cli->json) {
        wy_cli_print_json(reply);
        return WY_EXIT_YES;
    }
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    wy_cli_table_add(table, "RELEASE", "PROJECT", "SUBMITTED", "REVISION");
    const json_t *releases = json_object_get(reply, "releases");
    for (size_t i = 0; i < json_array_size(releases); i++) {
        const json_t *release = json_array_get(releases, i);
        g_autofree char *when = wy_cli_time(wy_json_get_int(release, "created_at"));
        g_autofree char *id = g_strdup_printf("%" PRId64, wy_json_get_int(release, "release"));
        wy_cli_table_add(table, id, wy_json_get_string(release, "project"), when,
                         wy_json_get_string(release, "revision"));
    }
    wy_cli_print_table(table);
    return WY_EXIT_YES;
}

static WyExitStatus show_release(WyCli *cli, WyClient *client, const char *given, bool wait,
                                 GError **error)
{
    g_autoptr(WyStatus) first = wy_status_fetch(client, given, error);
    g_autoptr(WyStatus) status =
        first && wait ? wy_status_follow(client, first->release, error) : g_steal_pointer(&first);
    if (!status)
        return WY_EXIT_ERROR;
    wy_status_print(cli, status);
    if (!wait && !cli->json)
        wy_cli_targets_check(client);
    bool synced = !wait || wy_cli_targets_confirm(client, WY_AFTER_RELEASE);
    return synced ? wy_status_exit(status) : WY_EXIT_NO;
}

static bool is_well(const WyCellCounts *counts, const GPtrArray *problems)
{
    return !counts->failing && !counts->missing && !problems->len;
}

/* Takes a reply of the API, which may be NULL after an error. */
static void *report_of(const WyRecordType *type, json_t *reply, GError **error)
{
    g_autoptr(json_t) owned = reply;
    return owned ? wy_record_from_json(type, owned, error) : NULL;
}

static WyProjectReport *fetch_project(WyClient *client, const char *name, GError **error)
{
    return report_of(&wy_project_report_type, wy_client_get(client, error, "/projects/%s", name),
                     error);
}

/* A release of the project that has a cell on its way; or 0. */
static int64_t unfinished_release(const WyProjectReport *project)
{
    WY_EACH (const WyProjectCell, cell, project->cells)
        if (cell->state == WY_COVERAGE_BUILDING)
            return cell->release;
    return 0;
}

static WyProjectReport *follow_project(WyClient *client, const char *name, GError **error)
{
    for (;;) {
        g_autoptr(WyProjectReport) project = fetch_project(client, name, error);
        int64_t release = project ? unfinished_release(project) : 0;
        if (!release)
            return g_steal_pointer(&project);
        g_autoptr(WyStatus) ended = wy_status_follow(client, release, error);
        if (!ended)
            return NULL;
    }
}

static WyExitStatus show_project(WyCli *cli, WyClient *client, const char *given, bool wait,
                                 GError **error)
{
    g_autofree char *name = wy_project_parse(given, NULL);
    if (!name)
        return wy_cli_fail(error, WY_ERROR_INPUT,
                           "\"%s\" is not a release or a project; give a number, latest or a name",
                           given);
    g_autoptr(WyProjectReport) project =
        (wait ? follow_project : fetch_project)(client, name, error);
    if (!project)
        return WY_EXIT_ERROR;
    if (cli->json) {
        g_autoptr(json_t) json = wy_record_to_json(&wy_project_report_type, project);
        wy_cli_print_json(json);
    } else {
        wy_overview_print_project(project);
    }
    if (!wait && !cli->json)
        wy_cli_targets_check(client);
    bool synced = !wait || wy_cli_targets_confirm(client, WY_AFTER_RELEASE);
    return synced && is_well(&project->counts, project->problems) ? WY_EXIT_YES : WY_EXIT_NO;
}

static bool has_releases(const WyFarmReport *farm)
{
    WY_EACH (const WyProjectReport, project, farm->projects)
        if (project->release)
            return true;
    return false;
}

/* The latest release is shown whole if it is all there is, or if only it explains the answer. */
static void print_farm(const WyCli *cli, const WyFarmReport *farm, const WyStatus *latest)
{
    wy_overview_print_farm(farm);
    if (!latest)
        return;
    wy_cli_print("\n");
    if (farm->projects->len == 1 ||
        (is_well(&farm->counts, farm->problems) && wy_status_exit(latest) != WY_EXIT_YES)) {
        wy_status_print(cli, latest);
        return;
    }
    g_autofree char *tally = wy_status_tally(latest);
    wy_cli_print("Release %" PRId64 " of %s: %s\n"
                 "`wheelyard status PROJECT` and `wheelyard status RELEASE` show the cells.\n",
                 latest->release, latest->project, tally);
}

/* The keys of the latest release are at the top, where programs that follow one release look. */
static void print_farm_json(const WyFarmReport *farm, const WyStatus *latest)
{
    g_autoptr(json_t) json = latest ? wy_record_to_json(&wy_status_type, latest) : json_object();
    json_object_set_new(json, "farm", wy_record_to_json(&wy_farm_report_type, farm));
    wy_cli_print_json(json);
}

static WyExitStatus show_farm(WyCli *cli, WyClient *client, GError **error)
{
    g_autoptr(WyFarmReport) farm =
        report_of(&wy_farm_report_type, wy_client_get(client, error, "/status"), error);
    if (!farm)
        return WY_EXIT_ERROR;
    if (!farm->projects->len && !farm->problems->len)
        return wy_cli_fail(error, WY_ERROR_NOT_FOUND, "there is no release yet");
    g_autoptr(WyStatus) latest = NULL;
    if (has_releases(farm) && !(latest = wy_status_fetch(client, NULL, error)))
        return WY_EXIT_ERROR;

    if (cli->json) {
        print_farm_json(farm, latest);
    } else {
        print_farm(cli, farm, latest);
        wy_cli_targets_check(client);
    }
    if (!is_well(&farm->counts, farm->problems))
        return WY_EXIT_NO;
    return latest ? wy_status_exit(latest) : WY_EXIT_YES;
}

WyExitStatus wy_cli_status(WyCli *cli, GError **error)
{
    gboolean wait = false, list = false;
    const GOptionEntry options[] = {
        {"wait", 0, 0, G_OPTION_ARG_NONE, &wait,
         "Follow the release, by default the latest, or the project to its end"},
        {"list", 0, 0, G_OPTION_ARG_NONE, &list, "List the latest releases instead"},
        {0},
    };
    g_autoptr(WyClient) client = wy_cli_connect(cli, WY_CLIENT_READ, options, 0, 1, error);
    if (!client)
        return WY_EXIT_ERROR;
    const char *given = wy_cli_argument(cli, 0);
    if (list)
        return list_releases(cli, client, error);
    if (!given && !wait)
        return show_farm(cli, client, error);
    return wy_cli_release(given, NULL) ? show_release(cli, client, given, wait, error)
                                       : show_project(cli, client, given, wait, error);
}
