#include "wheelyard/cli/common/cli.h"

#include "wheelyard/util/os/system.h"

static GOptionContext *context_new(WyCli *cli, int extras, const GOptionEntry *options)
{
    const GOptionEntry common[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &cli->json, "Print one JSON document"},
        {"state", 0, 0, G_OPTION_ARG_FILENAME, &cli->state, "Use this state folder", "DIR"},
        {0},
    };
    const GOptionEntry remote[] = {
        {"server", 0, 0, G_OPTION_ARG_STRING, &cli->server,
         "Use this coordinator or, to find a wheel, this site", "URL"},
        {0},
    };
    const WyCliCommand *command = cli->command;
    g_autofree char *usage = g_strdup_printf("wheelyard %s", command->name);
    g_autofree char *example = g_strdup_printf("Example:\n  %s\n", command->example);
    g_set_prgname(usage);

    GOptionContext *context = g_option_context_new(command->arguments);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, example);
    GOptionGroup *group = extras & WY_CLI_STACK ? wy_cli_stack_options(cli)
                                                : g_option_group_new(NULL, NULL, NULL, cli, NULL);
    g_option_context_set_main_group(context, group);
    if (options)
        g_option_group_add_entries(group, options);
    g_option_group_add_entries(group, common);
    if (extras & WY_CLI_SERVER)
        g_option_group_add_entries(group, remote);
    return context;
}

bool wy_cli_parse(WyCli *cli, int extras, const GOptionEntry *options, guint min_arguments,
                  guint max_arguments, GError **error)
{
    g_autoptr(GOptionContext) context = context_new(cli, extras, options);
    if (!g_option_context_parse_strv(context, &cli->argv, error))
        return false;
    for (char **word = cli->argv + 1; *word; word++)
        if (!g_str_equal(*word, "--"))
            wy_strings_add(cli->arguments, *word);
    if (cli->arguments->len < min_arguments || cli->arguments->len > max_arguments)
        return wy_fail(error, WY_ERROR_INPUT, "usage: wheelyard %s [OPTIONS] %s",
                       cli->command->name, cli->command->arguments);
    if (cli->state && cli->server)
        return wy_fail(error, WY_ERROR_INPUT, "give --state or --server, not both");

    if (!cli->state && !cli->server && extras & WY_CLI_SERVER)
        cli->server = g_strdup(g_getenv("WHEELYARD_SERVER"));
    wy_take(&cli->state,
            cli->state ? g_canonicalize_filename(cli->state, NULL) : wy_system_state_path());
    g_autofree char *profiles = wy_path(cli->state, "profiles");
    cli->profile_set = wy_profile_set_open(profiles);
    return true;
}

const char *wy_cli_argument(const WyCli *cli, guint index)
{
    return wy_list_at(cli->arguments, index);
}
