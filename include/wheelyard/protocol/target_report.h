/* A publish target and the state of its sync, as the API reports them. */
#pragma once

#include "wheelyard/util/formats/record.h"

typedef enum {
    WY_SYNC_CURRENT,
    WY_SYNC_PENDING,    /* a sync runs, or will as soon as a coordinator does */
    WY_SYNC_WAITING,    /* for its next attempt, after a failure or a rate limit */
    WY_SYNC_INCOMPLETE, /* it has all that it would take */
    WY_SYNC_FAILED,     /* out of attempts, until the catalog changes or somebody asks */
    WY_SYNC_PAUSED,     /* the state folder is a copy, and nobody has asked for a sync yet */
} WySyncState;
extern const char *const wy_sync_state_names[];

/* A target as people see it. */
typedef struct {
    char *name, *kind, *place;
    char *url; /* where people reach it, if that is known */
    WySyncState state;
    bool busy;               /* it is pending, or soon tried again: worth waiting for */
    int64_t wheels, pending; /* those meant for it, and not there, as its last sync found */
    char *problem;
    int64_t failures;
    int64_t next_attempt_at, synced_at; /* or 0 */
    GPtrArray *refused;                 /* "FILE: REASON", for up to WY_MAX_REFUSALS_SHOWN */
} WyTargetReport;
WY_DECLARE_RECORD(WyTargetReport, wy_target_report);

#define WY_MAX_REFUSALS_SHOWN 20
