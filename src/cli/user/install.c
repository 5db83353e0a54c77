/* `install` finds the wheel that fits, installs it, and proves that it imports. */
#include "wheelyard/cli/user/commands.h"
#include "which.h"

#include "wheelyard/compat/resolver/public.h"
#include "wheelyard/util/os/process.h"
#include "wheelyard/util/os/system.h"

#include <string.h>

#define MAX_INSTALLS 3 /* wheels that are installed in turn, while their imports fail */

typedef struct {
    WyCli *cli;
    WyFindFlags find;
    char *torch_index, *driver;
    GStrv gpus;
    gboolean yes, dry_run, keep, build;

    WyProjectSpec *spec;
    WyProbe *probe;

    /* Of the last wheel that was tried. */
    WyAnswer *answer;
    WyInstallPlan *plan;
    bool agreed, installed;
    char *problem; /* why an import failed */
} Install;

static void install_clear(Install *install)
{
    wy_find_flags_clear(&install->find);
    g_free(install->torch_index);
    g_free(install->driver);
    g_strfreev(install->gpus);
    wy_project_spec_free(install->spec);
    wy_probe_free(install->probe);
    wy_answer_free(install->answer);
    wy_install_plan_free(install->plan);
    g_free(install->problem);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Install, install_clear)

#define say(install, ...) ((install)->cli->json ? (void)0 : wy_cli_print(__VA_ARGS__))

/* An image is often built on another machine than the one that will run it. */
static bool read_environment(Install *install, GError **error)
{
    g_autoptr(WyStack) given = wy_stack_new();
    for (char **gpu = install->gpus; gpu && *gpu; gpu++)
        if (!wy_stack_set(given, "gpu", *gpu, error))
            return false;
    if ((install->driver && !wy_stack_set(given, "driver", install->driver, error)) ||
        !(install->probe = wy_cli_probe(install->cli, install->cli->env, error)))
        return false;
    wy_stack_overlay(&install->probe->stack, given);
    wy_cli_complete_stack(&install->probe->stack);
    if (!install->cli->json)
        wy_cli_print_environment(&install->probe->stack, install->probe);
    return true;
}

/* Building from source. */

static void add_source(GPtrArray *argv, const WyProjectSpec *spec, const WyPublicProject *project)
{
    if (!project || !project->source) {
        wy_strings_addf(argv, "%s%s", spec->project, spec->version ? spec->version : "");
        return;
    }
    g_autofree char *version =
        spec->version ? wy_capture("^==\\s*([\\w.]+)$", spec->version) : NULL;
    wy_strings_add(argv, project->source);
    if (version)
        wy_strings_addf(argv, "--ref=v%s", version);
    if (project->subdir)
        wy_strings_addf(argv, "--subdir=%s", project->subdir);
}

static GPtrArray *build_command(const Install *install, const WyPublicProject *project)
{
    const WyCli *cli = install->cli;
    GPtrArray *argv = wy_strings_of(wy_system_program(), "build");
    add_source(argv, install->spec, project);
    wy_strings_addf(argv, "--env=%s", install->probe->interpreter);
    g_autoptr(GPtrArray) archs = wy_strings_new();
    WY_EACH (const WyGpu, gpu, install->probe->stack.gpus)
        if (gpu->capability)
            wy_strings_add_once(archs, gpu->capability);
    g_autofree char *list = wy_strings_join(archs, ";");
    if (*list && !wy_equal(install->probe->stack.cuda, "cpu"))
        wy_strings_addf(argv, "--gpu-archs=%s", list);
    if (wy_cli_has_server(cli))
        wy_strings_addf(argv, "--server=%s", cli->server);
    else
        wy_strings_addf(argv, "--state=%s", cli->state);
    return argv;
}

/* Puts a wheel for this one stack in the catalog. If there is none to install, sets the answer. */
static bool build(Install *install, GError **error)
{
    const WyProbe *probe = install->probe;
    if (!install->cli->local)
        return wy_fail(error, WY_ERROR_INPUT,
                       "--build needs the Linux program; for Windows, submit a matrix to a farm");
    if (!probe->interpreter || !probe->torch_site)
        return wy_fail(error, WY_ERROR_INPUT,
                       "--build builds for the environment's torch, and this one has none; install "
                       "torch first, or name another environment with --env");
    g_autoptr(WySourceTable) table = wy_source_table_load(error);
    if (!table)
        return false;
    const WyPublicProject *project = wy_source_table_project(table, install->spec->project);
    if (project)
        wy_set(&install->spec->project, project->name);
    g_autoptr(WyAnswer) answer = wy_answer_new();
    answer->project = g_strdup(install->spec->project);
    answer->unsupported =
        wy_project_unsupported_gpu(project, install->spec->version, &probe->stack);

    g_autoptr(GPtrArray) argv = build_command(install, project);
    if (answer->unsupported || install->dry_run) {
        answer->build = answer->unsupported ? NULL : wy_text_shell_line(argv);
        if (answer->build)
            say(install, "Plan:\n  run %s\n  install the wheel that it builds\n", answer->build);
        else
            say(install, "%s.\n", answer->unsupported);
        install->answer = g_steal_pointer(&answer);
        return true;
    }
    g_autoptr(GHashTable) env = wy_environment_current();
    wy_environment_pass(env, "WHEELYARD_TOKEN");
    g_autoptr(WyExit) exit = wy_command_run(&(WyCommand){argv, env, .echo = true}, error);
    install->find.catalog_only = true;
    return exit &&
           (wy_exit_ok(exit) ||
            wy_fail(error, exit->status == WY_EXIT_BAD_INPUT ? WY_ERROR_INPUT : WY_ERROR_FAILED,
                    "the build failed, for the reason above; nothing was installed"));
}

/* Installing one wheel. */

static bool make_plan(Install *install, const WyMatch *match, GError **error)
{
    WyInstallPlan *plan = install->plan = wy_install_plan_new();
    plan->keep = install->keep;
    if (match->torch_index && !install->probe->torch_site)
        plan->index = wy_replace(install->torch_index ? install->torch_index : match->torch_index,
                                 "{variant}", match->torch_backend);
    if (!wy_cli_plan_match(install->cli, plan, match, error) ||
        !wy_install_resolve(plan, install->probe, error))
        return false;
    if (!install->cli->json)
        wy_cli_print_changes(plan);
    return true;
}

static void print_outcome(const Install *install, const WyMatch *match)
{
    if (install->problem && install->keep) {
        say(install, "Installed %s, but its import fails: %s\n", match->wheel, install->problem);
    } else if (install->problem) {
        say(install,
            "Not installed: the import of %s fails: %s\n"
            "The environment is as it was. With --keep, the wheel would stay.\n",
            match->wheel, install->problem);
    } else {
        say(install, "Installed %s, and it imports.%s\n", match->wheel,
            match->verdict == WY_UNKNOWN ? " Whether it works here is unknown." : "");
        if (!install->cli->json)
            wy_cli_print_uv_add(match, install->probe);
    }
    fflush(stdout);
}

/* Resolving can run the setup.py of whatever a wheel requires, so even that waits for consent. */
static bool install_match(Install *install, const WyMatch *match, GError **error)
{
    if (match->other_torch) {
        say(install, "Not installed: a wheel for another torch can crash on this one, even if it "
                     "imports. To try it anyway, use the line that `wheelyard which` prints.\n");
        return true;
    }
    install->agreed = wy_cli_agree(match, install->find.trusted, install->yes, !install->dry_run);
    if (!install->agreed) {
        if (install->dry_run)
            say(install, "Plan, once you agree:\n  add %s, and what it requires\n", match->wheel);
        say(install, "Nothing was changed.\n");
        return true;
    }
    if (!make_plan(install, match, error))
        return false;
    if (install->dry_run) {
        say(install, "Nothing was changed.\n");
        return true;
    }
    g_clear_pointer(&install->problem, g_free);
    if (!wy_install_apply(install->plan, install->probe, &install->problem, error))
        return false;
    install->installed = !install->problem || install->keep;
    print_outcome(install, match);
    return true;
}

static bool find_and_install(Install *install, GError **error)
{
    const WyProbe *probe = install->probe;
    g_clear_pointer(&install->answer, wy_answer_free);
    g_clear_pointer(&install->plan, wy_install_plan_free);
    install->answer = wy_cli_find(install->cli, install->spec, &probe->stack, probe->interpreter,
                                  &install->find, error);
    if (!install->answer)
        return false;
    for (char **gpu = install->gpus; install->answer->build && gpu && *gpu; gpu++) {
        g_autofree char *word = wy_text_shell_word(*gpu);
        wy_setf(&install->answer->build, "%s --gpu %s", install->answer->build, word);
    }
    if (!install->cli->json)
        wy_cli_print_answer(install->answer);
    return !install->answer->match || install_match(install, install->answer->match, error);
}

/* Another build of the project would lack the same module. */
static bool is_worth_another(Install *install)
{
    const WyMatch *match = install->answer->match;
    if (install->installed || !install->plan || !install->problem ||
        install->answer->searched->len == 0 || strstr(install->problem, "No module named"))
        return false;
    g_hash_table_insert(install->find.failed, g_strdup(match->sha256),
                        g_strconcat("its import fails here: ", install->problem, NULL));
    return g_hash_table_size(install->find.failed) < MAX_INSTALLS;
}

static WyExitStatus conclude(const Install *install)
{
    const WyMatch *match = install->answer->match;
    bool imported = install->installed && !install->problem;
    if (install->cli->json) {
        g_autoptr(json_t) json =
            wy_cli_answer_json(install->answer, &install->probe->stack, install->probe);
        json_t *changes = install->plan
                              ? wy_records_to_json(&wy_change_type, install->plan->changes)
                              : json_array();
        json_object_update_new(json, json_pack("{sb so sb sb so}", "needs_consent",
                                               match && !match->other_torch && !install->agreed,
                                               "changes", changes, "installed", install->installed,
                                               "imported", imported, "problem",
                                               wy_json_string(install->problem)));
        wy_cli_print_json(json);
    }
    bool is_proven = match && match->verdict >= WY_LINKS;
    if (install->dry_run)
        return is_proven || (install->build && install->answer->build) ? WY_EXIT_YES : WY_EXIT_NO;
    return imported && is_proven ? WY_EXIT_YES : WY_EXIT_NO;
}

WyExitStatus wy_cli_install(WyCli *cli, GError **error)
{
    g_auto(Install) install = {cli, .find.failed = wy_map_new()};
    const GOptionEntry options[] = {
        {"env", 0, 0, G_OPTION_ARG_FILENAME, &cli->env,
         "Install into this interpreter or environment", "PYTHON"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &install.dry_run, "Show the plan, and change nothing"},
        {"trust", 0, 0, G_OPTION_ARG_STRING_ARRAY, &install.find.trusted,
         "Agree to the wheels of this third party; may be repeated", "PUBLISHER"},
        {"yes", 'y', 0, G_OPTION_ARG_NONE, &install.yes, "Agree to the wheels of any third party"},
        {"build", 0, 0, G_OPTION_ARG_NONE, &install.build,
         "Build the project's source for this stack and GPU, and install that"},
        {"keep", 0, 0, G_OPTION_ARG_NONE, &install.keep, "Keep the wheel even if its import fails"},
        WY_FIND_OPTIONS(&install.find),
        {"gpu", 0, 0, G_OPTION_ARG_STRING_ARRAY, &install.gpus,
         "Choose for this GPU, in place of this machine's; may be repeated", "GPU"},
        {"driver", 0, 0, G_OPTION_ARG_STRING, &install.driver,
         "Choose for this version of the NVIDIA driver", "550.54.14"},
        {"torch-index", 0, 0, G_OPTION_ARG_STRING, &install.torch_index,
         "The index for torch builds that PyPI lacks; {variant} stands for cu128 or cpu", "URL"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 1, 1, error) ||
        !(install.spec = wy_project_spec_parse(wy_cli_argument(cli, 0), error)))
        return WY_EXIT_ERROR;
    if (g_str_equal(install.spec->project, "torch"))
        return wy_cli_fail(error, WY_ERROR_INPUT,
                           "wheelyard installs what fits your torch, and never replaces torch "
                           "itself; use pip or uv for that");
    if (!read_environment(&install, error) || (install.build && !build(&install, error)))
        return WY_EXIT_ERROR;

    for (bool looks = !install.answer; looks; looks = is_worth_another(&install))
        if (!find_and_install(&install, error))
            return WY_EXIT_ERROR;
    return conclude(&install);
}
