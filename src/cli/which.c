/* `which` and `install`. */
#include "client.h"
#include "user_commands.h"

#include "wheelyard/base/embedded.h"
#include "wheelyard/base/version.h"
#include "wheelyard/compat/failure.h"
#include "wheelyard/index/which.h"
#include "wheelyard/os/process.h"
#include "wheelyard/os/system.h"

static GOptionEntry variant_option(char **variant)
{
    return (GOptionEntry){
        "variant", 0,
        0,         G_OPTION_ARG_STRING,
        variant,   "Of a package built over custom axes: the variant, such as headdim64",
        "LABEL"};
}

static json_t *ask(WyCli *cli, const char *name, const char *variant, const WyStack *stack,
                   GError **error)
{
    g_autofree char *project = wy_project_parse(name, error);
    g_autoptr(WyClient) client = project ? wy_client_open(cli, WY_STORE_READ, error) : NULL;
    if (!client)
        return NULL;
    json_t *question =
        json_pack("{soss*}", "stack", wy_record_to_json(&wy_stack_type, stack), "variant", variant);
    return wy_client_post(client, question, error, "/which/%s", project);
}

char *wy_cli_install_line(WyCli *cli, const char *project, const WyStack *stack)
{
    g_autoptr(json_t) reply = ask(cli, project, NULL, stack, NULL);
    g_autoptr(WyAnswer) answer = reply ? wy_record_from_json(&wy_answer_type, reply, NULL) : NULL;
    return answer && answer->match && answer->match->verdict >= WY_LINKS
               ? g_strdup(answer->match->install)
               : NULL;
}

static void print_match(const WyMatch *match)
{
    wy_cli_print("%s: %s\n", match->wheel, wy_verdict_names[match->verdict]);
    wy_cli_print_verdict(
        &(WyVerdict){match->verdict, match->reasons, match->notes, match->unchecked});
}

static void print_miss(const WyAnswer *answer)
{
    wy_cli_print("No wheel of %s fits this stack.\n", answer->project);
    WY_EACH (const WyRejection, rejection, answer->rejected) {
        wy_cli_print("  %s\n", rejection->wheel);
        WY_EACH (const char, reason, rejection->reasons)
            wy_cli_print("    - %s\n", reason);
    }
    if (answer->nearest)
        wy_cli_print("\nThe smallest change: %s.\n  Then %s is %s.\n", answer->nearest->advice,
                     answer->nearest->wheel,
                     answer->nearest->verdict == WY_LINKS
                         ? "one that links"
                         : wy_verdict_names[answer->nearest->verdict]);
    if (answer->matrix_row)
        wy_cli_print("\nTo build one, add this to the matrix:\n  include:\n    - %s\n",
                     answer->matrix_row);
    WY_EACH (const char, note, answer->notes)
        wy_cli_print("note: %s\n", note);
}

/* What was understood is the stack as the answer has it, with its assumptions. */
static void print_answer(const json_t *reply, const WyAnswer *answer)
{
    g_autoptr(WyStack) stack =
        wy_record_from_json(&wy_stack_type, json_object_get(reply, "stack"), NULL);
    if (stack)
        wy_cli_print_stack(stack);
    if (answer->match)
        print_match(answer->match);
    else
        print_miss(answer);
}

WyExitStatus wy_cli_which(WyCli *cli, GError **error)
{
    g_autofree char *format = NULL, *variant = NULL;
    const GOptionEntry options[] = {
        variant_option(&variant),
        {"format", 0, 0, G_OPTION_ARG_STRING, &format,
         "Print only: pip (its install line), or uv (a pyproject.toml block)", "pip|uv"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_SERVER | WY_CLI_STACK, options, 1, 1, error) ||
        (format && !wy_matches("^(pip|uv)$", format) &&
         !wy_fail(error, WY_ERROR_INPUT, "--format takes pip or uv")))
        return WY_EXIT_ERROR;
    g_autoptr(WyStack) stack = wy_cli_stack(cli, error);
    g_autoptr(json_t) reply =
        stack ? ask(cli, wy_cli_argument(cli, 0), variant, stack, error) : NULL;
    g_autoptr(WyAnswer) answer = reply ? wy_record_from_json(&wy_answer_type, reply, error) : NULL;
    if (!answer)
        return WY_EXIT_ERROR;

    const WyMatch *match = answer->match;
    if (cli->json)
        wy_cli_print_json(reply);
    else if (match && format)
        wy_cli_print("%s%s", g_str_equal(format, "uv") ? match->pyproject : match->install,
                     g_str_equal(format, "uv") ? "" : "\n");
    else
        print_answer(reply, answer);
    if (match && !cli->json && !format)
        wy_cli_print("\nInstall it with either of:\n  %s\n  %s\n", match->install,
                     match->install_uv);
    return match && match->verdict >= WY_LINKS ? WY_EXIT_YES : WY_EXIT_NO;
}

/* Installing. */

static bool has_pip(const char *python)
{
    g_autoptr(GPtrArray) argv = wy_strings_of(python, "-m", "pip", "--version");
    g_autofree char *version = wy_command_output(&(WyCommand){argv}, NULL);
    return version;
}

static bool run_installer(const WyProbe *probe, const WyAnswer *answer, GError **error)
{
    const WyMatch *match = answer->match;
    const char *python = probe->interpreter;
    bool needs_backend = match->torch_backend && !probe->torch_site;
    bool use_pip = has_pip(python) && !needs_backend;
    g_autofree char *uv = use_pip ? NULL : wy_system_find_uv(error);
    if (!use_pip && !uv)
        return false;

    /* Wheels for different stacks may share a version, so what is installed is always replaced. */
    g_autoptr(GPtrArray) replace =
        wy_strings_of(python, "-m", "pip", "install", "--force-reinstall", "--no-deps",
                      (char *)match->requirements->pdata[0]);
    g_autoptr(GPtrArray) argv =
        use_pip ? wy_strings_of(python, "-m", "pip", "install")
                : wy_strings_of(uv, "pip", "install", "--python", python, "--reinstall-package",
                                answer->project, needs_backend ? "--torch-backend" : NULL,
                                match->torch_backend);
    wy_strings_extend(argv, match->requirements);
    g_autofree char *installed = wy_command_output(&(WyCommand){argv, .echo = true}, error);
    if (installed && use_pip)
        wy_take(&installed, wy_command_output(&(WyCommand){replace, .echo = true}, error));
    return installed;
}

/* Returns why the import fails, or NULL. */
static char *try_import(const WyProbe *probe, const WyMatch *match)
{
    g_autoptr(GPtrArray) argv =
        wy_strings_of(probe->interpreter, "-c", wy_embedded("workers/verify.py")->data);
    WY_EACH (const char, module, match->imports)
        if (!wy_matches("^(tests?|benchmarks?|examples?|docs|lib.*)$", module) ||
            match->imports->len == 1)
            wy_strings_add(argv, module);
    g_autoptr(GError) error = NULL;
    g_autoptr(WyExit) exit = wy_command_run(&(WyCommand){argv, .timeout_s = 600}, &error);
    if (exit && wy_exit_ok(exit))
        return NULL;
    return !exit          ? g_strdup(error->message)
           : exit->status ? wy_failure_explain(exit->log->str)
                          : wy_exit_describe(exit);
}

WyExitStatus wy_cli_install(WyCli *cli, GError **error)
{
    g_autofree char *variant = NULL;
    const GOptionEntry options[] = {
        variant_option(&variant),
        {"env", 0, 0, G_OPTION_ARG_FILENAME, &cli->env,
         "Install into this interpreter or environment", "PYTHON"},
        {0},
    };
    g_autoptr(WyProbe) probe = wy_cli_parse(cli, WY_CLI_SERVER, options, 1, 1, error)
                                   ? wy_cli_probe(cli, cli->env, error)
                                   : NULL;
    g_autoptr(json_t) reply =
        probe ? ask(cli, wy_cli_argument(cli, 0), variant, &probe->stack, error) : NULL;
    g_autoptr(WyAnswer) answer = reply ? wy_record_from_json(&wy_answer_type, reply, error) : NULL;
    if (!answer)
        return WY_EXIT_ERROR;
    if (!cli->json)
        print_answer(reply, answer);
    fflush(stdout);
    if (answer->match && !run_installer(probe, answer, error))
        return WY_EXIT_ERROR;

    g_autofree char *problem = answer->match ? try_import(probe, answer->match) : NULL;
    json_object_set_new(reply, "imported", json_boolean(answer->match && !problem));
    json_object_set_new(reply, "problem", wy_json_string(problem));
    if (cli->json)
        wy_cli_print_json(reply);
    else if (answer->match)
        wy_cli_print("Installed %s, %s%s\n", answer->match->wheel,
                     problem ? "but its import fails: " : "and it imports.",
                     problem ? problem : "");
    return answer->match && !problem ? WY_EXIT_YES : WY_EXIT_NO;
}
