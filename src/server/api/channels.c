/* The routes under /whl/, which installers use. */
#include "call.h"

#include "wheelyard/server/catalog/simple.h"
#include "wheelyard/server/publish/evidence.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

typedef GString *(*Renderer)(const char *title, const GPtrArray *items, WySimpleFormat format);

static bool reply_with_page(WyCall *call, Renderer render, const char *title,
                            const GPtrArray *items)
{
    WyResponse *response = call->response;
    const char *asked = wy_call_query(call, "format");
    g_autofree char *accept = asked ? wy_replace(asked, " ", "+") : g_strdup(call->request->accept);
    WySimpleFormat format = wy_simple_negotiate(accept);
    response->negotiated = true;
    if (format == WY_SIMPLE_UNACCEPTABLE) {
        response->status = 406;
        return wy_call_reply(
            call, json_pack("{ss}", "error",
                            "this page comes as text/html, or in the simple API's forms"));
    }
    response->content_type = wy_simple_content_type(format);
    response->body = render(title, items, format);
    g_autofree char *hash = wy_hash_bytes(response->body->str, response->body->len);
    response->etag = g_strdup_printf("%.32s-%d", hash, format);
    return true;
}

/* Relative, so that it holds behind a proxy that adds a prefix. */
static bool redirect(WyCall *call, const char *up, const char *folder)
{
    call->response->status = 301;
    call->response->location = g_strconcat(up, folder, "/", NULL);
    return wy_call_reply(call, json_pack("{ss}", "location", call->response->location));
}

static bool route_add_slash(WyCall *call, GError **error)
{
    const char *last = strrchr(wy_call_capture(call, 0), '/') + 1;
    return redirect(call, "", last);
}

static bool route_channels(WyCall *call, GError **error)
{
    const char *cuda_tag = wy_call_capture(call, 1);
    g_autoptr(GPtrArray) channels = wy_store_channels(call->store);
    g_autoptr(GPtrArray) names = wy_strings_new();
    WY_EACH (const char, channel, channels)
        if (!*cuda_tag)
            wy_strings_add(names, channel);
        else if (g_str_has_prefix(channel, cuda_tag) && channel[strlen(cuda_tag)] == '/')
            wy_strings_add(names, channel + strlen(cuda_tag) + 1);
    return reply_with_page(call, wy_simple_folders, "Channels", names);
}

static bool route_channel(WyCall *call, GError **error)
{
    const char *channel = wy_call_capture(call, 1);
    g_autoptr(GPtrArray) projects = wy_store_channel_projects(call->store, channel);
    return reply_with_page(call, wy_simple_folders, channel, projects);
}

static bool route_project(WyCall *call, GError **error)
{
    const char *channel = wy_call_capture(call, 1);
    g_autofree char *project = wy_project_normalise(wy_call_capture(call, 2));
    if (!g_str_equal(project, wy_call_capture(call, 2)))
        return redirect(call, "../", project);
    g_autoptr(GPtrArray) wheels = wy_store_channel_wheels(call->store, channel, project);
    if (wheels->len == 0)
        return wy_fail(error, WY_ERROR_NOT_FOUND, "the channel %s has no %s", channel, project);
    return reply_with_page(call, wy_simple_project, project, wheels);
}

/* A wheel, or what lies beside it. */
static bool route_file(WyCall *call, GError **error)
{
    g_autoptr(WyWheel) wheel =
        wy_store_wheel_in_channel(call->store, wy_call_capture(call, 1), wy_call_capture(call, 3));
    if (!wheel || !wheel->published_at || !g_str_equal(wheel->project, wy_call_capture(call, 2)))
        return wy_fail(error, WY_ERROR_NOT_FOUND, "the channel has no such file");
    const char *suffix = wy_call_capture(call, 4);
    if (!g_str_equal(suffix, WY_EVIDENCE_SUFFIX))
        return wy_call_send_wheel(call, wheel, *suffix);

    g_autofree char *text = wy_evidence_document(call->store, wheel->id);
    if (!text)
        return wy_fail(error, WY_ERROR_FAILED, "the wheel's evidence cannot be read");
    return wy_call_reply_with_text(call, "application/json", g_string_new(text));
}

#define CHANNEL "^/whl/([\\w.]+/torch[\\w.]+)"

const WyRouteRow wy_channel_routes[] = {
    {"GET", CHANNEL WY_PROJECT "/$", route_project},
    {"GET", CHANNEL WY_PROJECT "/([^/]+\\.whl)(\\.metadata|\\.evidence\\.json)?$", route_file},
    {"GET", CHANNEL "/$", route_channel},
    {"GET", "^/whl/(?:([\\w.]+)/)?$", route_channels},
    {"GET", "^/whl(?:/[\\w.-]+){0,3}$", route_add_slash},
    {0},
};
