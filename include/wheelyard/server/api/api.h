/*
 * The routes: the channels under /whl/, and the API that schema/openapi.yaml describes. They know
 * no socket, so the command line calls the same code for a state folder with no coordinator.
 */
#pragma once

#include "wheelyard/compat/torch/profile_set.h"
#include "wheelyard/protocol/response.h"
#include "wheelyard/server/db/tokens.h"
#include "wheelyard/server/web/misses.h"
#include "wheelyard/server/web/settings.h"

typedef struct {
    char *name;
    int64_t jobs;  /* on its cluster, pending or running */
    char *trouble; /* why it is failing to start workers, or NULL */
} WyPoolReport;
WY_DECLARE_RECORD(WyPoolReport, wy_pool_report);

/* What only a running coordinator knows. */
typedef struct {
    char *workers;    /* HOST:PORT, as other machines reach it; or NULL */
    char *https;      /* a URL, or NULL */
    GPtrArray *pools; /* WyPoolReport */
    int64_t refused, longest_stall_ms;
} WyLive;
WY_DECLARE_RECORD(WyLive, wy_live);

/* What a request has changed that needs more than a look at the store's jobs. */
typedef struct {
    const char *worker;  /* the name of one that was drained or resumed, or NULL */
    const char *revoked; /* the name of a token, or NULL */
    bool trash;          /* gc has left some, for wy_store_empty_trash() */
} WyApiChange;

typedef struct {
    WyStore *store;
    WyProfileSet *profile_set;
    /* Told of each committed change. May be NULL. */
    void (*changed)(void *context, const WyApiChange *change);
    void *context;
    const WyLive *live;         /* NULL with no coordinator */
    const WySiteSettings *site; /* may be NULL */
    WyMissCounter *misses;      /* NULL with no coordinator */
} WyApi;

typedef struct {
    const char *method;
    const char *uri;      /* the path and the query, still encoded */
    const char *base_url; /* how the client reaches us; NULL from the command line */
    const char *accept;
    bool authorised; /* to make changes */
    const char *body;
    size_t body_size;
    bool users_only; /* it has no token, on a farm that keeps its operators' section private */
    /* Its token, if that maintains only some projects; it is then not `authorised`. Or NULL. */
    WyTokenRecord *scoped;
} WyRequest;

#define WY_API_NEEDS_TOKEN                                                                         \
    "this needs a maintainer's token in WHEELYARD_TOKEN; on the coordinator, `wheelyard token "    \
    "create NAME --role maintainer` makes one"

#define WY_API_NEEDS_READER                                                                        \
    "this farm shows its work only to its operators: give a reader's token as the password, or "   \
    "in WHEELYARD_TOKEN"

/* The one route that needs no token even on a private farm. */
#define WY_HEALTH_PATH "/healthz"

/* A server keeps these apart, so that many of one kind delay no other. */
typedef enum {
    WY_REQUEST_INSTALL, /* what installers ask for, and the health check */
    WY_REQUEST_QUERY,
    WY_REQUEST_REPORT, /* a read that grows with a release or with the farm */
    WY_REQUEST_PASTE,  /* a query with a large body */
    WY_REQUEST_UPLOAD,
    WY_REQUEST_CHANGE, /* the only kind that needs a store that can be written */
} WyRequestKind;

/* Needs no body. It fails as wy_api_handle() would if there is no route, or no right to it. */
bool wy_api_classify(const WyRequest *request, WyRequestKind *kind, GError **error);

void wy_api_handle(const WyApi *api, const WyRequest *request, WyResponse *response);
