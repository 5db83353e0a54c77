/* Finds the command, runs it, and turns its error into a message and an exit status. */
#include "wheelyard/cli/common/cli.h"

#include "wheelyard/util/os/system.h"

#include <errno.h>

static void print_commands(const WyCliGroup *groups, FILE *out)
{
    fputs("Usage: wheelyard COMMAND [OPTIONS]\n", out);
    for (const WyCliGroup *group = groups; group->heading; group++) {
        fprintf(out, "\n%s:\n", group->heading);
        for (const WyCliCommand *command = group->commands; command->name; command++)
            fprintf(out, "  %-9s%s\n", command->name, command->summary);
    }
    fputs("\n`wheelyard COMMAND --help` gives its options and an example.\n"
          "Exit status: 0 yes, 1 no or unknown, 2 bad input, 3 could not be carried out.\n",
          out);
}

/* The command is the first word that is not one of the options that may come before it. */
static int command_position(int argc, char **argv)
{
    int at = 1;
    while (at < argc && wy_matches("^--(json$|state|server)", argv[at]))
        at += wy_matches("^--(state|server)$", argv[at]) ? 2 : 1;
    return at;
}

static const WyCliCommand *find_command(const WyCliGroup *groups, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = wy_strings_new();
    for (const WyCliGroup *group = groups; group->commands; group++)
        for (const WyCliCommand *command = group->commands; command->name; command++) {
            if (g_str_equal(command->name, name))
                return command;
            if (group->heading)
                wy_strings_add(names, command->name);
        }
    g_autofree char *hint = wy_text_suggest(name, names);
    return wy_fail_null(error, WY_ERROR_INPUT, "unknown command \"%s\"; %s", name, hint);
}

static WyExitStatus report(const GError *error, bool json)
{
    bool has_place = wy_matches("^.*?:\\d+:\\d+: ", error->message);
    fprintf(stderr, "%s%s\n", has_place ? "" : "wheelyard: ", error->message);
    if (json) {
        g_autoptr(json_t) document = json_pack("{so}", "error", wy_json_string(error->message));
        wy_cli_print_json(document);
    }
    return wy_error_is_input(error) ? WY_EXIT_BAD_INPUT : WY_EXIT_FAILED;
}

static WyExitStatus run(WyCli cli, int argc, char **argv, int position, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (int i = 0; i < argc; i++)
        if (i != position)
            g_strv_builder_add(words, argv[i]);
    cli.argv = g_strv_builder_end(words);
    cli.arguments = wy_strings_new();
    WyExitStatus status = cli.command->run(&cli, error);

    g_strfreev(cli.argv);
    g_ptr_array_unref(cli.arguments);
    g_clear_pointer(&cli.profile_set, wy_profile_set_free);
    g_clear_pointer(&cli.parts, g_hash_table_unref);
    g_free(cli.state);
    g_free(cli.server);
    g_free(cli.from);
    g_free(cli.env);
    return status;
}

int wy_cli_main(int argc, char **argv, const WyCliGroup *groups, const WyCliLocal *local)
{
    wy_system_init();
    int position = command_position(argc, argv);
    if (position >= argc) {
        print_commands(groups, stderr);
        return WY_EXIT_BAD_INPUT;
    }
    if (g_str_equal(argv[position], "help") && position + 1 < argc)
        argv[position++] = "--help";
    if (wy_matches("^(-h|--help|help)$", argv[position])) {
        print_commands(groups, stdout);
        return WY_EXIT_YES;
    }
    if (g_str_equal(argv[position], "--version")) {
        puts("wheelyard " WY_VERSION);
        return WY_EXIT_YES;
    }

    g_autoptr(GError) error = NULL;
    const WyCli cli = {.local = local, .command = find_command(groups, argv[position], &error)};
    WyExitStatus status = cli.command ? run(cli, argc, argv, position, &error) : WY_EXIT_ERROR;
    if (!error && fflush(stdout) != 0 && errno != EPIPE)
        wy_error_set_errno(&error, "write", "the output");
    return (int)(error ? report(error, g_strv_contains((const char *const *)argv, "--json"))
                       : status);
}
