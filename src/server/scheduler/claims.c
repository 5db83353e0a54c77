/*
 * Which attempt compiles which file of a build. The job's own attempt goes through its files from
 * the first, and helpers from the last, so it meets a helper's file only when the work is nearly
 * done. Claims are not stored: to forget one costs a compile at most, since the cache has the rest.
 */
#include "private.h"

/* Fewer files than this do not repay a helper's start. */
#define MIN_FILES 4

typedef struct {
    int64_t attempt, request; /* 0 for nobody */
} Claimant;

/* A file that is being compiled, or has been. */
typedef struct {
    char *key;
    Claimant holder, waiter;
} Claim;

static void claim_free(void *claim)
{
    g_free(((Claim *)claim)->key);
    g_free(claim);
}

static Split *split_of(WyScheduler *scheduler, Job *job)
{
    if (job->split)
        return job->split;
    g_ptr_array_add(scheduler->split_jobs, job);
    job->split = g_new(Split, 1);
    *job->split =
        (Split){.claims = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, claim_free),
                .held = g_ptr_array_new(),
                .helpers = g_ptr_array_new(),
                .tried = wy_strings_new(),
                .help_from = scheduler->now + WY_HELP_AFTER_MS};
    return job->split;
}

void wy_claims_end(WyScheduler *scheduler, Job *job)
{
    g_autofree Split *split = g_steal_pointer(&job->split);
    g_ptr_array_remove(scheduler->split_jobs, job);
    g_hash_table_unref(split->claims);
    g_ptr_array_unref(split->held);
    g_ptr_array_unref(split->helpers);
    g_ptr_array_unref(split->tried);
    g_free(split->toolchain);
}

void wy_claims_answer(WyScheduler *scheduler, const char *worker, int64_t attempt, int64_t request,
                      bool granted)
{
    wy_scheduler_decide(scheduler, granted ? WY_DECIDE_GRANT : WY_DECIDE_REFUSE,
                        &(WyJob){.attempt = attempt, .worker = (char *)worker})
        ->request = request;
}

/* The first claim of a file is the one that holds it. */
static void take(Split *split, const WyEvent *event)
{
    if (g_hash_table_contains(split->claims, event->claim->key) ||
        g_hash_table_size(split->claims) >= WY_MAX_CLAIMS)
        return;
    Claim *claim = g_new(Claim, 1);
    *claim = (Claim){g_strdup(event->claim->key), {event->attempt, event->request}};
    g_hash_table_insert(split->claims, claim->key, claim);
    g_ptr_array_add(split->held, claim);
}

void wy_claims_ask(WyScheduler *scheduler, Job *job, const WyEvent *event)
{
    Split *split = split_of(scheduler, job);
    Claim *claim = g_hash_table_lookup(split->claims, event->claim->key);
    wy_set(&split->toolchain, event->claim->toolchain);
    split->files_guessed = event->claim->files;
    if (claim && claim->holder.attempt && claim->holder.attempt != event->attempt &&
        !claim->waiter.attempt) {
        claim->waiter = (Claimant){event->attempt, event->request};
        return;
    }
    take(split, event);
    wy_claims_answer(scheduler, event->worker, event->attempt, event->request, true);
}

void wy_claims_ask_as_helper(WyScheduler *scheduler, Helper *helper, const WyEvent *event)
{
    Split *split = helper->job->split;
    bool is_alike = wy_equal(split->toolchain, event->claim->toolchain);
    bool granted = is_alike && !helper->leave_by &&
                   g_hash_table_size(split->claims) < WY_MAX_CLAIMS &&
                   !g_hash_table_contains(split->claims, event->claim->key);
    if (is_alike)
        split->files_known = event->claim->files;
    if (granted)
        take(split, event);
    helper->has_compiled |= granted;
    wy_claims_answer(scheduler, event->worker, event->attempt, event->request, granted);
}

/*
 * A file that was left unfinished is free again, unless the job's own attempt was waiting for it.
 */
static void let_go(WyScheduler *scheduler, Job *job, guint index, bool finished)
{
    Claim *claim = job->split->held->pdata[index];
    Claimant next = claim->waiter;
    claim->holder = next;
    claim->waiter = (Claimant){0};
    if (next.attempt) {
        wy_claims_answer(scheduler, job->record->worker, next.attempt, next.request, true);
        return;
    }
    g_ptr_array_remove_index(job->split->held, index);
    if (!finished)
        g_hash_table_remove(job->split->claims, claim->key);
}

static bool is(Claimant claimant, int64_t attempt, int64_t request)
{
    return claimant.attempt == attempt && (!request || claimant.request == request);
}

void wy_claims_release(WyScheduler *scheduler, Job *job, int64_t attempt, int64_t request)
{
    for (guint i = job->split ? job->split->held->len : 0; attempt && i-- > 0;) {
        Claim *claim = job->split->held->pdata[i];
        if (is(claim->waiter, attempt, request))
            claim->waiter = (Claimant){0};
        else if (is(claim->holder, attempt, request))
            let_go(scheduler, job, i, request != 0);
    }
}

/* Only a helper knows the files, so until one has come, there is room for one that finds out. */
int64_t wy_claims_left(const Split *split)
{
    int64_t claimed = g_hash_table_size(split->claims);
    if (split->files_known)
        return MAX(split->files_known - claimed, 0);
    return MAX(split->files_guessed, claimed) >= MIN_FILES && claimed != split->files_guessed;
}
