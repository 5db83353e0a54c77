#include "preflight.h"

#include "wheelyard/protocol/attempt_report.h"
#include "wheelyard/util/os/tree.h"

#include <inttypes.h>
#include <string.h>

#define LOG_END_BYTES (4 * WY_KIB)

typedef struct {
    const WyMatrix *matrix;
    WySubmitFlags flags;
    json_t *found;
    GError **error;
} Request;

/* One stands for those that differ only in their Python, unless the worker has just one Python. */
static GStrv distinct_cells(const WyMatrix *matrix, const GPtrArray *plan, bool every_python)
{
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    g_autoptr(GHashTable) seen = wy_map_new();
    WY_EACH (const WyPlannedCell, cell, plan) {
        g_autoptr(WyRecipe) recipe = wy_matrix_recipe(matrix, &cell->target);
        g_autofree char *settings = wy_record_to_text(&wy_recipe_type, recipe);
        g_autofree char *label = wy_build_config_label(&cell->target);
        g_autofree char *key = g_strjoin("\n", label, cell->target.os, settings, NULL);
        if (cell->skipped || (!every_python && g_hash_table_contains(seen, key)))
            continue;
        wy_map_set(seen, key, cell->id);
        g_strv_builder_add(ids, cell->id);
    }
    return g_strv_builder_end(ids);
}

static WyStatus *submit(WyCli *cli, WyClient *client, const void *context, GError **error)
{
    const Request *request = context;
    return wy_cli_submit_matrix(client, request->matrix, &request->flags, true, error);
}

/* The cell's last attempt, which is its snapshot if that failed. It is empty if none ran. */
static WyAttemptReport *last_attempt(WyClient *client, const WyStatus *status,
                                     const WyCellReport *cell, GError **error)
{
    g_autoptr(json_t) reply = wy_client_get(client, error, "/releases/%" PRId64 "/attempts?cell=%s",
                                            status->release, cell->id);
    const json_t *attempts = json_object_get(reply, "attempts");
    size_t count = json_array_size(attempts);
    if (count == 0)
        return reply ? wy_attempt_report_new() : NULL;
    return wy_record_from_json(&wy_attempt_report_type, json_array_get(attempts, count - 1), error);
}

/* The state folder does not outlast the command, so `wheelyard logs` cannot show it later. */
static char *end_of_log(WyClient *client, const WyAttemptReport *attempt)
{
    int64_t offset = MAX(attempt->log_size - LOG_END_BYTES, 0);
    g_autofree char *path =
        g_strdup_printf("/attempts/%" PRId64 "/log?offset=%" PRId64, attempt->id, offset);
    g_autoptr(GString) log = wy_client_get_text(client, path, NULL);
    const char *line_end = log && offset ? strchr(log->str, '\n') : NULL;
    return log ? g_strdup(line_end ? line_end + 1 : log->str) : NULL;
}

typedef struct {
    char *id;
    char *outcome; /* "passed", "failed" or "not run" */
    char *reason, *log;
    GPtrArray *adjustments, *notes;
    WyPreflight build;
} Finding;
WY_DECLARE_RECORD(Finding, preflight_finding);
static const WyField preflight_finding_fields[] = {
    WY_FIELD(Finding, id),
    WY_FIELD(Finding, outcome),
    WY_FIELD(Finding, reason),
    WY_FIELD(Finding, log),
    WY_FIELD(Finding, adjustments),
    WY_FIELD(Finding, notes),
    WY_STRUCT(Finding, build, wy_preflight_type),
    {0},
};
WY_DEFINE_RECORD(Finding, preflight_finding);

static Finding *finding_of(WyClient *client, const WyCellReport *cell,
                           const WyAttemptReport *attempt)
{
    const WyResult *result = attempt->result;
    bool failed = cell->state == WY_CELL_FAILED;
    bool passed = !failed && result && result->preflight;
    Finding *finding = preflight_finding_new();
    finding->id = g_strdup(cell->id);
    finding->outcome = g_strdup(passed ? "passed" : failed ? "failed" : "not run");
    finding->reason = passed ? NULL : g_strdup(cell->reason);
    finding->log = failed ? end_of_log(client, attempt) : NULL;
    wy_strings_extend(finding->notes, cell->notes);
    if (result && result->environment)
        wy_strings_extend(finding->adjustments, result->environment->adjustments);
    if (result && result->preflight)
        wy_record_assign(&wy_preflight_type, &finding->build, result->preflight);
    return finding;
}

static void print_finding(const Finding *finding)
{
    wy_cli_print("\npreflight of %s\n", finding->id);
    WY_EACH (const WyFileGroup, group, finding->build.groups) {
        g_autofree char *text = wy_file_group_describe(group);
        wy_cli_print("%s", text);
    }
    WY_EACH (const char, adjustment, finding->adjustments)
        wy_cli_print("  adjusted: %s\n", adjustment);
    WY_EACH (const char, file, finding->build.checked)
        wy_cli_print("  checked the syntax of %s\n", file);
    WY_EACH (const char, note, finding->notes)
        wy_cli_print("  note: %s\n", note);
    g_autoptr(GPtrArray) lines = wy_strings_split(finding->log ? finding->log : "", "\n");
    WY_EACH (const char, line, lines)
        wy_cli_print("  | %s\n", line);
    wy_cli_print("  %s%s%s\n", finding->outcome, finding->reason ? ": " : "",
                 finding->reason ? finding->reason : "");
}

static WyExitStatus conclude(WyCli *cli, WyClient *client, const WyStatus *status,
                             const void *context)
{
    const Request *request = context;
    bool any_passed = false, any_failed = false, any_undone = false;
    WY_EACH (const WyCellReport, cell, status->cells) {
        g_autoptr(WyAttemptReport) attempt = last_attempt(client, status, cell, request->error);
        if (!attempt)
            return WY_EXIT_ERROR;
        g_autoptr(Finding) finding = finding_of(client, cell, attempt);
        if (cli->json)
            json_array_append_new(request->found,
                                  wy_record_to_json(&preflight_finding_type, finding));
        else
            print_finding(finding);
        any_passed |= g_str_equal(finding->outcome, "passed");
        any_failed |= cell->state == WY_CELL_FAILED && cell->fault != WY_FAULT_FARM;
        any_undone |= cell->state == WY_CELL_CANCELLED || cell->fault == WY_FAULT_FARM;
    }
    if (any_failed)
        return WY_EXIT_NO;
    return any_undone ? WY_EXIT_FAILED : any_passed ? WY_EXIT_YES : WY_EXIT_NO;
}

WyExitStatus wy_cli_preflight(WyCli *cli, const WyMatrix *matrix, const GPtrArray *plan,
                              const WyWorkerFlags *worker, json_t *found, GError **error)
{
    if (!cli->local)
        return wy_cli_fail(error, WY_ERROR_INPUT,
                           "only the Linux program builds by itself; set build.preflight to only, "
                           "and submit the matrix to a coordinator");
    g_autoptr(WyScratch) scratch = wy_scratch_new(error);
    if (!scratch)
        return WY_EXIT_ERROR;
    wy_take(&cli->state, wy_path(scratch, "state"));
    g_auto(GStrv) only = distinct_cells(matrix, plan, worker->python || worker->config);
    const Request request = {matrix, {.only = only, .preflight = true}, found, error};
    return cli->local->work_here(cli, &(WyLocalRun){worker, submit, conclude, &request}, error);
}
