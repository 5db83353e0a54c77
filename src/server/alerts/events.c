/* Finds what has happened, and says it in words and as JSON. */
#include "private.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/server/db/releases.h"
#include "wheelyard/server/db/targets.h"
#include "wheelyard/server/db/workers.h"
#include "wheelyard/server/projects/status.h"

#include <inttypes.h>

#define DEFAULT_WORKER_LOST_AFTER_S 120
#define DEFAULT_TARGET_BEHIND_AFTER_S 300
#define EVENTS_PER_CALL 20 /* so that hundreds at once do not stall the event loop */
#define CAUSES_TOLD 5
#define LAG_WAS_TOLD (-1)

typedef struct {
    WyStore *store;
    const WyAlertSettings *settings;
    int64_t now;
} Collector;

typedef struct {
    WyAlertEvent kind;
    const char *project; /* of a release */
    bool went_well;
} Event;

static bool wants(const WyWebhook *webhook, const Event *event)
{
    return (!webhook->events->len ||
            wy_strings_has(webhook->events, wy_alert_event_names[event->kind])) &&
           (!webhook->projects->len || !event->project ||
            wy_strings_match(webhook->projects, event->project)) &&
           !(webhook->failures_only && event->went_well);
}

/* Takes the text and the details. */
static void announce(const Collector *c, const Event *event, char *text, json_t *details)
{
    g_autoptr(WyAlert) alert = wy_alert_new();
    *alert = (WyAlert){.uuid = g_uuid_string_random(),
                       .event = event->kind,
                       .created_at = c->now,
                       .text = text,
                       .details = wy_json_text(details)};
    json_decref(details);
    WY_EACH (const WyWebhook, webhook, c->settings->webhooks)
        if (wants(webhook, event))
            wy_alert_queue_add(c->store, webhook->name, alert);
}

/* Releases. */

/* An object with a number for each state in which a cell can end. */
static json_t *count_cells(WyStore *store, int64_t release, GString *text)
{
    g_autofree char *row = wy_db_string(store, "cells_by_state", WY_ID(release));
    g_autoptr(json_t) found = row ? json_loads(row, 0, NULL) : NULL;
    json_t *counts = json_object();
    const char *comma = "";
    for (WyCellState state = 0; wy_cell_state_names[state]; state++) {
        const char *name = wy_cell_state_names[state];
        int64_t count = wy_json_get_int(found, name);
        if (wy_cell_is_finished(state))
            json_object_set_new(counts, name, json_integer(count));
        if (count) {
            g_string_append_printf(text, "%s%" PRId64 " %s", comma, count, name);
            comma = ", ";
        }
    }
    return counts;
}

static json_t *list_causes(WyStore *store, const WyRelease *release, GString *text)
{
    g_autoptr(GPtrArray) groups = wy_release_failures(store, release->project, release->id);
    json_t *causes = json_array();
    for (guint i = 0; i < MIN(groups->len, CAUSES_TOLD); i++) {
        const WyFailureGroup *group = groups->pdata[i];
        const char *stage = wy_stage_names[group->stage];
        g_string_append_printf(text, "\n%u cell%s failed at %s: %s", group->cells->len,
                               wy_plural(group->cells->len), stage, group->cause);
        json_array_append_new(causes,
                              json_pack("{so ss ss si}", "cause", wy_json_string(group->cause),
                                        "stage", stage, "fault", wy_fault_names[group->fault],
                                        "cells", (int)group->cells->len));
    }
    return causes;
}

static void announce_release(const Collector *c, const WyRelease *release)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Release %" PRId64 " of %s has ended: ", release->id, release->project);
    json_t *cells = count_cells(c->store, release->id, text);
    g_string_append_c(text, '.');
    json_t *causes = list_causes(c->store, release, text);
    bool ok = !wy_json_get_int(cells, "failed") && !wy_json_get_int(cells, "cancelled");
    announce(c, &(Event){WY_ALERT_RELEASE_ENDED, release->project, ok}, g_string_free(text, false),
             json_pack("{sI ss so sb so so}", "release", release->id, "project", release->project,
                       "revision", wy_json_string(release->revision), "ok", ok, "cells", cells,
                       "failures", causes));
}

static void collect_releases(const Collector *c)
{
    g_autoptr(GArray) ids =
        wy_db_ints(c->store, "ended_releases", json_pack("{si}", "limit", EVENTS_PER_CALL));
    for (guint i = 0; i < ids->len; i++) {
        int64_t id = g_array_index(ids, int64_t, i);
        g_autoptr(WyRelease) release = wy_store_release(c->store, id);
        if (release)
            announce_release(c, release);
        wy_db_run(c->store, "mark_release_reported", WY_ID(id));
    }
}

/* Targets. */

static void announce_target(const Collector *c, const WyTargetReport *target)
{
    const char *problem = target->problem ? target->problem : wy_list_at(target->refused, 0);
    announce(
        c, &(Event){WY_ALERT_TARGET_BEHIND},
        g_strconcat("The target ", target->name, " is behind", problem ? ": " : ".", problem, NULL),
        json_pack("{ss ss sI so}", "target", target->name, "state",
                  wy_sync_state_names[target->state], "pending", target->pending, "problem",
                  wy_json_string(problem)));
}

/* A target is told of once until it has caught up. One that is merely at work is not behind. */
static void watch_target(const Collector *c, const WyTargetReport *target, int64_t grace_ms)
{
    int64_t before = wy_db_int(c->store, "target_lag", WY_NAME(target->name)), since = before;
    if (target->state == WY_SYNC_CURRENT) {
        since = 0;
    } else if (target->state != WY_SYNC_PENDING && since != LAG_WAS_TOLD) {
        since = since ? since : c->now;
        if (target->state == WY_SYNC_FAILED || since + grace_ms <= c->now) {
            announce_target(c, target);
            since = LAG_WAS_TOLD;
        }
    }
    if (since != before)
        wy_db_run(c->store, "set_target_lag",
                  json_pack("{ss sI}", "name", target->name, "since", since));
}

/* Workers. */

static void collect_workers(const Collector *c, int64_t away_since)
{
    g_autoptr(GPtrArray) workers =
        wy_db_records(c->store, "lost_workers",
                      json_pack("{sI si}", "since", away_since, "limit", EVENTS_PER_CALL),
                      &wy_worker_report_type);
    WY_EACH (const WyWorkerReport, worker, workers) {
        g_autofree char *time = wy_text_duration((c->now - worker->seen_at) / 1000);
        announce(c, &(Event){WY_ALERT_WORKER_LOST},
                 g_strdup_printf("The worker %s is lost: it has been away for %s, and did not say "
                                 "that it was leaving.",
                                 worker->name, time),
                 json_pack("{ss sI}", "worker", worker->name, "seen_at", worker->seen_at));
        wy_store_stop_expecting_worker(c->store, worker->name);
    }
}

static int64_t ms_or(int64_t seconds, int64_t usual)
{
    return 1000 * (seconds ? seconds : usual);
}

void wy_alert_events_collect(WyStore *store, const WyAlertSettings *settings, int64_t started_at)
{
    const Collector c = {store, settings, wy_store_now()};
    collect_releases(&c);

    g_autoptr(GPtrArray) targets = wy_store_target_reports(store);
    WY_EACH (const WyTargetReport, target, targets)
        watch_target(&c, target,
                     ms_or(settings->target_behind_after, DEFAULT_TARGET_BEHIND_AFTER_S));

    /* No worker could have come back while the coordinator was down. */
    int64_t away_since = c.now - ms_or(settings->worker_lost_after, DEFAULT_WORKER_LOST_AFTER_S);
    if (started_at <= away_since)
        collect_workers(&c, away_since);
}
