/* `shell`: the folder and the variables of a stage that failed on this machine. */
#include "wheelyard/cli/admin/commands.h"
#include "wheelyard/cli/release/release.h"

#include "wheelyard/build/runner/saved_workspace.h"
#include "wheelyard/util/formats/version.h"

/* A worker's machine has no state folder, and then any project's cell will do. */
static char *latest_project_with(WyCli *cli, const char *pattern)
{
    g_autoptr(WyClient) client = wy_client_open(cli, WY_CLIENT_READ, NULL);
    g_autoptr(WyStatus) status = client ? wy_status_fetch(client, NULL, NULL) : NULL;
    if (status)
        WY_EACH (const WyCellReport, cell, status->cells)
            if (wy_cell_id_matches(pattern, cell->id))
                return g_strdup(status->project);
    return NULL;
}

static const WySavedWorkspace *choose(const GPtrArray *all, const char *project,
                                      const char *pattern, GError **error)
{
    const WySavedWorkspace *chosen = NULL;
    WY_EACH (const WySavedWorkspace, saved, all) {
        if ((project && !wy_equal(saved->project, project)) ||
            !wy_cell_id_matches(pattern, saved->cell))
            continue;
        if (chosen)
            return wy_fail_null(
                error, WY_ERROR_INPUT,
                "that names both %s of %s and %s of %s; give a whole id, or --project",
                chosen->cell, chosen->project, saved->cell, saved->project);
        chosen = saved;
    }
    if (!chosen)
        wy_error_set(error, WY_ERROR_NOT_FOUND,
                     "this machine has no saved workspace of \"%s\". A worker saves its latest "
                     "failed cells: run this on the one that `wheelyard logs` names",
                     pattern);
    return chosen;
}

static GStrv variables_of(const WySavedWorkspace *saved)
{
    GStrv env = g_new0(char *, 1);
    g_autoptr(GPtrArray) names = wy_map_keys(saved->env);
    WY_EACH (const char, name, names)
        env = g_environ_setenv(env, name, g_hash_table_lookup(saved->env, name), true);
    if (g_getenv("TERM"))
        env = g_environ_setenv(env, "TERM", g_getenv("TERM"), true);
    g_autofree char *prompt = g_strdup_printf("(%s) \\W \\$ ", saved->cell);
    return g_environ_setenv(env, "PS1", prompt, true);
}

/* The user's own start-up files would put other Pythons and compilers first. */
static WyExitStatus enter(const WySavedWorkspace *saved, const char *command, GError **error)
{
    g_auto(GStrv) env = variables_of(saved);
    const char *argv[] = {"bash", "--norc", command ? "-c" : NULL, command, NULL};
    int status = 0;
    if (!g_spawn_sync(saved->folder, (char **)argv, env,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL, NULL, NULL,
                      &status, error))
        return WY_EXIT_ERROR;
    return status == 0 ? WY_EXIT_YES : WY_EXIT_NO;
}

WyExitStatus wy_cli_shell(WyCli *cli, GError **error)
{
    g_autofree char *project = NULL;
    g_autofree char *command = NULL;
    const GOptionEntry options[] = {
        {"project", 0, 0, G_OPTION_ARG_STRING, &project,
         "The cell's project (by default, that of the latest release)", "NAME"},
        {"command", 'c', 0, G_OPTION_ARG_FILENAME, &command, "Run this command there, and exit",
         "COMMAND"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 1, 1, error))
        return WY_EXIT_ERROR;
    const char *pattern = wy_cli_argument(cli, 0);
    wy_take(&project, project ? wy_project_normalise(project) : latest_project_with(cli, pattern));
    g_autoptr(GPtrArray) all = wy_saved_workspace_list();
    const WySavedWorkspace *saved = choose(all, project, pattern, error);
    g_autoptr(WyLock) lock = saved ? wy_saved_workspace_hold(saved, error) : NULL;
    if (!lock)
        return WY_EXIT_ERROR;
    if (cli->json && !command) {
        g_autoptr(json_t) json = wy_record_to_json(&wy_saved_workspace_type, saved);
        wy_cli_print_json(json);
        return WY_EXIT_YES;
    }
    const char *stage = wy_stage_names[saved->stage];
    if (!command && saved->reason)
        fprintf(stderr, "%s of %s failed at %s: %s\n", saved->cell, saved->project, stage,
                saved->reason);
    if (!command)
        fprintf(stderr, "This shell has the Python and the variables of its %s stage, in %s\n",
                stage, saved->folder);
    return enter(saved, command, error);
}
