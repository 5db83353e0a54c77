/* Finds a request's route, and runs it in a transaction. */
#include "scope.h"

#include <string.h>

#define MAX_QUERY_VALUES 100000

/* Each table of routes, with the queue that its reads wait in. */
static const struct {
    const WyRouteRow *routes;
    WyRequestKind kind;
    enum { FOR_OPERATORS, FOR_USERS } audience;
} tables[] = {
    {wy_channel_routes, WY_REQUEST_INSTALL, FOR_USERS},
    {wy_health_routes, WY_REQUEST_INSTALL, FOR_USERS},
    {wy_catalog_routes, WY_REQUEST_QUERY, FOR_USERS},
    {wy_page_routes, WY_REQUEST_QUERY, FOR_USERS},
    {wy_package_routes, WY_REQUEST_REPORT, FOR_USERS},
    {wy_operator_page_routes, WY_REQUEST_QUERY},
    {wy_operator_report_routes, WY_REQUEST_REPORT},
    {wy_publishing_routes, WY_REQUEST_QUERY},
    {wy_release_routes, WY_REQUEST_REPORT},
    {wy_farm_routes, WY_REQUEST_REPORT},
    {wy_project_routes, WY_REQUEST_REPORT},
    {wy_monitoring_routes, WY_REQUEST_REPORT},
};

static GPtrArray *parse_query(const char *query, GError **error)
{
    g_autoptr(GPtrArray) pairs = wy_strings_new();
    g_autoptr(GError) problem = NULL;
    GUriParamsIter all;
    g_uri_params_iter_init(&all, query, -1, "&", G_URI_PARAMS_WWW_FORM);
    for (char *name, *value; g_uri_params_iter_next(&all, &name, &value, &problem);) {
        g_ptr_array_add(pairs, name);
        g_ptr_array_add(pairs, value);
    }
    if (problem)
        return wy_fail_null(error, WY_ERROR_INPUT, "the query is malformed: %s", problem->message);
    return g_steal_pointer(&pairs);
}

static const WyRouteRow *find_allowed_route(WyCall *call, WyRequestKind *kind, GError **error)
{
    const WyRequest *request = call->request;
    const char *end = request->uri + strcspn(request->uri, "?");
    const char *path = call->path = g_uri_unescape_segment(request->uri, end, "/");
    const char *method = g_str_equal(request->method, "HEAD") ? "GET" : request->method;
    if (!(call->query = parse_query(end + (*end == '?'), error)))
        return NULL;
    for (size_t i = 0; path && i < G_N_ELEMENTS(tables); i++)
        for (const WyRouteRow *route = tables[i].routes; route->method; route++)
            if (g_str_equal(route->method, method) &&
                (call->captures = wy_captures(route->pattern, path))) {
                *kind = route->effect == WY_CHANGES ? WY_REQUEST_CHANGE : tables[i].kind;
                if (route->effect != WY_READS && !request->authorised &&
                    !wy_scope_check_route(call, error))
                    return NULL;
                if (request->users_only && tables[i].audience != FOR_USERS)
                    return wy_fail_null(error, WY_ERROR_DENIED, WY_API_NEEDS_READER);
                return route;
            }
    return wy_fail_null(error, WY_ERROR_NOT_FOUND,
                        "there is no such route; see /api/v1/openapi.yaml");
}

/* At least as many as the JSON has. Once parsed, each takes up to eighty times its text. */
static size_t count_values(const char *json, size_t size)
{
    size_t count = 1;
    bool quoted = false;
    for (size_t at = 0; at < size; at++)
        if (json[at] == '"')
            quoted = !quoted;
        else if (quoted)
            at += json[at] == '\\';
        else
            count += json[at] == ',' || json[at] == '[' || json[at] == '{';
    return count;
}

static bool parse_body(WyCall *call, const WyRouteRow *route, GError **error)
{
    const char *text = call->request->body;
    size_t size = call->request->body_size;
    if (route->effect == WY_READS && count_values(text, size) > MAX_QUERY_VALUES)
        return wy_fail(error, WY_ERROR_INPUT, "the body has more than the limit of %d JSON values",
                       MAX_QUERY_VALUES);
    call->body = size ? wy_json_parse(text, size, error) : json_object();
    return json_is_object(call->body) ||
           (call->body && wy_fail(error, WY_ERROR_INPUT, "the body must be a JSON object"));
}

/* Within its own projects, a token that is limited to them is a maintainer's like any other. */
static bool run_in_scope(WyCall *call, const WyRouteRow *route, GError **error)
{
    const WyRequest *given = call->request;
    if (!given->scoped)
        return route->run(call, error);

    bool needs_maintainer = route->effect != WY_READS;
    WyRequest request = *given;
    request.authorised = wy_scope_check_request(call, needs_maintainer ? error : NULL);
    call->request = &request;
    bool done = (request.authorised || !needs_maintainer) && route->run(call, error);
    call->request = given;
    return done;
}

static bool run(WyCall *call, GError **error)
{
    WyRequestKind kind;
    const WyRouteRow *route = find_allowed_route(call, &kind, error);
    if (!route || (g_str_equal(route->method, "POST") && !parse_body(call, route, error)))
        return false;

    g_autoptr(GError) problem = NULL;
    wy_store_begin(call->store);
    if (!run_in_scope(call, route, &problem)) {
        wy_store_rollback(call->store);
        if (wy_store_check(call->store, error)) /* a failure of the store is the truer cause */
            g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    if (!wy_store_commit(call->store, error))
        return false;
    if (route->effect == WY_CHANGES && call->api->changed)
        call->api->changed(call->api->context, &call->change);
    return true;
}

static void call_clear(WyCall *call)
{
    g_clear_pointer(&call->captures, g_ptr_array_unref);
    g_clear_pointer(&call->query, g_ptr_array_unref);
    json_decref(call->body);
    g_free(call->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WyCall, call_clear)

bool wy_api_classify(const WyRequest *request, WyRequestKind *kind, GError **error)
{
    g_auto(WyCall) call = {.request = request};
    return find_allowed_route(&call, kind, error);
}

void wy_api_handle(const WyApi *api, const WyRequest *request, WyResponse *response)
{
    g_autoptr(GError) error = NULL;
    g_auto(WyCall) call = {
        .api = api, .store = api->store, .request = request, .response = response};
    *response = (WyResponse){.status = 200};
    if (!run(&call, &error)) {
        g_assert(error);
        wy_response_set_error(response, error);
    }
}
