/* `project`: a project's share of the workers, its retention, and its old failures. */
#include "wheelyard/cli/farm/project.h"

#include "wheelyard/cli/common/local.h"
#include "wheelyard/protocol/project_report.h"
#include "wheelyard/util/formats/version.h"

#include <inttypes.h>

static json_t *changes_of(const char *share, const char *keep, GError **error)
{
    g_autoptr(json_t) changes = json_object();
    gint64 weight;
    int64_t seconds = 0;
    if (share && !g_ascii_string_to_signed(share, 10, 1, WY_MAX_PROJECT_SHARE, &weight, NULL))
        return wy_fail_null(error, WY_ERROR_INPUT, "--share takes a number from 1 to %d",
                            WY_MAX_PROJECT_SHARE);
    if (keep && !g_str_equal(keep, "default") && !wy_text_parse_duration(keep, &seconds, error))
        return NULL;
    if (share)
        json_object_set_new(changes, "share", json_integer(weight));
    if (keep)
        json_object_set_new(changes, "keep", json_integer(seconds));
    return g_steal_pointer(&changes);
}

static bool change(WyClient *client, const char *name, json_t *changes, bool dismiss,
                   GError **error)
{
    g_autoptr(json_t) saved =
        json_object_size(changes)
            ? wy_client_post(client, json_incref(changes), error, "/projects/%s", name)
            : json_null();
    g_autoptr(json_t) dismissed = saved && dismiss ? wy_client_post(client, json_object(), error,
                                                                    "/projects/%s/dismiss", name)
                                                   : json_incref(saved);
    return dismissed;
}

/* The one with this name or, with NULL, all. */
static GPtrArray *fetch_projects(WyClient *client, const char *name, GError **error)
{
    g_autoptr(json_t) reply = name ? wy_client_get(client, error, "/projects/%s", name)
                                   : wy_client_get(client, error, "/status");
    g_autoptr(json_t) json =
        reply && name ? json_pack("{s[O]}", "projects", reply) : json_incref(reply);
    g_autoptr(WyFarmReport) farm =
        json ? wy_record_from_json(&wy_farm_report_type, json, error) : NULL;
    return farm ? g_ptr_array_ref(farm->projects) : NULL;
}

static void print_settings(const WyCli *cli, const GPtrArray *projects)
{
    g_autoptr(json_t) json = json_pack("{s[]}", "projects");
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    wy_cli_table_add(table, "PROJECT", "SHARE", "KEEP");
    WY_EACH (const WyProjectReport, project, projects) {
        const WyProjectSettings *settings = &project->settings;
        g_autofree char *share = g_strdup_printf("%" PRId64, settings->share);
        g_autofree char *keep = settings->keep ? wy_text_duration(settings->keep) : NULL;
        wy_cli_table_add(table, project->name, share, keep ? keep : "default");
        json_array_append_new(json_object_get(json, "projects"),
                              json_pack("{ss sI sI}", "name", project->name, "share",
                                        settings->share, "keep", settings->keep));
    }
    if (cli->json)
        wy_cli_print_json(json);
    else
        wy_cli_print_table(table);
}

WyExitStatus wy_cli_project(WyCli *cli, GError **error)
{
    g_autofree char *share = NULL, *keep = NULL;
    gboolean dismiss = false;
    const GOptionEntry options[] = {
        {"share", 0, 0, G_OPTION_ARG_STRING, &share,
         "Its weight when projects compete for workers; the default is 1", "N"},
        {"keep", 0, 0, G_OPTION_ARG_STRING, &keep,
         "How long gc keeps its finished releases, or \"default\"", "30d"},
        {"dismiss", 0, 0, G_OPTION_ARG_NONE, &dismiss,
         "Stop counting its failed cells, unless a recipe wants them"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 0, 1, error))
        return WY_EXIT_ERROR;
    const char *given = wy_cli_argument(cli, 0);
    bool writes = share || keep || dismiss;
    if (writes && !given)
        return wy_cli_fail(error, WY_ERROR_INPUT, "name the project to change");
    g_autofree char *name = given ? wy_project_parse(given, error) : NULL;
    g_autoptr(json_t) changes = name || !given ? changes_of(share, keep, error) : NULL;
    g_autoptr(WyClient) client =
        changes ? wy_client_open(cli, writes ? WY_CLIENT_WRITE : WY_CLIENT_READ, error) : NULL;
    if (!client || !change(client, name, changes, dismiss, error))
        return WY_EXIT_ERROR;

    g_autoptr(GPtrArray) projects = fetch_projects(client, name, error);
    if (!projects)
        return WY_EXIT_ERROR;
    print_settings(cli, projects);
    return WY_EXIT_YES;
}
