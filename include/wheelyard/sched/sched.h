/*
 * Who runs what. The scheduler has no socket, clock or disk: it is told events and the time, and
 * answers with decisions, which the coordinator commits and only then sends.
 *
 * It keeps I4: an attempt's result counts once, and counts even after its lease has run out, unless
 * the job has been given to another attempt or cancelled.
 */
#pragma once

#include "wheelyard/wire/offer.h"

/* How long a job waits for a worker that has lost its connection. */
#define WY_LEASE_MS INT64_C(120000)
/* Faults of the farm, lost attempts among them, after which a job fails. */
#define WY_MAX_FAULTS 3

/* One durable step of a cell, or the snapshot of a release. */
typedef struct {
    int64_t id, release, cell;
    WyDemand demand;
    int64_t faults;
    int64_t attempt; /* the last one, if it may still give a result; else 0 */
    char *worker;    /* that attempt's */
    bool leased;     /* that attempt has not been given up for lost */
} WyJob;
WY_DECLARE_RECORD(WyJob, wy_job);

typedef enum {
    WY_EVENT_TICK,
    WY_EVENT_JOB,    /* job: a new one, or one that was unfinished at a restart */
    WY_EVENT_CANCEL, /* job_id */
    WY_EVENT_JOIN,   /* offer, held */
    WY_EVENT_LEAVE,  /* worker */
    WY_EVENT_RESULT, /* worker, attempt, fault */
} WyEventKind;

typedef struct {
    WyEventKind kind;
    const WyJob *job;
    int64_t job_id;
    const WyOffer *offer;
    const GArray *held; /* int64_t: the attempts that the worker still has */
    const char *worker;
    int64_t attempt;
    WyFault fault;
} WyEvent;

typedef enum {
    WY_DECIDE_START,   /* a new attempt, on the worker */
    WY_DECIDE_RESUME,  /* the worker's attempt still counts */
    WY_DECIDE_DROP,    /* the worker is to forget the attempt */
    WY_DECIDE_ACCEPT,  /* the event's result ends the job */
    WY_DECIDE_RETRY,   /* the event's result was a fault of the farm; the job waits again */
    WY_DECIDE_LOSE,    /* the attempt is given up for lost; the job waits again */
    WY_DECIDE_ABANDON, /* the same, but once too often: the job fails */
    WY_DECIDE_EXPLAIN, /* `why` no worker can run the job; NULL once one can */
} WyDecisionKind;

typedef struct {
    WyDecisionKind kind;
    int64_t job, attempt;
    char *worker, *why;
} WyDecision;

typedef struct WySched WySched;

/* New attempts are numbered from `last_attempt` + 1. */
WySched *wy_sched_new(int64_t last_attempt);
void wy_sched_free(WySched *sched);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WySched, wy_sched_free)

GPtrArray *wy_decisions_new(void);
void wy_sched_step(WySched *sched, const WyEvent *event, int64_t now_ms, GPtrArray *decisions);

/* Whether a result of this attempt, from this worker, would count. */
bool wy_sched_expects(const WySched *sched, const char *worker, int64_t attempt);
