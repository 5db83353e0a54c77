/* What every command shares: its options, its arguments and its output. */
#pragma once

#include "wheelyard/compat/stack/probe.h"
#include "wheelyard/compat/verdict/verdict.h"

typedef enum {
    WY_EXIT_YES,
    WY_EXIT_NO, /* the answer is no, or unknown */
    WY_EXIT_BAD_INPUT,
    WY_EXIT_FAILED,
} WyExitStatus;

/* What a command returns after setting its error, from which the exit status then follows. */
#define WY_EXIT_ERROR WY_EXIT_FAILED
#define wy_cli_fail(...) (wy_error_set(__VA_ARGS__), WY_EXIT_ERROR)

typedef struct WyCli WyCli;
typedef WyExitStatus WyCliRun(WyCli *cli, GError **error);

typedef struct {
    const char *name;
    WyCliRun *run;
    const char *arguments;
    const char *summary;
    const char *example;
} WyCliCommand;

typedef struct {
    const char *heading;          /* NULL ends the groups that the help lists */
    const WyCliCommand *commands; /* ends with an empty row, as a list of groups does */
} WyCliGroup;

typedef struct WyCliLocal WyCliLocal;

/* Runs the command that the arguments name. `local` is NULL in the client. See local.h. */
int wy_cli_main(int argc, char **argv, const WyCliGroup *groups, const WyCliLocal *local);

struct WyCli {
    const WyCliLocal *local;
    const WyCliCommand *command;
    GStrv argv;
    GPtrArray *arguments; /* what is left after the options */
    gboolean json;
    char *state; /* always set once the options are parsed */
    char *server;
    WyProfileSet *profile_set;

    /* The STACK options. */
    GHashTable *parts; /* each of wy_stack_parts that was given, to a list of values */
    char *from, *env;
};

enum { WY_CLI_PLAIN = 0, WY_CLI_SERVER = 1 << 0, WY_CLI_STACK = 1 << 1 };

/* Takes --json, --state, the `extras` and the `options` (or NULL), and counts the arguments. */
bool wy_cli_parse(WyCli *cli, int extras, const GOptionEntry *options, guint min_arguments,
                  guint max_arguments, GError **error);
const char *wy_cli_argument(const WyCli *cli, guint index);

/* Both write to standard output. wy_cli_print() keeps control codes from reaching a terminal. */
void wy_cli_print(const char *format, ...) G_GNUC_PRINTF(1, 2);
void wy_cli_print_json(const json_t *json);
/* "2026-03-14 09:26" in local time, from milliseconds since the epoch. */
char *wy_cli_time(int64_t ms);
/* Rows of strings, in aligned columns. */
GPtrArray *wy_cli_table_new(void);
#define wy_cli_table_add(table, ...) g_ptr_array_add(table, wy_strings_of(__VA_ARGS__))
void wy_cli_print_table(const GPtrArray *table);

/* STACK. */
GOptionGroup *wy_cli_stack_options(WyCli *cli);
bool wy_cli_stack_was_given(const WyCli *cli);
/*
 * Probes `python` as wy_probe_run() does, and adds the profile of its torch to the set. NULL means
 * the environment that wy_environment_find_python() gives.
 */
WyProbe *wy_cli_probe(WyCli *cli, const char *python, GError **error);
/* Flags override the paste, which overrides the probe. Given nothing, it probes this machine. */
WyStack *wy_cli_stack(WyCli *cli, GError **error);
/* As wy_cli_stack(), for a command that has made the probe itself, or has made none (NULL). */
WyStack *wy_cli_stack_over(WyCli *cli, const WyProbe *probe, GError **error);
void wy_cli_print_stack(const WyStack *stack);
void wy_cli_print_verdict(const WyVerdict *verdict);
