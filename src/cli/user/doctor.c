/* `doctor` reads a pasted error, an environment, or both. */
#include "wheelyard/cli/user/commands.h"
#include "which.h"

#include "wheelyard/compat/doctor/environment_check.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/os/system.h"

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

static void print_extension(const WyExtension *extension)
{
    const WyVerdict *verdict = extension->verdict;
    wy_cli_print("%s %s: %s\n", extension->project, extension->version,
                 wy_verdict_names[verdict->verdict]);
    if (verdict->verdict != WY_INCOMPATIBLE) {
        wy_cli_print_verdict(verdict);
        return;
    }
    WY_EACH (const char, reason, verdict->reasons)
        if (reason_index < MAX_SHOWN)
            wy_cli_print("  - %s\n", reason);
    print_rest(verdict->reasons);
}

static void print_environment_check(const WyEnvironmentCheck *check)
{
    wy_cli_print("\ntorch: %s\n",
                 check->torch_faults->len ? "cannot load" : "its libraries are in place");
    WY_EACH (const char, fault, check->torch_faults)
        wy_cli_print("  - %s\n", fault);
    WY_EACH (const WyExtension, extension, check->extensions)
        print_extension(extension);
    if (check->extensions->len == 0)
        wy_cli_print("No installed package links torch.\n");
}

static void print_text(const WyDiagnosis *diagnosis, const WyEnvironmentCheck *check)
{
    wy_cli_print_stack(&diagnosis->stack);
    WY_EACH (const WySymptom, symptom, diagnosis->symptoms)
        if (symptom_index < MAX_SHOWN)
            print_symptom(symptom);
    print_rest(diagnosis->symptoms);
    if (check)
        print_environment_check(check);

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
        wy_diagnosis_prefer(diagnosis, "The catalog has a wheel for this stack.", commands);
    }
    return line;
}

static WyDiagnosis *diagnose(WyCli *cli, const char *path, const WyStack *known, GError **error)
{
    g_autoptr(GString) text =
        path ? wy_file_read(path, WY_MAX_PASTE_BYTES, error) : g_string_new(NULL);
    return text ? wy_diagnose(text->str, text->len, known, cli->profile_set, error) : NULL;
}

WyExitStatus wy_cli_doctor(WyCli *cli, GError **error)
{
    if (!wy_cli_parse(cli, WY_CLI_SERVER | WY_CLI_STACK, NULL, 0, 1, error))
        return WY_EXIT_ERROR;
    const char *path = wy_cli_argument(cli, 0);
    if (!path && !cli->env && !wy_system_stdin_is_terminal())
        path = "-";
    if (wy_equal(path, "-") && wy_equal(cli->from, "-"))
        return wy_cli_fail(error, WY_ERROR_INPUT,
                           "doctor reads the stack from the text; drop --from -");

    /* A paste may come from any machine, so this one is probed only on request. */
    g_autoptr(WyProbe) probe = NULL;
    if ((cli->env || !path) && !(probe = wy_cli_probe(cli, cli->env, error)))
        return WY_EXIT_ERROR;
    g_autoptr(WyStack) known = wy_cli_stack_over(cli, probe, error);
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

    bool yes = path ? diagnosis->cause != NULL : wy_environment_check_is_clean(check);
    return yes ? WY_EXIT_YES : WY_EXIT_NO;
}
