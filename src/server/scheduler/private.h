/* What the scheduler's files share. */
#pragma once

#include "wheelyard/server/scheduler/scheduler.h"

#define STAGES WY_STAGE_PUBLISH

typedef struct Family Family;

typedef struct {
    WyCapabilities *capabilities;
    const char *cache; /* the offer's compile_cache, interned */
    GPtrArray *learnt; /* the cells that it has done, and has not yet listed as warm itself */
    bool drained;
    int64_t pardon_at; /* 0 unless it is in quarantine */
    int64_t streak, last_faulted_job;
    int64_t busy[STAGES], reserved_memory;
    bool hungry[STAGES]; /* it has not looked through that stage's queues since it had room */
} Worker;

/* A release's part of the farm. */
typedef struct {
    int64_t release, entries;
    int64_t running[STAGES];
    GSequence *queues[STAGES]; /* longest first */
} Share;

/* A job is in its share's queue exactly when it is not leased. */
typedef struct {
    WyJob *job;
    char *cell; /* wy_build_config_stack_id() */
    Share *share;
    Family *family;

    /* In the queue. */
    GSequenceIter *place;
    int64_t not_before;
    const Worker *best; /* of those connected; only one of the same `grade` may take it */
    int grade;
    bool fresh; /* no worker has been sought for it since it could last not start */
    char *why;  /* what was last explained */

    /* Leased. */
    Worker *holder; /* NULL while its worker is away */
    int64_t started_at, expires;
    bool warm;
} Entry;

struct WyScheduler {
    GTree *entries;       /* by job, so that the same events always give the same decisions */
    GHashTable *attempts; /* the same entries, by attempt */
    GPtrArray *shares;    /* oldest first */
    GPtrArray *workers;   /* those that are connected, in the order they came */
    GHashTable *by_name;
    GHashTable *families; /* by key */
    GPtrArray *reserved;  /* those that are kept for the cache that they have warmed */
    GPtrArray *fresh;
    int64_t last_attempt;
    int64_t next_alarm; /* no timer ends before this */

    /* During a step. */
    int64_t now;
    GPtrArray *out;
};

#define EACH_ENTRY(entry, sched)                                                                   \
    g_autoptr(GPtrArray) entry##_list = wy_scheduler_entries(sched);                               \
    WY_EACH (Entry, entry, entry##_list)

GPtrArray *wy_scheduler_entries(const WyScheduler *sched);
WyDecision *wy_scheduler_decide(WyScheduler *sched, WyDecisionKind kind, const WyJob *job);
/* Makes sure that the first tick after this time looks at every timer. Returns the time. */
int64_t wy_scheduler_alarm(WyScheduler *sched, int64_t at);

void wy_entry_add(WyScheduler *sched, const WyJob *job);
void wy_entry_enqueue(WyScheduler *sched, Entry *entry);
void wy_entry_set_attempt(WyScheduler *sched, Entry *entry, int64_t attempt, const char *worker);
/* Give the job to a worker: for a new attempt, or for the one that it has. */
void wy_entry_start(WyScheduler *sched, Entry *entry, Worker *worker);
void wy_entry_lease(WyScheduler *sched, Entry *entry, Worker *worker);
/* Its worker has gone, and has a while to come back. */
void wy_entry_await_holder(WyScheduler *sched, Entry *entry);
/* Takes the job out of the queue, or off its worker, with the result that ended it or NULL. */
void wy_entry_detach(WyScheduler *sched, Entry *entry, const WyResult *result);
/* Returns whether the job may be tried again. */
bool wy_entry_count_fault(WyJob *job);
void wy_entry_lose(WyScheduler *sched, Entry *entry);
void wy_entry_forget(WyScheduler *sched, Entry *entry);
void wy_share_free(void *share);

void wy_place_enqueue(WyScheduler *sched, Entry *entry);
void wy_place_dequeue(WyScheduler *sched, Entry *entry);
/* Something that held a waiting job back has changed. */
void wy_place_reconsider(WyScheduler *sched, Entry *entry);
/* The worker has joined, changed, or been taken off the list. */
void wy_place_regrade(WyScheduler *sched, Worker *worker, bool connected);
bool wy_place_is_in_service(const Worker *worker);
/* Starts whatever can start. */
void wy_place_all(WyScheduler *sched);

void wy_cache_group_join(WyScheduler *sched, Entry *entry);
void wy_cache_group_leave(WyScheduler *sched, Entry *entry);
/* The job has got its holder; or its attempt has ended, with a result that counts or NULL. */
void wy_cache_group_started(WyScheduler *sched, Entry *entry);
void wy_cache_group_ended(WyScheduler *sched, Entry *entry, const Worker *worker,
                          const WyResult *result);
/* Frees the families whose wait is over, or whose cache has no worker left. */
void wy_cache_group_review(WyScheduler *sched);
/* Whether its family lets the job start on this worker or, with NULL, on one with a cold cache. */
bool wy_cache_group_admits(const Entry *entry, const Worker *worker);
/* Whether the job would be the first of its family, and hold the rest back. */
bool wy_cache_group_is_cold(const Entry *entry);
/* Why its family holds the job back, or NULL. */
const char *wy_cache_group_hold(const Entry *entry);
/* The jobs that are kept for this worker's cache. */
GPtrArray *wy_cache_group_kept_for(const WyScheduler *sched, const Worker *worker);
