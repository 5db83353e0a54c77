/* --fix makes one plan for torch and every broken extension, so that all of it happens or none. */
#include "repair.h"

#include "wheelyard/compat/sources/table.h"
#include "wheelyard/util/os/system.h"

#include <string.h>

typedef struct {
    const WyExamination *of;
    WyInstallPlan *plan;
    GPtrArray *unfixed; /* the projects for which it has no wheel */
    bool needs_consent, installed;
    char *problem; /* why nothing was changed */
} Repair;

static void repair_clear(Repair *repair)
{
    wy_install_plan_free(repair->plan);
    g_ptr_array_unref(repair->unfixed);
    g_free(repair->problem);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Repair, repair_clear)

#define say(repair, ...) ((repair)->of->cli->json ? (void)0 : wy_cli_print(__VA_ARGS__))

/* What is to be replaced. */

static bool changes_torch(const WyExamination *of)
{
    return of->target != of->stack;
}

/* Why --fix leaves torch alone where it would have to change; NULL if nothing is in the way. */
static const char *obstacle_of(const WyExamination *of)
{
    if (!changes_torch(of) && !of->now->torch_cause)
        return NULL;
    if (of->stack->foreign || (!of->flags->upgrade && wy_stack_is_prerelease(of->stack)))
        return "this torch is not one of PyTorch's releases, so change it as it was installed";
    if (changes_torch(of))
        return of->after->torch_cause ? "the new torch could not use this GPU or driver" : NULL;
    if (!of->probe->torch_site)
        return "torch is not installed, and which one to take is for you to say";
    return of->now->lost_libraries->len ? NULL : "no torch is known that would work here";
}

static bool would_break(const WyExamination *of, const WyExtension *extension)
{
    const WyExtension *now = wy_environment_check_find(of->now, extension->project);
    return now && extension->verdict->verdict < WY_LINKS &&
           (now->verdict->verdict >= WY_LINKS || (extension->cause && !now->cause));
}

static bool needs_wheel(const WyExamination *of, const WyExtension *extension)
{
    WY_EACH (const WyPin, pin, of->pins)
        if (wy_equal(pin->project, extension->project))
            return true;
    return extension->cause || would_break(of, extension);
}

/* Any other name may belong to a stranger on a public index. */
static bool is_public(const WyExtension *extension)
{
    g_autoptr(WySourceTable) table = wy_source_table_load(NULL);
    return extension->origin.index || (table && wy_source_table_project(table, extension->project));
}

bool wy_repair_is_possible(const WyExamination *of)
{
    if (!of->probe->interpreter || obstacle_of(of))
        return false;
    WY_EACH (const WyExtension, extension, of->after->extensions) {
        const WyFix *best = wy_list_at(extension->fixes, 0);
        bool in_catalog = best && wy_equal(best->text, WY_CATALOG_FIX);
        if (extension->cause && !extension->origin.editable && (in_catalog || is_public(extension)))
            return true;
    }
    return changes_torch(of) || of->now->lost_libraries->len > 0;
}

/* torch. */

static const WyPackage *owner_of(const WyStack *stack, const char *library)
{
    WY_EACH (const WyPackage, package, stack->packages)
        WY_EACH (const char, path, package->libraries)
            if (g_ascii_strcasecmp(strrchr(path, '/') + 1, library) == 0)
                return package;
    return NULL;
}

/* A package that has lost a file is installed again. One that is gone, torch brings back. */
static void plan_torch(Repair *repair)
{
    const WyExamination *of = repair->of;
    WyInstallPlan *plan = repair->plan;
    g_autofree char *torch = wy_torch_requirement(of->target, &plan->index);
    g_autofree char *variant = wy_cuda_tag(of->target->cuda);
    if (plan->index && of->flags->torch_index)
        wy_take(&plan->index, wy_replace(of->flags->torch_index, "{variant}", variant));
    wy_strings_add(plan->requirements, torch);
    plan->may_change_torch = true;
    for (guint i = 0; !changes_torch(of) && i < of->now->lost_libraries->len; i++) {
        const WyPackage *owner = owner_of(of->stack, of->now->lost_libraries->pdata[i]);
        g_autofree char *pin = owner ? g_strconcat(owner->name, "==", owner->version, NULL) : NULL;
        if (owner)
            wy_strings_add_once(plan->reinstalls, wy_equal(owner->name, "torch") ? torch : pin);
    }
}

/* Extensions. */

/* The versions that the packages which stay can work with; NULL for any. */
static char *versions_wanted(const WyExamination *of, const char *project)
{
    g_autoptr(GPtrArray) pins = wy_pins_on(of->target, project);
    g_autoptr(GPtrArray) specifiers = wy_strings_new();
    WY_EACH (const WyPin, pin, pins) {
        const WyExtension *holder = wy_environment_check_find(of->after, pin->project);
        if (!holder || !needs_wheel(of, holder))
            wy_strings_add_once(specifiers, pin->specifier);
    }
    return specifiers->len ? wy_strings_join(specifiers, ",") : NULL;
}

static WyAnswer *find_wheel(const WyExamination *of, const WyExtension *extension, GError **error)
{
    g_autofree char *version = versions_wanted(of, extension->project);
    WyFindFlags flags = of->flags->find;
    flags.catalog_only = !is_public(extension);
    WyAnswer *answer = wy_cli_find(of->cli, &(WyProjectSpec){extension->project, NULL, version},
                                   of->target, of->probe->interpreter, &flags, error);
    if (answer && version)
        wy_strings_addf(answer->notes, "installed packages require %s%s", extension->project,
                        version);
    if (answer && !answer->match && flags.catalog_only)
        wy_strings_add(answer->notes, "it was not installed from an index, so none was asked");
    return answer;
}

/* Resolving can run the setup.py of whatever a wheel requires, so consent comes first. */
static bool plan_extension(Repair *repair, const WyExtension *extension, GError **error)
{
    const WyExamination *of = repair->of;
    if (extension->origin.editable) {
        say(repair, "%s is an editable install, which no wheel replaces.\n", extension->project);
        wy_strings_add(repair->unfixed, extension->project);
        return true;
    }
    g_autoptr(WyAnswer) answer = find_wheel(of, extension, error);
    if (!answer)
        return false;
    if (!of->cli->json)
        wy_cli_print_answer(answer);

    const WyMatch *match = answer->match;
    bool fits = match && match->verdict >= WY_LINKS && !match->other_torch;
    if (fits && wy_cli_agree(match, of->flags->find.trusted, false, !of->flags->dry_run))
        return wy_cli_plan_match(of->cli, repair->plan, match, error);
    repair->needs_consent |= fits;
    wy_strings_add(repair->unfixed, extension->project);
    return true;
}

/* Two extensions may both need the wheel of a third. */
static void drop_repeats(GPtrArray *wheels)
{
    g_autoptr(GPtrArray) seen = wy_strings_new();
    for (guint i = wheels->len; i-- > 0;)
        if (!wy_strings_add_once(seen, ((WyPlannedWheel *)wheels->pdata[i])->project))
            g_ptr_array_remove_index(wheels, i);
}

static bool make_plan(Repair *repair, GError **error)
{
    const WyExamination *of = repair->of;
    if (obstacle_of(of)) {
        repair->problem = g_strdup(obstacle_of(of));
        return true;
    }
    if (changes_torch(of) || of->now->lost_libraries->len > 0)
        plan_torch(repair);
    WY_EACH (const WyExtension, extension, of->after->extensions) {
        if (!needs_wheel(of, extension))
            continue;
        if (!plan_extension(repair, extension, error))
            return false;
        if (would_break(of, extension) && wy_strings_has(repair->unfixed, extension->project)) {
            wy_setf(&repair->problem,
                    "%s would stop working with the new torch, and no wheel replaces it; to change "
                    "torch all the same, uninstall it first",
                    extension->project);
            return true;
        }
    }
    drop_repeats(repair->plan->wheels);
    return repair->plan->requirements->len == 0 ||
           wy_install_resolve(repair->plan, of->probe, error);
}

/* Carrying it out. */

static bool agrees(Repair *repair)
{
    const WyRepairFlags *flags = repair->of->flags;
    if (flags->dry_run || flags->yes)
        return !flags->dry_run;
    if (wy_system_stdin_is_terminal())
        return wy_cli_ask("Make these changes?");
    fputs("To agree, add --yes to the command.\n", stderr);
    repair->needs_consent = true;
    return false;
}

static bool carry_out(Repair *repair, GError **error)
{
    const WyExamination *of = repair->of;
    if (repair->problem || repair->plan->changes->len == 0)
        return true;
    if (!of->cli->json)
        wy_cli_print_changes(repair->plan);
    if (!agrees(repair))
        return true;
    g_autofree char *failure = NULL;
    if (!wy_install_apply(repair->plan, of->probe, &failure, error))
        return false;
    if (failure)
        wy_setf(&repair->problem, "the plan was undone, because an import then fails: %s", failure);
    repair->installed = !failure;
    return true;
}

static WyEnvironmentCheck *check_again(const WyExamination *of, GError **error)
{
    g_autoptr(WyProbe) probe = wy_cli_probe(of->cli, of->probe->interpreter, error);
    g_autoptr(WyStack) stack = probe ? wy_cli_stack_over(of->cli, probe, error) : NULL;
    return stack ? wy_environment_check_run(probe, stack, of->cli->profile_set) : NULL;
}

static void print_outcome(const Repair *repair, const WyEnvironmentCheck *result)
{
    if (repair->installed) {
        wy_cli_print_check(result, repair->of->target->torch);
        wy_cli_print("\nThe changes were made, and what was installed imports.\n");
    } else {
        wy_cli_print("Nothing was changed%s%s.\n", repair->problem ? ": " : "",
                     repair->problem ? repair->problem : "");
    }
    WY_EACH (const WyExtension, extension, result->extensions)
        if (extension->cause && wy_strings_has(repair->unfixed, extension->project))
            wy_cli_print("%s is still broken. Without --fix, doctor prints the commands for it.\n",
                         extension->project);
}

WyExitStatus wy_repair_run(const WyExamination *of, json_t *json, GError **error)
{
    g_auto(Repair) repair = {of, wy_install_plan_new(), wy_strings_new()};
    if (!of->probe->interpreter)
        return wy_cli_fail(error, WY_ERROR_INPUT,
                           "that folder has no Python to install with; give --env an interpreter");
    g_autoptr(WyEnvironmentCheck) again = NULL;
    if (!make_plan(&repair, error) || !carry_out(&repair, error) ||
        (repair.installed && !(again = check_again(of, error))))
        return WY_EXIT_ERROR;

    const WyEnvironmentCheck *result = again ? again : of->now;
    if (!of->cli->json)
        print_outcome(&repair, result);
    json_object_set_new(json, "repair",
                        json_pack("{so so sb sb so so}", "changes",
                                  wy_records_to_json(&wy_change_type, repair.plan->changes),
                                  "unfixed", wy_json_strings(repair.unfixed), "needs_consent",
                                  repair.needs_consent, "installed", repair.installed, "problem",
                                  wy_json_string(repair.problem), "result",
                                  wy_record_to_json(&wy_environment_check_type, result)));
    bool is_pending = repair.problem || (repair.plan->changes->len > 0 && !repair.installed);
    return !is_pending && wy_environment_check_is_clean(result) ? WY_EXIT_YES : WY_EXIT_NO;
}
