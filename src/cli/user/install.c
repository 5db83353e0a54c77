#include "wheelyard/cli/user/commands.h"
#include "which.h"

#include "wheelyard/compat/doctor/failure.h"
#include "wheelyard/matrix/recipe.h"
#include "wheelyard/util/base/embedded.h"
#include "wheelyard/util/os/process.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>

static bool has_pip(const char *python)
{
    g_autoptr(GPtrArray) argv = wy_strings_of(python, "-m", "pip", "--version");
    g_autofree char *version = wy_command_output(&(WyCommand){argv}, NULL);
    return version;
}

static bool fetch(const WyDownload *wheel, WyClient *client, const char *file, GError **error)
{
    fprintf(stderr, "fetching %s\n", wheel->wheel);
    if (wheel->path)
        return wy_client_download(client, wheel->path, file, wheel->sha256, error);
    g_autofree char *sha256 = wy_http_download(wheel->url, file, wheel->sha256, error);
    return sha256;
}

/*
 * The requirement to give an installer. An installer would show a token on its command line and
 * record it in direct_url.json, so a wheel that needs a token is downloaded here.
 */
static char *requirement_of(const WyDownload *wheel, WyClient *client, const char *scratch,
                            GError **error)
{
    bool takes_token = wheel->path ? wy_client_has_token(client) : strchr(wheel->url, '?') != NULL;
    if (!takes_token)
        return g_strconcat(wheel->project, " @ ", wheel->url, NULL);

    g_autofree char *name = g_path_get_basename(wheel->wheel);
    g_autofree char *file = wy_path(scratch, name);
    g_autofree char *url =
        fetch(wheel, client, file, error) ? g_filename_to_uri(file, NULL, error) : NULL;
    return url ? g_strconcat(wheel->project, " @ ", url, "#sha256=", wheel->sha256, NULL) : NULL;
}

static GPtrArray *gather_wheels(WyCli *cli, const WyMatch *match, const char *scratch,
                                GError **error)
{
    if (match->wheels->len == 0)
        return wy_fail_null(error, WY_ERROR_FAILED,
                            "the coordinator is older than this program; upgrade it, or use the "
                            "line that `wheelyard which` prints");
    g_autoptr(WyClient) client = wy_client_open(cli, WY_CLIENT_READ, error);
    if (!client)
        return NULL;
    g_autoptr(GPtrArray) wheels = wy_strings_new();
    WY_EACH (const WyDownload, wheel, match->wheels) {
        char *requirement = requirement_of(wheel, client, scratch, error);
        if (!requirement)
            return NULL;
        g_ptr_array_add(wheels, requirement);
    }
    return g_steal_pointer(&wheels);
}

static bool run(const GPtrArray *argv, GError **error)
{
    g_autofree char *output = wy_command_output(&(WyCommand){argv, .echo = true}, error);
    return output;
}

/* Wheels for different stacks may share a version, so both replace what is installed. */
static bool run_pip(const char *python, const GPtrArray *wheels, const GPtrArray *requirements,
                    const char *index, GError **error)
{
    g_autoptr(GPtrArray) argv = wy_strings_of(python, "-m", "pip", "install");
    g_autoptr(GPtrArray) replace =
        wy_strings_of(python, "-m", "pip", "install", "--force-reinstall", "--no-deps");
    wy_strings_extend(argv, requirements);
    wy_installer_add_index(WY_INSTALLER_PIP, argv, index);
    wy_strings_extend(replace, wheels);
    return run(argv, error) && run(replace, error);
}

static bool run_uv(const char *python, const WyMatch *match, const GPtrArray *requirements,
                   const char *index, GError **error)
{
    g_autofree char *uv = wy_system_find_uv(error);
    if (!uv)
        return false;
    g_autoptr(GPtrArray) argv = wy_strings_of(uv, "pip", "install", "--python", python);
    WY_EACH (const WyDownload, wheel, match->wheels)
        wy_strings_addf(argv, "--reinstall-package=%s", wheel->project);
    wy_strings_extend(argv, requirements);
    wy_installer_add_index(WY_INSTALLER_UV, argv, index);
    return run(argv, error);
}

static bool install(WyCli *cli, const WyProbe *probe, const WyMatch *match, const char *mirror,
                    GError **error)
{
    g_autoptr(WyScratch) scratch = wy_scratch_new(error);
    g_autoptr(GPtrArray) wheels = scratch ? gather_wheels(cli, match, scratch, error) : NULL;
    if (!wheels)
        return false;
    g_autoptr(GPtrArray) requirements = wy_strings_new();
    wy_strings_extend(requirements, wheels);
    for (guint i = wheels->len; i < match->requirements->len; i++)
        wy_strings_add(requirements, match->requirements->pdata[i]);

    g_autofree char *index =
        match->torch_index && !probe->torch_site
            ? wy_replace(mirror ? mirror : match->torch_index, "{variant}", match->torch_backend)
            : NULL;
    const char *python = probe->interpreter;
    return has_pip(python) ? run_pip(python, wheels, requirements, index, error)
                           : run_uv(python, match, requirements, index, error);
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

static void print_outcome(const WyMatch *match, bool installed, const char *problem)
{
    if (!installed)
        wy_cli_print("Not installed: a wheel for another torch can crash on this one, even if it "
                     "imports. To try it anyway, use the line that `wheelyard which` prints.\n");
    else if (problem)
        wy_cli_print("Installed %s, but its import fails: %s\n", match->wheel, problem);
    else
        wy_cli_print("Installed %s, and it imports.%s\n", match->wheel,
                     match->verdict == WY_UNKNOWN ? " Whether it works here is unknown." : "");
}

WyExitStatus wy_cli_install(WyCli *cli, GError **error)
{
    g_autofree char *variant = NULL, *mirror = NULL;
    gboolean pre = false;
    const GOptionEntry options[] = {
        WY_QUERY_OPTIONS(&variant, &pre),
        {"env", 0, 0, G_OPTION_ARG_FILENAME, &cli->env,
         "Install into this interpreter or environment", "PYTHON"},
        {"torch-index", 0, 0, G_OPTION_ARG_STRING, &mirror,
         "The index for torch builds that PyPI lacks; {variant} stands for cu128 or cpu", "URL"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 1, 1, error))
        return WY_EXIT_ERROR;
    const WyQuery query = {.project = wy_cli_argument(cli, 0), .variant = variant, .pre = pre};
    g_autoptr(WyProbe) probe = wy_cli_probe(cli, cli->env, error);
    g_autoptr(json_t) reply = probe ? wy_cli_ask_which(cli, &query, &probe->stack, error) : NULL;
    g_autoptr(WyAnswer) answer = reply ? wy_record_from_json(&wy_answer_type, reply, error) : NULL;
    if (!answer)
        return WY_EXIT_ERROR;
    if (!cli->json)
        wy_cli_print_answer(reply, answer);
    fflush(stdout);

    const WyMatch *match = answer->match;
    bool installs = match && !match->other_torch;
    if (installs && !install(cli, probe, match, mirror, error))
        return WY_EXIT_ERROR;
    g_autofree char *problem = installs ? try_import(probe, match) : NULL;
    json_object_set_new(reply, "imported", json_boolean(installs && !problem));
    json_object_set_new(reply, "problem", wy_json_string(problem));
    if (cli->json)
        wy_cli_print_json(reply);
    else if (match)
        print_outcome(match, installs, problem);
    return installs && !problem && match->verdict >= WY_LINKS ? WY_EXIT_YES : WY_EXIT_NO;
}
