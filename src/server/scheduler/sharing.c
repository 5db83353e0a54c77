/*
 * Fair shares. A free slot goes to the project with the fewest jobs running for its weight, and
 * within it to the release with the fewest. Projects that tie take turns, in proportion to their
 * weights, so that even a single slot is shared.
 */
#include "private.h"

/* What starting a job adds to the turn of a project of weight 1. */
#define TURN INT64_C(1000000)

static Project *project_of(const WyScheduler *scheduler, const char *name)
{
    WY_EACH (Share, share, scheduler->shares)
        if (wy_equal(share->project->name, name))
            return g_rc_box_acquire(share->project);
    Project *project = g_rc_box_new0(Project);
    project->name = g_strdup(name);
    return project;
}

static void project_clear(void *project)
{
    g_free(((Project *)project)->name);
}

static Share *share_of(WyScheduler *scheduler, const WyJob *record)
{
    guint position = 0;
    WY_EACH (Share, share, scheduler->shares) {
        if (share->release == record->release)
            return share;
        position += share->release < record->release;
    }
    Share *share = g_new0(Share, 1);
    share->release = record->release;
    share->project = project_of(scheduler, record->project);
    for (int stage = 0; stage < STAGES; stage++)
        share->queues[stage] = g_sequence_new(NULL);
    g_ptr_array_insert(scheduler->shares, (int)position, share);
    return share;
}

Share *wy_share_join(WyScheduler *scheduler, const WyJob *record)
{
    Share *share = share_of(scheduler, record);
    share->jobs++;
    share->project->weight = MAX(record->share, 1);
    wy_share_count_running(share, record->demand.stage, record->leased);
    return share;
}

void wy_share_free(void *pointer)
{
    Share *share = pointer;
    for (int stage = 0; stage < STAGES; stage++)
        g_sequence_free(share->queues[stage]);
    g_rc_box_release_full(share->project, project_clear);
    g_free(share);
}

void wy_share_count_running(Share *share, WyStage stage, int change)
{
    share->running[stage] += change;
    share->project->running[stage] += change;
}

/* A project earns no credit while it has nothing that can start. */
static int64_t turn_of(const WyScheduler *scheduler, const Project *project, WyStage stage)
{
    return MAX(project->turn[stage], scheduler->turn[stage]);
}

void wy_share_take_turn(WyScheduler *scheduler, Share *share, WyStage stage)
{
    scheduler->turn[stage] = turn_of(scheduler, share->project, stage);
    share->project->turn[stage] = scheduler->turn[stage] + TURN / share->project->weight;
}

bool wy_share_precedes(const WyScheduler *scheduler, const Share *a, const Share *b, WyStage stage)
{
    const Project *x = a->project, *y = b->project;
    if (x == y)
        return a->running[stage] < b->running[stage];
    int64_t lead = x->running[stage] * y->weight - y->running[stage] * x->weight;
    return lead ? lead < 0 : turn_of(scheduler, x, stage) < turn_of(scheduler, y, stage);
}
