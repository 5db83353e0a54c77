#include "wheelyard/cli/admin/commands.h"

#include "wheelyard/server/db/tokens.h"
#include "wheelyard/server/db/workers.h"

/* The command that puts the token to use. */
static char *join_line(const json_t *reply, WyRole role)
{
    const char *token = wy_json_get_string(reply, "token");
    const char *address = wy_json_get_string(reply, "address");
    if (role == WY_ROLE_WORKER)
        return g_strdup_printf("WHEELYARD_WORKER_TOKEN=%s wheelyard-worker %s", token,
                               address ? address : "HOST:PORT");
    return g_strconcat("export WHEELYARD_TOKEN=", token, address ? " WHEELYARD_SERVER=" : NULL,
                       address, NULL);
}

static bool create(const WyCli *cli, WyClient *client, const char *role_name,
                   const GPtrArray *projects, GError **error)
{
    int usual = projects->len ? WY_ROLE_MAINTAINER : WY_ROLE_WORKER;
    int role = role_name ? wy_enum_find(wy_role_names, role_name) : usual;
    if (role < 0)
        return wy_fail(error, WY_ERROR_INPUT, "--role is worker, maintainer or reader");
    json_t *body = json_pack("{so ss so}", "name", wy_json_string(wy_cli_argument(cli, 1)), "role",
                             wy_role_names[role], "projects", wy_json_strings(projects));
    g_autoptr(json_t) reply = wy_client_post(client, body, error, "/tokens");
    if (!reply)
        return false;
    if (projects->len && !json_object_get(reply, "projects")) {
        json_decref(wy_client_post(client, json_object(), NULL, "/tokens/%s/revoke",
                                   wy_cli_argument(cli, 1)));
        return wy_fail(error, WY_ERROR_FAILED,
                       "the coordinator is too old to limit a token to projects; upgrade it");
    }
    g_autofree char *line = join_line(reply, (WyRole)role);
    json_object_set_new(reply, "join", json_string(line));
    if (cli->json) {
        wy_cli_print_json(reply);
        return true;
    }
    fprintf(stderr, "This is shown only once. Run it on the %s's machine:\n", wy_role_names[role]);
    wy_cli_print("%s\n", line);
    if (wy_matches(" (127\\.[\\d.]+|\\[::1\\]):\\d+$", line))
        fputs("The coordinator listens on loopback. For other machines, give `serve` "
              "--workers 0.0.0.0:8471.\n",
              stderr);
    return true;
}

static void print_list(const json_t *reply)
{
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    wy_cli_table_add(table, "NAME", "ROLE", "CREATED", "PROJECTS");
    const json_t *tokens = json_object_get(reply, "tokens");
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        const json_t *token = json_array_get(tokens, i);
        g_autofree char *when = wy_cli_time(wy_json_get_int(token, "created_at"));
        g_autoptr(WyTokenRecord) record = wy_record_from_json(&wy_token_record_type, token, NULL);
        g_autofree char *projects =
            record && record->projects->len ? wy_strings_join(record->projects, ", ") : NULL;
        wy_cli_table_add(table, wy_json_get_string(token, "name"),
                         wy_json_get_string(token, "role"), when, projects ? projects : "all");
    }
    wy_cli_print_table(table);
}

WyExitStatus wy_cli_token(WyCli *cli, GError **error)
{
    g_autofree char *role = NULL;
    g_auto(GStrv) names = NULL;
    const GOptionEntry options[] = {
        {"role", 0, 0, G_OPTION_ARG_STRING, &role, "worker (the default), maintainer or reader",
         "ROLE"},
        {"project", 0, 0, G_OPTION_ARG_STRING_ARRAY, &names,
         "Make a maintainer's token for this project alone; may be repeated", "NAME"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 1, 2, error))
        return WY_EXIT_ERROR;
    const char *action = wy_cli_argument(cli, 0), *name = wy_cli_argument(cli, 1);
    if (name ? !wy_matches("^(create|revoke)$", action) : !g_str_equal(action, "list"))
        return wy_cli_fail(error, WY_ERROR_INPUT, "usage: wheelyard token %s",
                           cli->command->arguments);
    if (name && !wy_name_is_valid(name))
        return wy_cli_fail(error, WY_ERROR_INPUT, "a token's name is " WY_NAME_RULE);

    g_autoptr(WyClient) client = wy_client_open(cli, WY_CLIENT_WRITE, error);
    if (!client)
        return WY_EXIT_ERROR;
    g_autoptr(GPtrArray) projects = wy_strings_from((const char *const *)names);
    if (g_str_equal(action, "create"))
        return create(cli, client, role, projects, error) ? WY_EXIT_YES : WY_EXIT_ERROR;

    g_autoptr(json_t) reply =
        name ? wy_client_post(client, json_object(), error, "/tokens/%s/revoke", name)
             : wy_client_get(client, error, "/tokens");
    if (!reply)
        return WY_EXIT_ERROR;
    if (cli->json)
        wy_cli_print_json(reply);
    else
        print_list(reply);
    return WY_EXIT_YES;
}
