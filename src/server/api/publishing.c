/* The routes of publish targets and of held releases. */
#include "call.h"

#include "wheelyard/server/catalog/simple.h"
#include "wheelyard/server/db/targets.h"
#include "wheelyard/server/pipeline/publication.h"

#include <inttypes.h>

static bool route_targets(WyCall *call, GError **error)
{
    g_autoptr(GPtrArray) reports = wy_store_target_reports(call->store);
    return wy_call_reply(
        call, json_pack("{so}", "targets", wy_records_to_json(&wy_target_report_type, reports)));
}

static bool route_publish(WyCall *call, GError **error)
{
    const json_t *chosen = json_object_get(call->body, "targets");
    bool verify = json_is_true(json_object_get(call->body, "verify"));
    g_autoptr(GPtrArray) reports = wy_store_target_reports(call->store);
    g_autoptr(GPtrArray) names = wy_strings_new();
    WY_EACH (const WyTargetReport, report, reports)
        wy_strings_add(names, report->name);
    if (chosen && !json_is_array(chosen))
        return wy_fail(error, WY_ERROR_INPUT, "\"targets\" must be a list of names");

    size_t count = json_array_size(chosen);
    for (size_t i = 0; i < (count ? count : names->len); i++) {
        const char *name = count ? json_string_value(json_array_get(chosen, i)) : names->pdata[i];
        if (!name || !wy_strings_has(names, name)) {
            g_autofree char *hint = wy_text_suggest(name ? name : "", names);
            return wy_fail(error, WY_ERROR_NOT_FOUND, "there is no target \"%s\"; %s",
                           name ? name : "", names->len ? hint : "none is configured");
        }
        wy_store_queue_target(call->store, name, verify);
    }
    return route_targets(call, error);
}

static bool route_promote(WyCall *call, GError **error)
{
    g_autoptr(WyRelease) release = wy_call_release(call, error);
    if (!release)
        return false;
    bool was_held = wy_publication_is_held(call->store, release->id);
    guint before = wy_store_unfinished_cells(call->store, release->id);
    int promoted = (int)wy_publication_promote(call->store, release->id);
    guint restamping = wy_store_unfinished_cells(call->store, release->id) - before;
    json_t *json =
        json_pack("{sI sb si}", "release", release->id, "was_held", was_held, "promoted", promoted);
    if (restamping)
        json_object_set_new(json, "restamping", json_integer(restamping));
    return wy_call_reply(call, json);
}

/* A page for --find-links, from which a maintainer tries the wheels before promoting them. */
static bool route_held(WyCall *call, GError **error)
{
    g_autoptr(WyRelease) release = wy_call_release(call, error);
    if (!release)
        return false;
    const char *filename = wy_call_capture(call, 2);
    g_autoptr(GPtrArray) wheels = wy_publication_held_wheels(call->store, release->id);
    if (!*filename) {
        g_autofree char *title = g_strdup_printf("Held in release %" PRId64, release->id);
        return wy_call_reply_with_text(call, wy_simple_content_type(WY_SIMPLE_HTML),
                                       wy_simple_project(title, wheels, WY_SIMPLE_HTML));
    }
    WY_EACH (const WyWheel, wheel, wheels)
        if (g_str_equal(wheel->filename, filename))
            return wy_call_send_wheel(call, wheel, *wy_call_capture(call, 3));
    return wy_fail(error, WY_ERROR_NOT_FOUND, "the release holds no such wheel");
}

const WyRouteRow wy_publishing_routes[] = {
    {"GET", WY_V1 "/targets$", route_targets},
    {"POST", WY_V1 "/publish$", route_publish, WY_CHANGES},
    {"POST", WY_V1 WY_RELEASE "/promote$", route_promote, WY_CHANGES},
    {"GET", "^/held/(\\d{1,18}|latest)/(?:([^/]+\\.whl)(\\.metadata)?)?$", route_held},
    {0},
};
