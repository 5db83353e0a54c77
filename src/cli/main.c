#include "cli.h"

#include "wheelyard/os/system.h"

static const WyCliCommand commands[] = {
    {"plan", wy_cli_plan, "MATRIX [CELL]", "Show the cells of a matrix, or one cell's settings",
     "wheelyard plan matrices/quickstart.yaml"},
    {"build", wy_cli_build, "MATRIX", "Build, test and publish a matrix on this machine",
     "wheelyard build matrices/quickstart.yaml"},
    {"serve", wy_cli_serve, "", "Run a coordinator, with its channels",
     "wheelyard serve --http 127.0.0.1:8470"},
    {"submit", wy_cli_submit, "MATRIX", "Give a matrix to a coordinator",
     "wheelyard submit matrix.yaml --server http://127.0.0.1:8470 --wait"},
    {"status", wy_cli_status, "[RELEASE]", "Show a release's grid", "wheelyard status 3 --wait"},
    {"logs", wy_cli_logs, "[RELEASE] [CELL]", "Show the logs of a cell, or of a release",
     "wheelyard logs -f torch2.13.0-cu130-py3.12-linux"},
    {"cancel", wy_cli_cancel, "[RELEASE] [CELL...]", "Stop unfinished cells",
     "wheelyard cancel 3 '*-py3.11-*'"},
    {"retry", wy_cli_retry, "[RELEASE] [CELL...]",
     "Queue failed and cancelled cells again, from where they stopped", "wheelyard retry 3"},
    {"yank", wy_cli_yank, "WHEEL", "Withdraw a wheel from installers and from `which`",
     "wheelyard yank fused_ops-1.2.0+cpu.torch2.13.0-cp312-cp312-win_amd64.whl --reason 'wrong "
     "sums'"},
    {"import", wy_cli_import, "FILE|FOLDER|URL...", "Catalog other people's wheels",
     "wheelyard import https://example.org/simple/ --project fused-ops --only '*cp312*'"},
    {"which", wy_cli_which, "PROJECT [STACK]", "Find the wheel that fits a stack",
     "wheelyard which fused-ops --torch 2.10.0 --python 3.12 --gpu 'RTX 4090'"},
    {"install", wy_cli_install, "PROJECT",
     "Install the wheel that fits an environment, and try its import",
     "wheelyard install fused-ops --env .venv"},
    {"attempt", wy_cli_attempt, "FOLDER", NULL, "it is started by `build` and `serve`"},
    {"check", wy_cli_check, "FILE [STACK]", "Say whether a wheel loads on a stack, and if not, why",
     "wheelyard check fused_ops.whl --torch 2.10.0 --python 3.12 --gpu H100"},
    {"doctor", wy_cli_doctor, "[FILE] [STACK]",
     "Name the cause of a failed import or build, and the mend",
     "python train.py 2>&1 | wheelyard doctor"},
    {"inspect", wy_cli_inspect, "FILE", "Show what a wheel, .so or .pyd needs and offers",
     "wheelyard inspect fused_ops.whl --symbols"},
    {"torch", wy_cli_torch, "add SOURCE | list | diff A B | pack FILE [LIBRARY...]",
     "Profile, list and compare builds of torch", "wheelyard torch diff 2.4.0 2.4.1"},
};

static void print_commands(FILE *out)
{
    fputs("Usage: wheelyard COMMAND [OPTIONS]\n\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (commands[i].summary)
            fprintf(out, "  %-9s%s\n", commands[i].name, commands[i].summary);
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

static const WyCliCommand *find_command(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = wy_strings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(commands[i].name, name))
            return &commands[i];
        if (commands[i].summary)
            wy_strings_add(names, commands[i].name);
    }
    g_autofree char *mend = wy_text_suggest(name, names);
    return wy_fail_null(error, WY_ERROR_INPUT, "unknown command \"%s\"; %s", name, mend);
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

static WyExitStatus run(int argc, char **argv, int position, GError **error)
{
    const WyCliCommand *command = find_command(argv[position], error);
    if (!command)
        return WY_EXIT_ERROR;

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (int i = 0; i < argc; i++)
        if (i != position)
            g_strv_builder_add(words, argv[i]);
    WyCli cli = {command, g_strv_builder_end(words), wy_strings_new()};
    WyExitStatus status = command->run(&cli, error);

    g_strfreev(cli.argv);
    g_ptr_array_unref(cli.arguments);
    g_clear_pointer(&cli.shelf, wy_shelf_free);
    g_clear_pointer(&cli.parts, g_hash_table_unref);
    g_free(cli.state);
    g_free(cli.server);
    g_free(cli.from);
    g_free(cli.env);
    return status;
}

int main(int argc, char **argv)
{
    wy_system_init();
    int position = command_position(argc, argv);
    if (position >= argc) {
        print_commands(stderr);
        return WY_EXIT_BAD_INPUT;
    }
    if (wy_matches("^(-h|--help|help)$", argv[position])) {
        print_commands(stdout);
        return WY_EXIT_YES;
    }
    if (g_str_equal(argv[position], "--version")) {
        puts("wheelyard " WY_VERSION);
        return WY_EXIT_YES;
    }

    g_autoptr(GError) error = NULL;
    WyExitStatus status = run(argc, argv, position, &error);
    return (int)(error ? report(error, g_strv_contains((const char *const *)argv, "--json"))
                       : status);
}
