#include "commands.h"
#include "which.h"

#include "wheelyard/base/embedded.h"
#include "wheelyard/compat/failure.h"
#include "wheelyard/matrix/recipe.h"
#include "wheelyard/os/process.h"
#include "wheelyard/os/system.h"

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
        if (!(wy_package_is_stray(module) || g_str_has_prefix(module, "lib")) ||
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
        WY_VARIANT_OPTION(&variant),
        {"env", 0, 0, G_OPTION_ARG_FILENAME, &cli->env,
         "Install into this interpreter or environment", "PYTHON"},
        {0},
    };
    g_autoptr(WyProbe) probe = wy_cli_parse(cli, WY_CLI_SERVER, options, 1, 1, error)
                                   ? wy_cli_probe(cli, cli->env, error)
                                   : NULL;
    g_autoptr(json_t) reply =
        probe ? wy_cli_ask_which(cli, wy_cli_argument(cli, 0), variant, &probe->stack, error)
              : NULL;
    g_autoptr(WyAnswer) answer = reply ? wy_record_from_json(&wy_answer_type, reply, error) : NULL;
    if (!answer)
        return WY_EXIT_ERROR;
    if (!cli->json)
        wy_cli_print_answer(reply, answer);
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
