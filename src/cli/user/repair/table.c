#include "repair.h"

#define MAX_REASONS 3

static const char *state_of(const WyExtension *extension)
{
    if (!extension)
        return "-";
    WyVerdictKind verdict = extension->verdict->verdict;
    return verdict == WY_UNKNOWN && extension->cause ? "may crash" : wy_verdict_names[verdict];
}

static const char *cause_of(const WyExtension *extension)
{
    return extension->cause ? wy_cause_names[extension->cause] : "";
}

static void print_reasons(const char *subject, const GPtrArray *reasons)
{
    if (reasons->len > 0)
        wy_cli_print("\n%s:\n", subject);
    WY_EACH (const char, reason, reasons)
        if (reason_index < MAX_REASONS)
            wy_cli_print("  - %s\n", reason);
    if (reasons->len > MAX_REASONS)
        wy_cli_print("  and %u more, which --json lists\n", reasons->len - MAX_REASONS);
}

static void print_with_reasons(const GPtrArray *table, const WyEnvironmentCheck *check)
{
    wy_cli_print("\n");
    if (table->len > 1)
        wy_cli_print_table(table);
    else
        wy_cli_print("No installed package links torch.\n");
    print_reasons("torch", check->torch_faults);
    WY_EACH (const WyExtension, extension, check->extensions)
        if (extension->verdict->verdict < WY_LINKS)
            print_reasons(extension->project, extension->verdict->reasons);
}

void wy_cli_print_check(const WyEnvironmentCheck *check, const char *torch)
{
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    wy_cli_table_add(table, "PACKAGE", "VERSION", "VERDICT", "CAUSE");
    if (check->torch_cause)
        wy_cli_table_add(table, "torch", torch ? torch : "-", "broken",
                         wy_cause_names[check->torch_cause]);
    WY_EACH (const WyExtension, extension, check->extensions)
        wy_cli_table_add(table, extension->project, extension->version, state_of(extension),
                         cause_of(extension));
    print_with_reasons(table, check);
}

void wy_cli_print_upgrade(const WyEnvironmentCheck *now, const WyEnvironmentCheck *after,
                          const WyStack *target, const GPtrArray *pins)
{
    g_autofree char *torch = wy_stack_describe_torch(target);
    wy_cli_print("After: %s\n", torch);
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    wy_cli_table_add(table, "PACKAGE", "VERSION", "NOW", "AFTER", "CAUSE");
    WY_EACH (const WyExtension, extension, after->extensions)
        wy_cli_table_add(table, extension->project, extension->version,
                         state_of(wy_environment_check_find(now, extension->project)),
                         state_of(extension), cause_of(extension));
    print_with_reasons(table, after);
    WY_EACH (const WyPin, pin, pins)
        wy_cli_print("%s%s %s requires torch%s.\n", pin_index ? "" : "\n", pin->project,
                     pin->version, pin->specifier);
}
