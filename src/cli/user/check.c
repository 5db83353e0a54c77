#include "wheelyard/cli/user/commands.h"

#include "wheelyard/compat/doctor/environment_check.h"

#define MISSING_SHOWN 10

static WyExitStatus check_one(WyCli *cli, const WyManifest *manifest, const WyStack *stack)
{
    g_autoptr(WyVerdict) verdict = wy_verdict_judge(manifest, stack, NULL, cli->profile_set);
    if (cli->json) {
        g_autoptr(json_t) json = wy_record_to_json(&wy_verdict_type, verdict);
        json_object_set_new(json, "stack", wy_stack_report(stack));
        wy_cli_print_json(json);
    } else {
        wy_cli_print_stack(stack);
        wy_cli_print("%s: %s\n", manifest->filename, wy_verdict_names[verdict->verdict]);
        wy_cli_print_verdict(verdict);
        WY_EACH (const char, symbol, verdict->missing) {
            if (symbol_index == MISSING_SHOWN) {
                wy_cli_print("  and %u more, which --json lists\n",
                             verdict->missing->len - MISSING_SHOWN);
                break;
            }
            wy_cli_print("  missing: %s\n", symbol);
        }
    }
    return verdict->verdict >= WY_LINKS ? WY_EXIT_YES : WY_EXIT_NO;
}

/* One row for each profile of the wheel's platform, with the rest of the stack as it was given. */
static WyExitStatus check_all(WyCli *cli, const WyManifest *manifest, const WyStack *stack)
{
    WyStack built_for = {.os = manifest->needs.os, .arch = manifest->needs.arch};
    const char *platform = wy_stack_platform(stack->os ? stack : &built_for);
    g_autoptr(json_t) rows = json_array();
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    bool any_links = false;
    const GPtrArray *profiles = wy_profile_set_profiles(cli->profile_set);
    WY_EACH (const WyProfile, profile, profiles) {
        if (platform && !wy_equal(profile->os, platform))
            continue;
        g_autoptr(WyVerdict) verdict = wy_verdict_judge_on_profile(
            manifest, profile, (WyProfileContext){.machine = stack}, cli->profile_set);
        any_links |= verdict->verdict >= WY_LINKS;

        json_t *row = json_pack("{ssssss}", "torch", profile->torch, "cuda", profile->cuda, "os",
                                profile->os);
        json_object_update_new(row, wy_record_to_json(&wy_verdict_type, verdict));
        json_array_append_new(rows, row);
        g_autofree char *reason =
            wy_text_one_line(verdict->verdict >= WY_LINKS ? "" : verdict->reasons->pdata[0]);
        wy_cli_table_add(table, profile->name, wy_verdict_names[verdict->verdict], reason);
    }

    g_autoptr(json_t) json = json_pack("{sO}", "profiles", rows);
    if (cli->json)
        wy_cli_print_json(json);
    else if (table->len)
        wy_cli_print_table(table);
    else
        wy_cli_print("There is no profile for %s; `wheelyard torch add` makes one.\n", platform);
    return any_links ? WY_EXIT_YES : WY_EXIT_NO;
}

typedef struct {
    const char *path;
    GError *error;
} Reading;

static void *read_manifest(void *context)
{
    Reading *reading = context;
    return wy_manifest_read_cached(reading->path, &reading->error);
}

WyExitStatus wy_cli_check(WyCli *cli, GError **error)
{
    gboolean all = false;
    const GOptionEntry options[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Judge it against every torch that has a profile"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_STACK, options, 1, 1, error))
        return WY_EXIT_ERROR;

    /* Unpacking a wheel takes about as long as asking a Python about itself. */
    Reading reading = {wy_cli_argument(cli, 0)};
    GThread *reader = g_thread_new("manifest", read_manifest, &reading);
    g_autoptr(WyStack) stack =
        all && !wy_cli_stack_was_given(cli) ? wy_stack_new() : wy_cli_stack(cli, error);
    g_autoptr(WyManifest) manifest = g_thread_join(reader);
    if (reading.error)
        g_propagate_error(stack ? error : NULL, reading.error);
    if (!stack || !manifest)
        return WY_EXIT_ERROR;
    if (stack->probed)
        wy_environment_check_follow_rpaths(stack, NULL, manifest);
    return all ? check_all(cli, manifest, stack) : check_one(cli, manifest, stack);
}
