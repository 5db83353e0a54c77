#include "call.h"

#include <string.h>

const char *wy_call_capture(const WyCall *call, guint group)
{
    return call->captures->pdata[group];
}

int64_t wy_call_number(const WyCall *call, guint group)
{
    return g_ascii_strtoll(wy_call_capture(call, group), NULL, 10);
}

WyRelease *wy_call_release(const WyCall *call, GError **error)
{
    const char *name = wy_call_capture(call, 1);
    bool latest = g_str_equal(name, "latest");
    WyRelease *release = latest || wy_call_number(call, 1)
                             ? wy_store_release(call->store, wy_call_number(call, 1))
                             : NULL;
    if (!release)
        wy_error_set(error, WY_ERROR_NOT_FOUND, "there is no release %s", latest ? "yet" : name);
    return release;
}

const char *wy_call_query(const WyCall *call, const char *name)
{
    for (guint i = 0; i < call->query->len; i += 2)
        if (g_str_equal(call->query->pdata[i], name))
            return call->query->pdata[i + 1];
    return NULL;
}

bool wy_call_reply_with_text(WyCall *call, const char *content_type, GString *text)
{
    call->response->content_type = content_type;
    call->response->body = text;
    return true;
}

bool wy_call_reply(WyCall *call, json_t *json)
{
    wy_response_set_json(call->response, json);
    return true;
}

bool wy_call_reply_with_list(WyCall *call, json_t *json, const char *key, const WyRecordType *type,
                             const GPtrArray *records)
{
    const char *comma = json_object_size(json) ? "," : "";
    wy_response_set_json(call->response, json);
    GString *text = call->response->body;
    g_string_truncate(text, text->len - strlen("}\n"));
    g_string_append_printf(text, "%s\"%s\":[", comma, key);
    WY_EACH (const void, record, records) {
        g_autofree char *item = wy_record_to_text(type, record);
        g_string_append(text, record_index ? "," : "");
        g_string_append(text, item);
    }
    g_string_append(text, "]}\n");
    return true;
}

bool wy_call_send_wheel(WyCall *call, const WyWheel *wheel, bool metadata)
{
    WyResponse *response = call->response;
    response->content_type = metadata ? "text/plain; charset=utf-8" : "application/octet-stream";
    response->etag = g_strdup(metadata ? wheel->metadata : wheel->sha256);
    response->file = wy_store_blob_path(call->store, response->etag);
    return true;
}
