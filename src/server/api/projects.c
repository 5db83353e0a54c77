/* The routes of projects, and of the farm's status. */
#include "call.h"

#include "wheelyard/server/projects/settings.h"
#include "wheelyard/server/projects/status.h"
#include "wheelyard/util/formats/version.h"

static bool route_farm_status(WyCall *call, GError **error)
{
    g_autoptr(WyFarmReport) farm = wy_farm_status(call->store);
    return wy_call_reply(call, wy_record_to_json(&wy_farm_report_type, farm));
}

static bool fail_as_unknown(const WyCall *call, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = wy_project_names(call->store);
    g_autofree char *hint = names->len ? wy_text_suggest(name, names) : NULL;
    return wy_fail(error, WY_ERROR_NOT_FOUND, "there is no project \"%s\"; %s", name,
                   hint ? hint : "submit a matrix to make one");
}

static bool route_project(WyCall *call, GError **error)
{
    g_autofree char *name = wy_project_normalise(wy_call_capture(call, 1));
    g_autoptr(WyProjectReport) project = wy_project_status(call->store, name);
    return project ? wy_call_reply(call, wy_record_to_json(&wy_project_report_type, project))
                   : fail_as_unknown(call, name, error);
}

/* A setting that the body leaves out stays as it is. */
static bool route_change_project(WyCall *call, GError **error)
{
    g_autofree char *name = wy_project_normalise(wy_call_capture(call, 1));
    g_autoptr(WyProjectSettings) old = wy_project_load_settings(call->store, name);
    if (!old)
        return fail_as_unknown(call, name, error);
    g_autoptr(json_t) json = wy_record_to_json(&wy_project_settings_type, old);
    json_object_update_existing(json, call->body);
    g_autoptr(WyProjectSettings) settings =
        wy_record_from_json(&wy_project_settings_type, json, error);
    return settings && wy_project_save_settings(call->store, name, settings, error) &&
           route_project(call, error);
}

static bool route_dismiss(WyCall *call, GError **error)
{
    g_autofree char *name = wy_project_normalise(wy_call_capture(call, 1));
    wy_project_dismiss_failures(call->store, name);
    return route_project(call, error);
}

const WyRouteRow wy_project_routes[] = {
    {"GET", WY_V1 "/status$", route_farm_status},
    {"GET", WY_V1 "/projects" WY_PROJECT "$", route_project},
    {"POST", WY_V1 "/projects" WY_PROJECT "$", route_change_project, WY_CHANGES},
    {"POST", WY_V1 "/projects" WY_PROJECT "/dismiss$", route_dismiss, WY_CHANGES},
    {0},
};
