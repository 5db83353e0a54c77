/* One request on its way through a route. */
#pragma once

#include "wheelyard/server/api/api.h"
#include "wheelyard/server/db/catalog.h"
#include "wheelyard/server/db/releases.h"

typedef struct {
    const WyApi *api;
    WyStore *store;
    const WyRequest *request;
    WyResponse *response;
    char *path;          /* decoded */
    GPtrArray *captures; /* the groups of the route's pattern */
    GPtrArray *query;    /* each parameter's name, then its value */
    json_t *body;        /* an object, for a POST */
    WyApiChange change;  /* for the route to fill in */
} WyCall;

/*
 * A route runs inside one transaction. Returning false, with an error unless the store has failed,
 * rolls that back. Unless it is WY_CHANGES, it may run on any thread, with a store that only reads.
 */
typedef bool (*WyRoute)(WyCall *call, GError **error);

const char *wy_call_capture(const WyCall *call, guint group);
int64_t wy_call_number(const WyCall *call, guint group);
/* The release that the first group names, which is a WY_RELEASE. */
WyRelease *wy_call_release(const WyCall *call, GError **error);
/* The first value of a parameter, or NULL. */
const char *wy_call_query(const WyCall *call, const char *name);
/* Each takes its text or JSON, and returns true. */
bool wy_call_reply_with_text(WyCall *call, const char *content_type, GString *text);
bool wy_call_reply(WyCall *call, json_t *json);
/* The same, with a list of records under `key`. A long one takes a tenth of the memory this way. */
bool wy_call_reply_with_list(WyCall *call, json_t *json, const char *key, const WyRecordType *type,
                             const GPtrArray *records);
/* Replies with the wheel's bytes, or with its METADATA, and returns true. */
bool wy_call_send_wheel(WyCall *call, const WyWheel *wheel, bool metadata);

typedef struct {
    const char *method, *pattern;
    WyRoute run;
    enum { WY_READS, WY_READS_SECRETS, WY_CHANGES } effect; /* the last two need a maintainer */
} WyRouteRow;

/* Parts of patterns. */
#define WY_V1 "^/api/v1"
#define WY_RELEASE "/releases/(\\d{1,18}|latest)"
#define WY_PROJECT "/([\\w.-]+)"

/* The tables of routes, each ended by a row with no method. */
extern const WyRouteRow wy_channel_routes[], wy_catalog_routes[], wy_release_routes[],
    wy_publishing_routes[], wy_page_routes[], wy_farm_routes[], wy_monitoring_routes[],
    wy_health_routes[], wy_project_routes[], wy_package_routes[], wy_operator_page_routes[],
    wy_operator_report_routes[];
