#include "repair.h"

#include "wheelyard/util/os/system.h"

void wy_repair_flags_clear(WyRepairFlags *flags)
{
    g_free(flags->upgrade);
    g_free(flags->torch_index);
    wy_find_flags_clear(&flags->find);
}

bool wy_repair_flags_check(const WyRepairFlags *flags, const WyCli *cli, GError **error)
{
    if ((flags->fix || flags->upgrade) && cli->arguments->len > 0)
        return wy_fail(error, WY_ERROR_INPUT,
                       "--fix and --upgrade-torch go by the installed files; drop \"%s\", and name "
                       "the environment with --env",
                       wy_cli_argument(cli, 0));
    if (!flags->fix && (flags->yes || flags->dry_run || flags->torch_index || flags->find.trusted ||
                        flags->find.sources))
        return wy_fail(error, WY_ERROR_INPUT,
                       "--yes, --dry-run, --trust, --source and --torch-index need --fix");
    guint of_devices =
        g_hash_table_contains(cli->parts, "gpu") + g_hash_table_contains(cli->parts, "driver");
    if (flags->fix && (cli->from || g_hash_table_size(cli->parts) > of_devices))
        return wy_fail(error, WY_ERROR_INPUT,
                       "--fix installs for the environment's own stack, of which only --gpu and "
                       "--driver can be given; --upgrade-torch names another torch");
    return true;
}

/* The one command. */

static void add_option(GString *line, const char *name, const char *value)
{
    g_autofree char *word = value && *value ? wy_interpreter_word(value) : NULL;
    if (word)
        g_string_append_printf(line, " --%s %s", name, word);
}

/* NULL if --fix has nothing to try. */
static char *fix_command(const WyExamination *examination)
{
    const WyCli *cli = examination->cli;
    WyRepairFlags fixing = {.fix = true};
    if (examination->flags->fix || !wy_repair_flags_check(&fixing, cli, NULL) ||
        !wy_repair_is_possible(examination))
        return NULL;

    GString *line = g_string_new("wheelyard doctor");
    add_option(line, "env", examination->probe->interpreter);
    add_option(line, "upgrade-torch", examination->flags->upgrade);
    g_autoptr(GPtrArray) parts = wy_map_keys(cli->parts);
    WY_EACH (const char, part, parts)
        WY_EACH (const char, value, (GPtrArray *)g_hash_table_lookup(cli->parts, part))
            add_option(line, part, value);
    g_autofree char *usual_state = wy_system_state_path();
    g_autofree char *server = cli->server ? wy_text_redact(cli->server) : NULL;
    add_option(line, "state", wy_equal(cli->state, usual_state) ? NULL : cli->state);
    add_option(line, "server", wy_equal(cli->server, g_getenv("WHEELYARD_SERVER")) ? NULL : server);
    return g_string_free(g_string_append(line, " --fix"), false);
}

/* The report. */

/* Puts the catalog's wheel first among each extension's fixes. Returns the first such line. */
static char *advise_catalog(WyCli *cli, const WyEnvironmentCheck *check, const WyStack *stack,
                            const char *interpreter)
{
    char *first = NULL;
    WY_EACH (WyExtension, extension, check->extensions) {
        g_autoptr(WyAnswer) answer =
            extension->cause && stack->torch && !extension->origin.editable
                ? wy_cli_find(cli, &(WyProjectSpec){extension->project}, stack, interpreter,
                              &(WyFindFlags){.catalog_only = true}, NULL)
                : NULL;
        if (!answer || !answer->match || answer->match->verdict < WY_LINKS)
            continue;
        WyFix *fix = wy_fix_new();
        fix->cause = g_strdup(wy_cause_names[extension->cause]);
        fix->text = g_strdup(WY_CATALOG_FIX);
        wy_strings_add(fix->commands, answer->match->install);
        g_ptr_array_insert(extension->fixes, 0, fix);
        first = first ? first : g_strdup(answer->match->install);
    }
    return first;
}

static WyDiagnosis *diagnose(const WyEnvironmentCheck *check, const WyStack *stack,
                             const WyProbe *probe)
{
    WyDiagnosis *diagnosis = wy_diagnosis_new();
    wy_stack_overlay(&diagnosis->stack, stack);
    diagnosis->interpreter = g_strdup(probe->interpreter);
    wy_environment_check_inform(check, diagnosis);
    return diagnosis;
}

static bool is_sound(const WyExamination *examination)
{
    return wy_environment_check_is_clean(examination->after) && examination->pins->len == 0;
}

static void print_report(const WyExamination *examination, const WyDiagnosis *diagnosis,
                         const char *command)
{
    const WyRepairFlags *flags = examination->flags;
    wy_cli_print_environment(examination->stack, examination->probe);
    if (flags->upgrade)
        wy_cli_print_upgrade(examination->now, examination->after, examination->target,
                             examination->pins);
    else
        wy_cli_print_check(examination->now, examination->stack->torch);
    wy_cli_print("\n");

    if (flags->upgrade && is_sound(examination)) {
        wy_cli_print("The installed binaries show nothing that the upgrade would break.\n");
    } else if (!flags->fix && (!flags->upgrade || diagnosis->candidates)) {
        if (flags->upgrade && !examination->after->torch_cause)
            wy_cli_print("After the upgrade, these would be needed.\n");
        WY_EACH (const char, advice, diagnosis->advice)
            wy_cli_print("%s\n", advice);
    }
    if (command)
        wy_cli_print("\nTo %s in one step, which asks first and is undone if it fails:\n  %s\n",
                     flags->upgrade ? "upgrade torch and what depends on it" : "repair it",
                     command);
    fflush(stdout);
}

static json_t *json_of(const WyExamination *examination, const WyDiagnosis *diagnosis)
{
    json_t *json = wy_diagnosis_report(diagnosis);
    json_object_update_new(json, wy_record_to_json(&wy_environment_check_type, examination->now));
    if (!examination->flags->upgrade)
        return json;
    json_t *upgrade = wy_record_to_json(&wy_environment_check_type, examination->after);
    json_object_set_new(upgrade, "stack", wy_stack_report(examination->target));
    json_object_set_new(upgrade, "pins", wy_records_to_json(&wy_pin_type, examination->pins));
    json_object_set_new(json, "upgrade", upgrade);
    return json;
}

static WyExitStatus conclude(const WyExamination *examination, GError **error)
{
    WyCli *cli = examination->cli;
    const WyProbe *probe = examination->probe;
    bool upgrades = examination->flags->upgrade;
    g_autofree char *install =
        advise_catalog(cli, upgrades ? examination->after : examination->now,
                       upgrades ? examination->target : examination->stack, probe->interpreter);
    g_autoptr(WyDiagnosis) now = diagnose(examination->now, examination->stack, probe);
    g_autoptr(WyDiagnosis) after =
        upgrades ? diagnose(examination->after, examination->target, probe) : NULL;
    g_autofree char *command = fix_command(examination);
    if (!cli->json)
        print_report(examination, upgrades ? after : now, command);

    g_autoptr(json_t) json = json_of(examination, now);
    json_object_set_new(json, "install", wy_json_string(upgrades ? NULL : install));
    json_object_set_new(json, "fix_command", wy_json_string(command));
    bool yes = upgrades ? is_sound(examination) : wy_environment_check_is_clean(examination->now);
    WyExitStatus status = yes ? WY_EXIT_YES : WY_EXIT_NO;
    if (examination->flags->fix)
        status = wy_repair_run(examination, json, error);
    if (cli->json && status != WY_EXIT_ERROR)
        wy_cli_print_json(json);
    return status;
}

WyExitStatus wy_cli_examine(WyCli *cli, const WyProbe *probe, const WyStack *stack,
                            const WyRepairFlags *flags, GError **error)
{
    g_autoptr(WyStack) target = NULL;
    if (flags->upgrade && !(target = wy_torch_change_to(stack, flags->upgrade, error)))
        return WY_EXIT_ERROR;
    g_autoptr(WyEnvironmentCheck) now = wy_environment_check_run(probe, stack, cli->profile_set);
    if (!target)
        target = wy_torch_change_needed(now, stack);
    g_autoptr(WyEnvironmentCheck) after =
        target ? wy_environment_check_foresee(probe, target, cli->profile_set) : NULL;
    g_autoptr(GPtrArray) pins = target ? wy_pins_against_torch(target) : g_ptr_array_new();
    return conclude(&(WyExamination){cli, flags, probe, stack, target ? target : stack, now,
                                     after ? after : now, pins},
                    error);
}
