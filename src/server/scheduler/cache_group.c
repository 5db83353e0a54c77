/*
 * The builds of a cache group differ in little but their Python. The first warms the farm's compile
 * cache, with the help of the workers that are idle meanwhile. The rest then start on any worker.
 */
#include "private.h"

void wy_cache_group_join(WyScheduler *scheduler, Job *job)
{
    const char *key = job->record->demand.family;
    if (!key)
        return;
    CacheGroup *group = g_hash_table_lookup(scheduler->groups, key);
    if (!group) {
        group = g_new(CacheGroup, 1);
        *group = (CacheGroup){.key = g_strdup(key), .members = g_ptr_array_new()};
        g_hash_table_insert(scheduler->groups, group->key, group);
    }
    g_ptr_array_add(group->members, job);
    job->group = group;
}

void wy_cache_group_leave(WyScheduler *scheduler, Job *job)
{
    CacheGroup *group = g_steal_pointer(&job->group);
    if (!group || !g_ptr_array_remove(group->members, job) || group->members->len)
        return;
    g_hash_table_remove(scheduler->groups, group->key);
    g_ptr_array_unref(group->members);
    g_free(group->key);
    g_free(group);
}

static void set_state(WyScheduler *scheduler, CacheGroup *group, int state)
{
    group->state = state;
    WY_EACH (Job, member, group->members)
        if (member->position)
            wy_queue_reconsider(scheduler, member);
}

void wy_cache_group_started(WyScheduler *scheduler, Job *job)
{
    CacheGroup *group = job->group;
    bool has_cache = job->worker->has_cache;
    job->warm = group && has_cache && group->state == WARM;
    if (group && has_cache && group->state == COLD) {
        group->first = job;
        set_state(scheduler, group, WARMING);
    }
}

void wy_cache_group_ended(WyScheduler *scheduler, Job *job, const WyResult *result)
{
    CacheGroup *group = job->group;
    if (!group || group->first != job)
        return;
    group->first = NULL;
    WyFault fault = result ? result->fault : WY_FAULT_FARM;
    set_state(scheduler, group, fault == WY_FAULT_FARM ? COLD : fault ? FAILED : WARM);
}

bool wy_cache_group_admits(const Job *job)
{
    return !job->group || job->group->state != WARMING;
}
