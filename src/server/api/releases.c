/* The routes of releases, syncs, attempts and logs. */
#include "call.h"

#include "wheelyard/server/db/compiles.h"
#include "wheelyard/server/db/history.h"
#include "wheelyard/server/pipeline/publication.h"
#include "wheelyard/server/recipes/sync.h"

#include <inttypes.h>

#define RELEASES_LISTED 100

static json_t *release_json(const WyRelease *release)
{
    return json_pack("{sI ss ss? ss? sI}", "release", release->id, "project", release->project,
                     "snapshot", release->snapshot, "revision", release->revision, "created_at",
                     release->created_at);
}

static bool reply_with_cells(WyCall *call, const WyRelease *release, guint changed)
{
    if (!release)
        return true; /* the store has failed, which the commit reports */
    g_autoptr(GPtrArray) cells = wy_pipeline_cell_reports(call->store, release->id, NULL);
    bool finished = true;
    WY_EACH (const WyCellReport, cell, cells)
        finished &= wy_cell_is_finished(cell->state);
    json_t *json = release_json(release);
    json_object_set_new(json, "finished", json_boolean(finished));
    json_object_set_new(json, "held",
                        json_boolean(wy_publication_is_held(call->store, release->id)));
    int64_t finish_at = finished ? 0 : wy_store_estimate(call->store, release->id);
    json_object_set_new(json, "finish_at", finish_at ? json_integer(finish_at) : json_null());
    g_autoptr(WyCompiles) compiles = wy_store_compiles(call->store, release->id, NULL);
    json_object_set_new(json, "compiles", wy_record_to_json(&wy_compiles_type, compiles));
    if (call->body)
        json_object_set_new(json, "changed", json_integer(changed));
    return wy_call_reply_with_list(call, json, "cells", &wy_cell_report_type, cells);
}

static bool route_releases(WyCall *call, GError **error)
{
    g_autoptr(GPtrArray) releases = wy_call_query(call, "unsettled")
                                        ? wy_store_unsettled_releases(call->store, RELEASES_LISTED)
                                        : wy_store_releases(call->store, RELEASES_LISTED);
    json_t *list = json_array();
    WY_EACH (const WyRelease, release, releases)
        json_array_append_new(list, release_json(release));
    return wy_call_reply(call, json_pack("{so}", "releases", list));
}

static bool route_release(WyCall *call, GError **error)
{
    g_autoptr(WyRelease) release = wy_call_release(call, error);
    return release && reply_with_cells(call, release, 0);
}

static bool route_attempts(WyCall *call, GError **error)
{
    g_autoptr(WyRelease) release = wy_call_release(call, error);
    if (!release)
        return false;
    g_autoptr(GPtrArray) attempts =
        wy_store_attempts(call->store, release->id, wy_call_query(call, "cell"));
    if (!call->request->authorised)
        wy_store_make_attempts_public(call->store, attempts);
    return wy_call_reply_with_list(call, json_object(), "attempts", &wy_attempt_report_type,
                                   attempts);
}

static bool route_log(WyCall *call, GError **error)
{
    const char *text = wy_call_query(call, "offset");
    gint64 offset = 0;
    if (text && !g_ascii_string_to_signed(text, 10, 0, G_MAXINT, &offset, NULL))
        return wy_fail(error, WY_ERROR_INPUT, "the offset must be a whole number");
    int64_t attempt = wy_call_number(call, 1);
    GString *log = call->request->authorised
                       ? wy_store_read_log(call->store, attempt, offset)
                       : wy_store_read_public_log(call->store, attempt, offset, error);
    return log && wy_call_reply_with_text(call, "text/plain; charset=utf-8", log);
}

static bool route_submit(WyCall *call, GError **error)
{
    g_autoptr(WySubmission) submission =
        wy_record_from_json(&wy_submission_type, call->body, error);
    int64_t id = submission ? wy_pipeline_submit(call->store, submission, error) : 0;
    if (!id)
        return false;
    g_autoptr(WyRelease) release = wy_store_release(call->store, id);
    call->response->status = 201;
    return reply_with_cells(call, release, 0);
}

/* The body of a cancel or a retry. */
typedef struct {
    GPtrArray *cells;
    char *from;
} Selection;
WY_DECLARE_RECORD(Selection, cell_selection);
static const WyField cell_selection_fields[] = {
    WY_FIELD(Selection, cells), WY_FIELD(Selection, from), {0}};
WY_DEFINE_RECORD(Selection, cell_selection);

static bool route_cancel_or_retry(WyCall *call, GError **error)
{
    bool cancel = g_str_equal(wy_call_capture(call, 2), "cancel");
    g_autoptr(Selection) selection = wy_record_from_json(&cell_selection_type, call->body, error);
    g_autoptr(WyRelease) release = selection ? wy_call_release(call, error) : NULL;
    if (!release)
        return false;
    int from = selection->from ? wy_enum_find(wy_stage_names, selection->from) : WY_STAGE_PLAN;
    if (selection->from && (from < WY_STAGE_BUILD || from > WY_STAGE_SMOKE))
        return wy_fail(error, WY_ERROR_INPUT,
                       "a retry cannot start from \"%s\"; give build, stamp, audit or smoke",
                       selection->from);
    if (!cancel && release->expired)
        return wy_fail(error, WY_ERROR_INPUT,
                       "release %" PRId64 " has been collected by gc; submit its matrix again",
                       release->id);
    guint changed = cancel ? wy_pipeline_cancel(call->store, release->id, selection->cells,
                                                "cancelled on request")
                           : wy_pipeline_retry(call->store, release->id, selection->cells, from);
    return reply_with_cells(call, release, changed);
}

/* The plan only reads, so a sync with nothing to do delays no change. */
static bool route_sync(WyCall *call, GError **error)
{
    bool is_plan = *wy_call_capture(call, 1);
    g_autoptr(WyRecipesRequest) request =
        wy_record_from_json(&wy_recipes_request_type, call->body, error);
    g_autoptr(WySyncReport) report = !request  ? NULL
                                     : is_plan ? wy_sync_plan(call->store, request, error)
                                               : wy_sync_apply(call->store, request, error);
    return report && wy_call_reply(call, wy_record_to_json(&wy_sync_report_type, report));
}

const WyRouteRow wy_release_routes[] = {
    {"GET", WY_V1 "/releases$", route_releases},
    {"POST", WY_V1 "/releases$", route_submit, WY_CHANGES},
    {"GET", WY_V1 WY_RELEASE "$", route_release},
    {"GET", WY_V1 WY_RELEASE "/attempts$", route_attempts},
    {"POST", WY_V1 WY_RELEASE "/(cancel|retry)$", route_cancel_or_retry, WY_CHANGES},
    {"POST", WY_V1 "/sync(/plan)$", route_sync, WY_READS_SECRETS},
    {"POST", WY_V1 "/sync()$", route_sync, WY_CHANGES},
    {"GET", WY_V1 "/attempts/(\\d{1,18})/log$", route_log},
    {0},
};
