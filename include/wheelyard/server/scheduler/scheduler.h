/*
 * Who runs what. The scheduler has no socket, clock or disk: it is told events and the time, and
 * answers with decisions, which the coordinator commits and only then sends.
 *
 * It keeps I4: an attempt's result counts once, and counts even after its lease has run out, unless
 * the job has been given to another attempt or cancelled. A job that no worker can run says why.
 *
 * Idle workers help with a long build. A helper's attempt takes files that no other attempt has
 * claimed, never decides its job, and gives way to any job that wants its slot.
 */
#pragma once

#include "wheelyard/protocol/capabilities.h"

/* A job waits for a worker that has lost its connection a quarter as long as it has run. */
#define WY_LEASE_MS INT64_C(120000)      /* but at least this */
#define WY_MAX_LEASE_MS INT64_C(1800000) /* and at most this */
/* A job fails after this many infrastructure faults. A lost attempt counts as one. */
#define WY_MAX_FAULTS 3
/* Further handovers of one job count as faults, since the job may be what stops its workers. */
#define WY_MAX_HANDOVERS 20
/* A worker is quarantined when this many consecutive jobs on it have an infrastructure fault. */
#define WY_QUARANTINE_FAULTS 3
#define WY_QUARANTINE_MS INT64_C(900000)

/* A build gets helpers once it has been compiling for this long. */
#define WY_HELP_AFTER_MS INT64_C(10000)
#define WY_MAX_HELPERS 32    /* of one build */
#define WY_MAX_CLAIMS 100000 /* likewise */
/* A helper that is recalled has this long to finish the files that it is compiling. */
#define WY_RECALL_MS INT64_C(600000)

/* One durable step of a cell, or the snapshot of a release. */
typedef struct {
    int64_t id, release, cell;
    WyJobRequirements demand; /* what a worker must have to run it */
    int64_t faults, handovers;
    GPtrArray *failed_on; /* the workers on which those faults happened */
    int64_t max_jobs;     /* the most compilers at once, since memory ran out; else 0 */
    int64_t attempt;      /* the last one, if it may still give a result; else 0 */
    char *worker;         /* that attempt's */
    int64_t ran_ms;       /* since that attempt started */
    bool leased;          /* that attempt has not been given up for lost */
    char *project;
    int64_t share; /* its project's weight; 0 counts as 1 */
} WyJob;
WY_DECLARE_RECORD(WyJob, wy_job);

/* Either keeps a worker from new jobs, and lets it finish those that it has. */
typedef struct {
    bool drained, quarantined;
} WyWorkerStatus;

/* An attempt is about to compile a file. */
typedef struct {
    const char *key;       /* names the file */
    const char *toolchain; /* a helper whose own is another gets no file */
    int64_t files;         /* of the build: a helper knows them, and the job's attempt guesses */
} WyClaim;

typedef enum {
    WY_EVENT_PLACE,         /* start what can start. No other event starts anything */
    WY_EVENT_TICK,          /* time has passed */
    WY_EVENT_JOB,           /* job: a new one, or one that was unfinished at a restart */
    WY_EVENT_CANCEL,        /* job_id */
    WY_EVENT_JOIN,          /* capabilities, held, status */
    WY_EVENT_CAPABILITIES,  /* capabilities: a connected worker's, which have changed */
    WY_EVENT_WORKER_STATUS, /* worker, status */
    WY_EVENT_LEAVE,         /* worker, for_good, hands_over; the worker may be away already */
    WY_EVENT_RESULT,        /* worker, attempt, result */
    WY_EVENT_CLAIM,         /* worker, attempt, request, claim */
    WY_EVENT_RELEASE,       /* worker, attempt, request: that claim's compile has ended */
} WyEventKind;

typedef struct {
    WyEventKind kind;
    const WyJob *job;
    int64_t job_id;
    const WyCapabilities *capabilities;
    const GArray *held; /* int64_t: the attempts that the worker still has */
    WyWorkerStatus status;
    const char *worker;
    bool for_good;   /* it has given up its attempts */
    bool hands_over; /* and that is no fault: it was stopped or evicted, or its time was up */
    int64_t attempt;
    const WyResult *result;
    int64_t request;
    const WyClaim *claim;
} WyEvent;

typedef enum {
    WY_DECIDE_START,          /* a new attempt, on the worker, with `max_jobs` */
    WY_DECIDE_RESUME,         /* the worker's attempt still counts */
    WY_DECIDE_DROP,           /* the worker is to forget the attempt */
    WY_DECIDE_ACCEPT,         /* the event's result ends the job; `warm` if its cache was warm */
    WY_DECIDE_RETRY,          /* the event's result was the farm's fault; the job waits again */
    WY_DECIDE_LOSE,           /* the attempt is given up for lost; the job waits again */
    WY_DECIDE_ABANDON,        /* the same, but once too often: the job fails */
    WY_DECIDE_HAND_OVER,      /* the attempt has ended with no fault; the job waits again */
    WY_DECIDE_EXPLAIN,        /* `why` the job waits, or NULL; `unsatisfiable` if no worker fits */
    WY_DECIDE_QUARANTINE,     /* the worker, for the event's result and those before it */
    WY_DECIDE_END_QUARANTINE, /* its quarantine is over */
    WY_DECIDE_HELP,           /* a new attempt, on the worker, that helps with the job */
    WY_DECIDE_END_HELP,       /* the event's result ends that attempt */
    WY_DECIDE_CANCEL_HELP,    /* it ends with no result */
    WY_DECIDE_GRANT,          /* the claim with this `request` is granted */
    WY_DECIDE_REFUSE,         /* or it is not */
} WyDecisionKind;

typedef struct {
    WyDecisionKind kind;
    int64_t job, attempt, max_jobs, request;
    char *worker, *why;
    bool warm, unsatisfiable;
} WyDecision;

typedef struct WyScheduler WyScheduler;

/* New attempts are numbered from `last_attempt` + 1. */
WyScheduler *wy_scheduler_new(int64_t last_attempt);
void wy_scheduler_free(WyScheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyScheduler, wy_scheduler_free)

GPtrArray *wy_decisions_new(void);
void wy_scheduler_step(WyScheduler *scheduler, const WyEvent *event, int64_t now_ms,
                       GPtrArray *decisions);

/* Whether a result of this attempt, from this worker, would count. */
bool wy_scheduler_expects(const WyScheduler *scheduler, const char *worker, int64_t attempt);

/* The job that such an attempt does, or helps with; else NULL. */
const WyJob *wy_scheduler_job_of(const WyScheduler *scheduler, const char *worker, int64_t attempt);

/* How many slots of new workers, up to `most`, could start a job or help. NULL can do any job. */
int64_t wy_scheduler_backlog(const WyScheduler *scheduler, const WyCapabilities *capabilities,
                             int64_t most);
