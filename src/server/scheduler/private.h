/* What the scheduler's files share. Each file uses only those whose functions come before it. */
#pragma once

#include "wheelyard/server/scheduler/scheduler.h"

#define STAGES WY_STAGE_PUBLISH

/* Grades below these are the values of WyLack. */
enum {
    OUT_OF_SERVICE = WY_LACKS_NOTHING,
    CAPABLE,
    UNTRIED = CAPABLE + WY_BEST_FIT + 1, /* the job has met no fault there */
    PERFECT = UNTRIED + WY_BEST_FIT,
};

typedef struct CacheGroup CacheGroup;
typedef struct Helper Helper;
typedef struct Split Split;

typedef struct {
    WyCapabilities *capabilities;
    bool has_cache;
    Helper *helper;        /* which has one of its slots; or NULL */
    GPtrArray *newly_warm; /* stacks that it has run, and has not yet listed as warm itself */
    bool drained;
    int64_t quarantine_ends; /* 0 unless it is in quarantine */
    int64_t consecutive_faults, last_faulted_job;
    int64_t busy[STAGES], reserved_memory;
    bool has_new_slot[STAGES]; /* it has gained a slot since it last searched the queues */
} Worker;

/* Projects get fair shares of the workers. Each is counted by reference, from its releases. */
typedef struct {
    char *name;
    int64_t weight;
    int64_t running[STAGES], turn[STAGES];
} Project;

/* One release's jobs. Releases get fair shares of what their project gets. */
typedef struct {
    Project *project;
    int64_t release, jobs;
    int64_t running[STAGES];
    GSequence *queues[STAGES]; /* longest first */
} Share;

/* An unfinished job. It is in its share's queue exactly when it is not leased. */
typedef struct {
    WyJob *record;
    char *stack_id; /* wy_build_config_stack_id() */
    Share *share;
    CacheGroup *group;
    Split *split; /* from its first claim on */

    /* In the queue. */
    GSequenceIter *position;
    int64_t not_before;
    const Worker *best; /* of those connected; only one of the same `grade` may take it */
    int grade;
    bool is_candidate; /* it may have become able to start, so a worker is to be sought */
    char *why;         /* what was last explained */

    /* Leased. */
    Worker *worker; /* NULL while its worker is away */
    int64_t started_at, expires;
    bool warm;
} Job;

struct CacheGroup {
    char *key;
    GPtrArray *members;
    enum { COLD, WARMING, WARM, FAILED } state;
    const Job *first; /* WARMING */
};

/* How a build's files are shared out. It outlasts an attempt, as what was compiled does. */
struct Split {
    GHashTable *claims; /* by key */
    GPtrArray *held;    /* those whose file is being compiled */
    char *toolchain;    /* of the job's own attempt */
    int64_t files_guessed, files_known;

    int64_t help_from;
    GPtrArray *helpers;
    GPtrArray *tried; /* the workers whose help ended while files were left */
};

struct Helper {
    int64_t attempt;
    Job *job;
    Worker *worker;
    bool has_compiled;
    int64_t leave_by; /* 0 until it is recalled */
};

struct WyScheduler {
    GTree *jobs;          /* by id, so that the same events always give the same decisions */
    GHashTable *attempts; /* the same jobs, by attempt */
    GPtrArray *shares;    /* oldest first */
    GPtrArray *workers;   /* those that are connected, in the order they came */
    GHashTable *by_name;
    GHashTable *groups;    /* by key */
    GPtrArray *split_jobs; /* those that have a Split */
    GPtrArray *candidates;
    int64_t turn[STAGES]; /* that of the job which started last */
    int64_t last_attempt;
    int64_t next_timer;  /* no timer ends before this */
    int64_t next_review; /* of the idle workers */

    /* During a step. */
    int64_t now;
    GPtrArray *decisions;
};

#define EACH_JOB(job, scheduler)                                                                   \
    g_autoptr(GPtrArray) job##_list = wy_scheduler_jobs(scheduler);                                \
    WY_EACH (Job, job, job##_list)

/* state.c */

bool wy_worker_is_in_service(const Worker *worker);
GPtrArray *wy_scheduler_jobs(const WyScheduler *scheduler);
WyDecision *wy_scheduler_decide(WyScheduler *scheduler, WyDecisionKind kind, const WyJob *record);
/* Makes sure that the first tick after this time looks at every timer. Returns the time. */
int64_t wy_scheduler_set_timer(WyScheduler *scheduler, int64_t at);

/* sharing.c */

/* Counts a new job in its release's share, and returns that. */
Share *wy_share_join(WyScheduler *scheduler, const WyJob *record);
void wy_share_free(void *share);
void wy_share_count_running(Share *share, WyStage stage, int change);
/* One of its jobs starts. */
void wy_share_take_turn(WyScheduler *scheduler, Share *share, WyStage stage);
/* Whether `a` has a better claim than `b` to a free slot. */
bool wy_share_precedes(const WyScheduler *scheduler, const Share *a, const Share *b, WyStage stage);

/* queue.c */

int wy_worker_grade(const Worker *worker, const Job *job);
/* For two Jobs: the longest comes first. */
int wy_queue_compare(const void *a, const void *b);
void wy_queue_add(WyScheduler *scheduler, Job *job);
void wy_queue_remove(WyScheduler *scheduler, Job *job);
/* Something that held a waiting job back has changed. */
void wy_queue_reconsider(WyScheduler *scheduler, Job *job);
/* The worker has joined, changed, or been taken off the list. */
void wy_queue_regrade(WyScheduler *scheduler, Worker *worker, bool connected);

/* cache_group.c */

void wy_cache_group_join(WyScheduler *scheduler, Job *job);
void wy_cache_group_leave(WyScheduler *scheduler, Job *job);
/* The job has got a worker; or its attempt has ended, with a result that counts or NULL. */
void wy_cache_group_started(WyScheduler *scheduler, Job *job);
void wy_cache_group_ended(WyScheduler *scheduler, Job *job, const WyResult *result);
/* Whether its group lets the job start. */
bool wy_cache_group_admits(const Job *job);

/* claims.c */

void wy_claims_answer(WyScheduler *scheduler, const char *worker, int64_t attempt, int64_t request,
                      bool granted);
/* The job's own attempt is granted every file, but only once no helper is compiling it. */
void wy_claims_ask(WyScheduler *scheduler, Job *job, const WyEvent *event);
void wy_claims_ask_as_helper(WyScheduler *scheduler, Helper *helper, const WyEvent *event);
/* One compile has ended; or, with request 0, the attempt has left all of its own unfinished. */
void wy_claims_release(WyScheduler *scheduler, Job *job, int64_t attempt, int64_t request);
/* How many files nobody has claimed. */
int64_t wy_claims_left(const Split *split);
void wy_claims_end(WyScheduler *scheduler, Job *job);

/* helper.c */

Helper *wy_helper_find(const WyScheduler *scheduler, const char *worker, int64_t attempt);
void wy_helper_start(WyScheduler *scheduler, Job *job, Worker *worker);
/* It ends with the event's result; or with none. */
void wy_helper_finish(WyScheduler *scheduler, Helper *helper);
void wy_helper_cancel(WyScheduler *scheduler, Helper *helper);
/* For a job that has ended. */
void wy_helpers_cancel_all(WyScheduler *scheduler, Job *job);
/* How many more workers like this one could help with a job that has a Split. */
int64_t wy_helpers_room(const WyScheduler *scheduler, const Job *job, const Worker *worker);

/* job.c */

void wy_job_add(WyScheduler *scheduler, const WyJob *record);
void wy_job_enqueue(WyScheduler *scheduler, Job *job);
void wy_job_set_attempt(WyScheduler *scheduler, Job *job, int64_t attempt, const char *worker);
/* Give the job to a worker: for a new attempt, or for the one that it has. */
void wy_job_start(WyScheduler *scheduler, Job *job, Worker *worker);
void wy_job_lease(WyScheduler *scheduler, Job *job, Worker *worker);
/* Its worker has gone, and has a while to come back. */
void wy_job_await_worker(WyScheduler *scheduler, Job *job);
/* Takes the job out of the queue, or off its worker, with the result that ended it or NULL. */
void wy_job_detach(WyScheduler *scheduler, Job *job, const WyResult *result);
/* Returns whether the job may be tried again. */
bool wy_job_count_fault(WyJob *record);
void wy_job_lose(WyScheduler *scheduler, Job *job);
void wy_job_hand_over(WyScheduler *scheduler, Job *job);
void wy_job_remove(WyScheduler *scheduler, Job *job);

/* placement.c */

/* Whether the job could start on the worker, if that had a free slot. */
bool wy_place_may_start(const WyScheduler *scheduler, const Job *job, const Worker *worker);
/* Starts whatever can start. */
void wy_place_all(WyScheduler *scheduler);

/* idle_workers.c */

/* Recalls the helpers whose slots are wanted, and starts new ones on workers that are idle. */
void wy_idle_workers_review(WyScheduler *scheduler);
