/*
 * The builds of a cache group differ in little but their Python. The first runs alone and warms a
 * compile cache. The rest then wait for a worker with that cache, but only for half as long as the
 * first took. If they have not started by then, the package shares little, and any worker will do.
 */
#include "private.h"

#define MIN_RESERVATION_MS 60000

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
    if (group->state == RESERVED)
        g_ptr_array_remove(scheduler->reserved, group);
    g_hash_table_remove(scheduler->groups, group->key);
    g_ptr_array_unref(group->members);
    g_free(group->key);
    g_free(group);
}

static void set_state(WyScheduler *scheduler, CacheGroup *group, int state)
{
    if (group->state == RESERVED)
        g_ptr_array_remove(scheduler->reserved, group);
    group->state = state;
    if (group->state == RESERVED)
        g_ptr_array_add(scheduler->reserved, group);
    WY_EACH (Job, member, group->members)
        if (member->position)
            wy_queue_reconsider(scheduler, member);
}

void wy_cache_group_started(WyScheduler *scheduler, Job *job)
{
    CacheGroup *group = job->group;
    const char *cache = job->worker->cache;
    job->warm = group && cache && group->cache == cache;
    if (group && cache && group->state == COLD) {
        group->first = job;
        set_state(scheduler, group, WARMING);
    }
}

void wy_cache_group_ended(WyScheduler *scheduler, Job *job, const Worker *worker,
                          const WyResult *result)
{
    CacheGroup *group = job->group;
    if (!group || group->first != job)
        return;
    group->first = NULL;
    if (!result || result->fault || !worker || !wy_worker_is_in_service(worker)) {
        set_state(scheduler, group, result && result->fault != WY_FAULT_FARM ? OPEN : COLD);
        return;
    }
    int64_t wait_ms = MAX((scheduler->now - job->started_at) / 2, MIN_RESERVATION_MS);
    group->cache = worker->cache;
    group->open_at = wy_scheduler_set_timer(scheduler, scheduler->now + wait_ms);
    set_state(scheduler, group, RESERVED);
}

void wy_cache_group_review(WyScheduler *scheduler)
{
    g_autoptr(GHashTable) served = g_hash_table_new(NULL, NULL);
    WY_EACH (const Worker, worker, scheduler->workers)
        if (wy_worker_is_in_service(worker))
            g_hash_table_add(served, (char *)worker->cache);
    for (guint i = scheduler->reserved->len; i-- > 0;) {
        CacheGroup *group = scheduler->reserved->pdata[i];
        if (group->open_at <= scheduler->now || !g_hash_table_contains(served, group->cache))
            set_state(scheduler, group, OPEN);
        else
            wy_scheduler_set_timer(scheduler, group->open_at);
    }
}

bool wy_cache_group_admits(const Job *job, const Worker *worker)
{
    const CacheGroup *group = job->group;
    if (group && group->state == RESERVED)
        return worker && worker->cache == group->cache;
    return !group || group->state != WARMING;
}

GPtrArray *wy_cache_group_reserved_for(const WyScheduler *scheduler, const Worker *worker)
{
    GPtrArray *reserved = g_ptr_array_new();
    WY_EACH (const CacheGroup, group, scheduler->reserved)
        if (group->cache == worker->cache)
            WY_EACH (Job, member, group->members)
                if (member->position)
                    g_ptr_array_add(reserved, member);
    return reserved;
}
