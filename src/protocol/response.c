#include "wheelyard/protocol/response.h"

static const unsigned statuses[] = {
    [WY_ERROR_INPUT] = 400, [WY_ERROR_NOT_FOUND] = 404, [WY_ERROR_DENIED] = 401,
    [WY_ERROR_BUSY] = 409,  [WY_ERROR_FAILED] = 500,
};

void wy_response_clear(WyResponse *response)
{
    if (response->body)
        g_string_free(response->body, true);
    g_free(response->file);
    g_free(response->etag);
    g_free(response->location);
    *response = (WyResponse){0};
}

void wy_response_set_json(WyResponse *response, json_t *json)
{
    g_autoptr(json_t) owned = json;
    g_autofree char *text = wy_json_text(owned);
    response->content_type = "application/json";
    response->body = g_string_append_c(g_string_new(text), '\n');
}

void wy_response_set_error(WyResponse *response, const GError *error)
{
    wy_response_clear(response);
    response->status = statuses[error->domain == WY_ERROR ? error->code : WY_ERROR_FAILED];
    wy_response_set_json(response, json_pack("{so}", "error", wy_json_string(error->message)));
}

void wy_response_to_error(unsigned status, const GString *body, GError **error)
{
    g_autoptr(json_t) json = wy_json_parse(body->str, body->len, NULL);
    const char *message = wy_json_get_string(json, "error");
    WyErrorCode code = status == 413 ? WY_ERROR_INPUT : WY_ERROR_FAILED;
    for (size_t i = 0; i < G_N_ELEMENTS(statuses); i++)
        if (statuses[i] == status)
            code = (WyErrorCode)i;
    if (message)
        wy_error_set(error, code, "%s", message);
    else
        wy_error_set(error, WY_ERROR_FAILED,
                     "the server answers with status %u; is it a coordinator?", status);
}
