/* The routes that installers use: those under /whl/, and those that prove where a wheel is from. */
#include "call.h"

#include "wheelyard/server/catalog/simple.h"
#include "wheelyard/server/publish/evidence.h"
#include "wheelyard/server/publish/provenance.h"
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

static bool reply_with_bundle(WyCall *call, const WyWheel *wheel, GError **error)
{
    g_autoptr(WySigner) signer = wy_provenance_signer(call->store, error);
    if (!signer)
        return false;
    g_autofree char *bundle = wy_provenance_sign(call->store, signer, wheel);
    if (!bundle)
        return wy_fail(error, WY_ERROR_FAILED, "the wheel's evidence cannot be read");
    return wy_call_reply_with_text(call, "application/json", g_string_new(bundle));
}

/* A wheel, or what lies beside it. */
static bool route_file(WyCall *call, GError **error)
{
    g_autoptr(WyWheel) wheel =
        wy_store_wheel_in_channel(call->store, wy_call_capture(call, 1), wy_call_capture(call, 3));
    if (!wheel || !wheel->published_at || !g_str_equal(wheel->project, wy_call_capture(call, 2)))
        return wy_fail(error, WY_ERROR_NOT_FOUND, "the channel has no such file");
    const char *suffix = wy_call_capture(call, 4);
    if (g_str_equal(suffix, WY_SIGSTORE_SUFFIX))
        return reply_with_bundle(call, wheel, error);
    if (!g_str_equal(suffix, WY_EVIDENCE_SUFFIX))
        return wy_call_send_wheel(call, wheel, *suffix);

    g_autoptr(json_t) evidence = wy_evidence_json(call->store, wheel->id);
    if (!evidence)
        return wy_fail(error, WY_ERROR_FAILED, "the wheel's evidence cannot be read");
    g_autofree char *text = wy_evidence_text(evidence);
    return wy_call_reply_with_text(call, "application/json", g_string_new(text));
}

static bool route_provenance(WyCall *call, GError **error)
{
    g_autoptr(WyWheel) wheel = wy_store_wheel_by_sha256(call->store, wy_call_capture(call, 1));
    if (!wheel || !(wheel->published_at || wheel->origin))
        return wy_fail(error, WY_ERROR_NOT_FOUND, "the catalog lists no wheel with this SHA-256");
    return reply_with_bundle(call, wheel, error);
}

static GPtrArray *public_keys(const WyCall *call, GError **error)
{
    g_autoptr(WySigner) signer = wy_provenance_signer(call->store, error);
    return signer ? wy_key_history_keys(wy_signer_history(signer)) : NULL;
}

static bool route_key_file(WyCall *call, GError **error)
{
    g_autoptr(GPtrArray) keys = public_keys(call, error);
    g_autofree char *pem = keys ? wy_keys_to_pem(keys) : NULL;
    return pem && wy_call_reply_with_text(call, "text/plain; charset=utf-8", g_string_new(pem));
}

static bool route_key(WyCall *call, GError **error)
{
    g_autoptr(GPtrArray) keys = public_keys(call, error);
    g_autofree char *pem = keys ? wy_keys_to_pem(keys) : NULL;
    return pem && wy_call_reply(call, json_pack("{ss so ss}", "key", keys->pdata[0], "keys",
                                                wy_json_strings(keys), "pem", pem));
}

static bool route_rotate_key(WyCall *call, GError **error)
{
    const json_t *revoke = json_object_get(call->body, "revoke");
    if (revoke && !json_is_boolean(revoke))
        return wy_fail(error, WY_ERROR_INPUT, "\"revoke\" must be true or false");
    return wy_provenance_rotate(call->store, json_is_true(revoke), error) && route_key(call, error);
}

#define CHANNEL "^/whl/([\\w.]+/torch[\\w.]+)"

const WyRouteRow wy_channel_routes[] = {
    {"GET", CHANNEL WY_PROJECT "/$", route_project},
    {"GET", CHANNEL WY_PROJECT "/([^/]+\\.whl)(\\.metadata|\\.(?:evidence|sigstore)\\.json)?$",
     route_file},
    {"GET", CHANNEL "/$", route_channel},
    {"GET", "^/whl/(?:([\\w.]+)/)?$", route_channels},
    {"GET", "^/whl(?:/[\\w.-]+){0,3}$", route_add_slash},
    {"GET", "^/signing-key\\.pub$", route_key_file},
    {"GET", WY_V1 "/provenance/([0-9a-f]{64})$", route_provenance},
    {"GET", WY_V1 "/key$", route_key},
    {"POST", WY_V1 "/key/rotate$", route_rotate_key, WY_CHANGES},
    {0},
};
