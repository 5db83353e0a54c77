/* `doctor` with no error to explain: what is broken, what an upgrade would break, and --fix. */
#pragma once

#include "../which.h"

#include "wheelyard/compat/doctor/torch_change.h"

#define WY_CATALOG_FIX "The catalog has a wheel for this stack."

typedef struct {
    gboolean fix, yes, dry_run;
    char *upgrade, *torch_index;
    WyFindFlags find;
} WyRepairFlags;

void wy_repair_flags_clear(WyRepairFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WyRepairFlags, wy_repair_flags_clear)

/* clang-format off */
#define WY_REPAIR_OPTIONS(flags)                                                                   \
    {"upgrade-torch", 0, 0, G_OPTION_ARG_STRING, &(flags)->upgrade,                                \
     "Say what this version of torch would break in the environment", "VERSION"},                  \
    {"fix", 0, 0, G_OPTION_ARG_NONE, &(flags)->fix,                                                \
     "Repair the environment, or carry out the upgrade, after asking"},                            \
    {"yes", 'y', 0, G_OPTION_ARG_NONE, &(flags)->yes,                                              \
     "With --fix: agree to the plan; a third party's wheel still needs --trust"},                  \
    {"dry-run", 0, 0, G_OPTION_ARG_NONE, &(flags)->dry_run,                                        \
     "With --fix: show the plan, and change nothing"},                                             \
    {"trust", 0, 0, G_OPTION_ARG_STRING_ARRAY, &(flags)->find.trusted,                             \
     "With --fix: agree to the wheels of this third party; may be repeated", "PUBLISHER"},         \
    {"source", 0, 0, G_OPTION_ARG_STRING_ARRAY, &(flags)->find.sources,                            \
     "With --fix: look first in this index, page of links, GitHub repository or folder", "URL"},   \
    {"torch-index", 0, 0, G_OPTION_ARG_STRING, &(flags)->torch_index,                              \
     "With --fix: the index for torch builds that PyPI lacks; {variant} stands for cu128", "URL"}
/* clang-format on */

/* Refuses flags that do not go together, or with an error's text. */
bool wy_repair_flags_check(const WyRepairFlags *flags, const WyCli *cli, GError **error);

/* The whole command, once the environment is probed. */
WyExitStatus wy_cli_examine(WyCli *cli, const WyProbe *probe, const WyStack *stack,
                            const WyRepairFlags *flags, GError **error);

/*
 * An environment as it is and, if torch is to change, as it would be. Otherwise each pair is one.
 */
typedef struct {
    WyCli *cli;
    const WyRepairFlags *flags;
    const WyProbe *probe;
    const WyStack *stack, *target;
    const WyEnvironmentCheck *now, *after;
    const GPtrArray *pins; /* each WyPin that a new torch would not meet */
} WyExamination;

/* Whether --fix has anything to try. */
bool wy_repair_is_possible(const WyExamination *examination);
/* Carries out --fix, and adds its outcome to `json`. */
WyExitStatus wy_repair_run(const WyExamination *examination, json_t *json, GError **error);

/* The table of extensions, and what is wrong with each. `torch` is its version, or NULL. */
void wy_cli_print_check(const WyEnvironmentCheck *check, const char *torch);
/* The same with a column for each torch. */
void wy_cli_print_upgrade(const WyEnvironmentCheck *now, const WyEnvironmentCheck *after,
                          const WyStack *target, const GPtrArray *pins);
