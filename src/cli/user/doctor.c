/* `doctor` reads a pasted error, an environment, or both. */
#include "repair/repair.h"
#include "wheelyard/cli/user/commands.h"

#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/os/system.h"

#include <string.h>

#define MAX_SHOWN 5

static void print_rest(const GPtrArray *list)
{
    if (list->len > MAX_SHOWN)
        wy_cli_print("  and %u more, which --json lists\n", list->len - MAX_SHOWN);
}

static void print_symptom(const WySymptom *symptom)
{
    g_autofree char *meaning = wy_text_one_line(symptom->meaning);
    wy_cli_print("\n> %s\n  - %s\n", symptom->evidence, meaning);
    g_autofree char *history = symptom->history ? wy_history_describe(symptom->history) : NULL;
    if (history)
        wy_cli_print("  - %s\n", history);
}

static void print_text(const WyDiagnosis *diagnosis, const WyEnvironmentCheck *check)
{
    wy_cli_print_stack(&diagnosis->stack);
    WY_EACH (const WySymptom, symptom, diagnosis->symptoms)
        if (symptom_index < MAX_SHOWN)
            print_symptom(symptom);
    print_rest(diagnosis->symptoms);
    if (check)
        wy_cli_print_check(check, diagnosis->stack.torch);

    wy_cli_print("\n");
    if (diagnosis->candidates || !check)
        wy_cli_print("Cause: %s%s%s\n", diagnosis->cause ? diagnosis->cause : "unknown",
                     diagnosis->project ? ", in " : "",
                     diagnosis->project ? diagnosis->project : "");
    WY_EACH (const char, advice, diagnosis->advice)
        wy_cli_print("%s\n", advice);
}

static void print_json(const WyDiagnosis *diagnosis, const WyEnvironmentCheck *check,
                       const char *install)
{
    g_autoptr(json_t) json = wy_diagnosis_report(diagnosis);
    json_object_set_new(json, "install", wy_json_string(install));
    if (check)
        json_object_update_new(json, wy_record_to_json(&wy_environment_check_type, check));
    wy_cli_print_json(json);
}

/* Puts the catalog's install line first in the advice, and returns it; NULL if there is none. */
static char *advise_wheel(WyCli *cli, WyDiagnosis *diagnosis)
{
    const WyStack *stack = &diagnosis->stack;
    /* Without these, the best wheel would be a guess. */
    if (!wy_diagnosis_wants_wheel(diagnosis) || !stack->torch || !stack->python)
        return NULL;
    char *line = wy_cli_install_line(cli, diagnosis->project, stack);
    if (line) {
        g_autoptr(GPtrArray) commands = wy_strings_of(line);
        wy_diagnosis_prefer(diagnosis, WY_CATALOG_FIX, commands);
    }
    return line;
}

static WyDiagnosis *diagnose(WyCli *cli, const char *path, const WyStack *known, GError **error)
{
    g_autoptr(GString) text = wy_file_read(path, WY_MAX_PASTE_BYTES, error);
    return text ? wy_diagnose(text->str, text->len, known, cli->profile_set, error) : NULL;
}

/* Takes an --env that has no value off the command line. It means the current environment. */
static bool take_bare_env(GStrv argv)
{
    for (char **word = argv; *word && !g_str_equal(*word, "--"); word++)
        if (g_str_equal(*word, "--env") && (!word[1] || *word[1] == '-')) {
            g_free(*word);
            memmove(word, word + 1, (g_strv_length(word + 1) + 1) * sizeof *word);
            return true;
        }
    return false;
}

WyExitStatus wy_cli_doctor(WyCli *cli, GError **error)
{
    g_auto(WyRepairFlags) flags = {0};
    const GOptionEntry options[] = {WY_REPAIR_OPTIONS(&flags), {0}};
    bool probes = take_bare_env(cli->argv);
    if (!wy_cli_parse(cli, WY_CLI_SERVER | WY_CLI_STACK, options, 0, 1, error) ||
        !wy_repair_flags_check(&flags, cli, error))
        return WY_EXIT_ERROR;
    probes = probes || cli->env || flags.fix || flags.upgrade;
    const char *path = wy_cli_argument(cli, 0);
    if (!path && !probes && !wy_system_stdin_is_terminal())
        path = "-";
    if (wy_equal(path, "-") && wy_equal(cli->from, "-"))
        return wy_cli_fail(error, WY_ERROR_INPUT,
                           "doctor reads the stack from the text; drop --from -");

    /* A paste may come from any machine, so this one is probed only on request. */
    g_autoptr(WyProbe) probe = NULL;
    if ((probes || !path) && !(probe = wy_cli_probe(cli, cli->env, error)))
        return WY_EXIT_ERROR;
    g_autoptr(WyStack) known = wy_cli_stack_over(cli, probe, error);
    if (known && !path)
        return wy_cli_examine(cli, probe, known, &flags, error);
    g_autoptr(WyDiagnosis) diagnosis = known ? diagnose(cli, path, known, error) : NULL;
    if (!diagnosis)
        return WY_EXIT_ERROR;

    if (probe)
        diagnosis->interpreter = g_strdup(probe->interpreter);
    g_autoptr(WyEnvironmentCheck) check =
        probe ? wy_environment_check_run(probe, known, cli->profile_set) : NULL;
    if (check)
        wy_environment_check_inform(check, diagnosis);
    /* Who names a farm wants its wheels. */
    if (diagnosis->symptoms->len && !(cli->server && *cli->server))
        wy_diagnosis_name_wheel(diagnosis, cli->profile_set);
    g_autofree char *install = advise_wheel(cli, diagnosis);
    if (cli->json)
        print_json(diagnosis, check, install);
    else
        print_text(diagnosis, check);
    return diagnosis->cause ? WY_EXIT_YES : WY_EXIT_NO;
}
