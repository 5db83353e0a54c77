/*
 * Builds of one family differ in little but their Python. The first runs alone and warms a compile
 * cache. The rest are then kept for that cache, but only for half as long as the first took: if
 * they have not had their turn by then, the package shares little, and any worker will do.
 */
#include "private.h"

#define MIN_PATIENCE_MS 60000

struct Family {
    char *key;
    GPtrArray *members;
    enum { COLD, WARMING, RESERVED, OPEN } state;
    const Entry *first; /* WARMING */
    const char *cache;  /* from RESERVED on */
    int64_t open_at;    /* RESERVED */
};

void wy_cache_group_join(WyScheduler *sched, Entry *entry)
{
    const char *key = entry->job->demand.family;
    if (!key)
        return;
    Family *family = g_hash_table_lookup(sched->families, key);
    if (!family) {
        family = g_new(Family, 1);
        *family = (Family){g_strdup(key), g_ptr_array_new()};
        g_hash_table_insert(sched->families, family->key, family);
    }
    g_ptr_array_add(family->members, entry);
    entry->family = family;
}

void wy_cache_group_leave(WyScheduler *sched, Entry *entry)
{
    Family *family = g_steal_pointer(&entry->family);
    if (!family || !g_ptr_array_remove(family->members, entry) || family->members->len)
        return;
    if (family->state == RESERVED)
        g_ptr_array_remove(sched->reserved, family);
    g_hash_table_remove(sched->families, family->key);
    g_ptr_array_unref(family->members);
    g_free(family->key);
    g_free(family);
}

static void become(WyScheduler *sched, Family *family, int state)
{
    if (family->state == RESERVED)
        g_ptr_array_remove(sched->reserved, family);
    family->state = state;
    if (family->state == RESERVED)
        g_ptr_array_add(sched->reserved, family);
    WY_EACH (Entry, member, family->members)
        if (member->place)
            wy_place_reconsider(sched, member);
}

void wy_cache_group_started(WyScheduler *sched, Entry *entry)
{
    Family *family = entry->family;
    const char *cache = entry->holder->cache;
    entry->warm = family && cache && family->cache == cache;
    if (family && cache && family->state == COLD) {
        family->first = entry;
        become(sched, family, WARMING);
    }
}

void wy_cache_group_ended(WyScheduler *sched, Entry *entry, const Worker *worker,
                          const WyResult *result)
{
    Family *family = entry->family;
    if (!family || family->first != entry)
        return;
    family->first = NULL;
    if (!result || result->fault || !worker || !wy_place_is_in_service(worker)) {
        become(sched, family, result && result->fault != WY_FAULT_FARM ? OPEN : COLD);
        return;
    }
    int64_t patience = MAX((sched->now - entry->started_at) / 2, MIN_PATIENCE_MS);
    family->cache = worker->cache;
    family->open_at = wy_scheduler_alarm(sched, sched->now + patience);
    become(sched, family, RESERVED);
}

void wy_cache_group_review(WyScheduler *sched)
{
    g_autoptr(GHashTable) served = g_hash_table_new(NULL, NULL);
    WY_EACH (const Worker, worker, sched->workers)
        if (wy_place_is_in_service(worker))
            g_hash_table_add(served, (char *)worker->cache);
    for (guint i = sched->reserved->len; i-- > 0;) {
        Family *family = sched->reserved->pdata[i];
        if (family->open_at <= sched->now || !g_hash_table_contains(served, family->cache))
            become(sched, family, OPEN);
        else
            wy_scheduler_alarm(sched, family->open_at);
    }
}

bool wy_cache_group_admits(const Entry *entry, const Worker *worker)
{
    const Family *family = entry->family;
    if (family && family->state == RESERVED)
        return worker && worker->cache == family->cache;
    return !family || family->state != WARMING;
}

bool wy_cache_group_is_cold(const Entry *entry)
{
    return entry->family && entry->family->state == COLD;
}

const char *wy_cache_group_hold(const Entry *entry)
{
    if (wy_cache_group_admits(entry, NULL))
        return NULL;
    return entry->family->state == WARMING ? "another cell is compiling what this one shares"
                                           : "it is kept for the worker that has its compiles";
}

GPtrArray *wy_cache_group_kept_for(const WyScheduler *sched, const Worker *worker)
{
    GPtrArray *kept = g_ptr_array_new();
    WY_EACH (const Family, family, sched->reserved)
        if (family->cache == worker->cache)
            WY_EACH (Entry, member, family->members)
                if (member->place)
                    g_ptr_array_add(kept, member);
    return kept;
}
