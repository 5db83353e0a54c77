/* One request on its way through a route. */
#pragma once

#include "wheelyard/http/api.h"

typedef struct {
    const WyApi *api;
    WyStore *store;
    const WyRequest *request;
    WyResponse *response;
    GPtrArray *captures; /* the groups of the route's pattern */
    GPtrArray *query;    /* each parameter's name, then its value */
    json_t *body;        /* an object, for a route that changes things */
    GArray *cancelled_jobs;
} WyCall;

/* A route runs inside one transaction. Returning false, with an error unless the store has failed,
 * rolls that back. */
typedef bool (*WyRoute)(WyCall *call, GError **error);

const char *wy_call_capture(const WyCall *call, guint group);
int64_t wy_call_number(const WyCall *call, guint group);
/* The first value of a parameter, or NULL. */
const char *wy_call_query(const WyCall *call, const char *name);
/* Takes the JSON, and returns true. */
bool wy_call_reply(WyCall *call, json_t *json);

bool wy_route_releases(WyCall *call, GError **error);
bool wy_route_release(WyCall *call, GError **error);
bool wy_route_attempts(WyCall *call, GError **error);
bool wy_route_log(WyCall *call, GError **error);
bool wy_route_submit(WyCall *call, GError **error);
bool wy_route_cancel(WyCall *call, GError **error);
bool wy_route_retry(WyCall *call, GError **error);

bool wy_route_which(WyCall *call, GError **error);
bool wy_route_doctor(WyCall *call, GError **error);
bool wy_route_wheel(WyCall *call, GError **error);
bool wy_route_import(WyCall *call, GError **error);
bool wy_route_yank(WyCall *call, GError **error);

bool wy_route_channels(WyCall *call, GError **error);
bool wy_route_channel(WyCall *call, GError **error);
bool wy_route_project(WyCall *call, GError **error);
bool wy_route_file(WyCall *call, GError **error);
bool wy_route_add_slash(WyCall *call, GError **error);
