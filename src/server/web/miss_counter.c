#include "wheelyard/server/web/misses.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/util/base/log.h"

#define HOUR_MS INT64_C(3600000)
#define SAVE_US (INT64_C(10) * G_USEC_PER_SEC)

struct WyMissCounter {
    GMutex lock;
    GPtrArray *misses; /* from the one that was asked for longest ago */
    bool unsaved;
    int64_t next_save; /* only the writer's */
};

static int64_t oldest_kept(void)
{
    return wy_store_now() - WY_MAX_MISS_AGE_DAYS * (24 * HOUR_MS);
}

WyMissCounter *wy_miss_counter_load(WyStore *store)
{
    WyMissCounter *counter = g_new0(WyMissCounter, 1);
    g_mutex_init(&counter->lock);
    counter->misses = wy_db_records(store, "misses", NULL, &wy_miss_type);
    return counter;
}

void wy_miss_counter_free(WyMissCounter *counter)
{
    g_ptr_array_unref(counter->misses);
    g_mutex_clear(&counter->lock);
    g_free(counter);
}

static gboolean is_same_stack(const void *a, const void *b)
{
    for (const WyField *field = wy_miss_type.fields; field->name; field++)
        if (field->kind == WY_FIELD_STRING &&
            !wy_equal(WY_FIELD_IN(char *, a, field), WY_FIELD_IN(char *, b, field)))
            return false;
    return true;
}

/*
 * The least wanted of the older half goes. A flood of one-offs thus removes no common stack, and a
 * new stack has time to be asked for again.
 */
static void make_room(GPtrArray *misses)
{
    guint least = 0;
    for (guint i = 1; i < misses->len / 2; i++)
        if (((WyMiss *)misses->pdata[i])->count < ((WyMiss *)misses->pdata[least])->count)
            least = i;
    g_ptr_array_remove_index(misses, least);
}

static void forget_old(WyMissCounter *counter)
{
    GPtrArray *misses = counter->misses;
    while (misses->len && ((WyMiss *)misses->pdata[0])->asked_at < oldest_kept()) {
        g_ptr_array_remove_index(misses, 0);
        counter->unsaved = true;
    }
}

void wy_miss_counter_add(WyMissCounter *counter, WyMiss *miss)
{
    if (!miss)
        return;
    miss->count = 1;
    miss->asked_at = wy_store_now() / HOUR_MS * HOUR_MS;

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&counter->lock);
    guint place;
    if (g_ptr_array_find_with_equal_func(counter->misses, miss, is_same_stack, &place)) {
        miss->count += ((WyMiss *)counter->misses->pdata[place])->count;
        g_ptr_array_remove_index(counter->misses, place);
    } else if (counter->misses->len >= WY_MAX_MISSES) {
        make_room(counter->misses);
    }
    g_ptr_array_add(counter->misses, miss);
    counter->unsaved = true;
}

static int compare_counts(const void *a, const void *b)
{
    int64_t x = ((const WyMiss *)a)->count, y = ((const WyMiss *)b)->count;
    return (x < y) - (x > y);
}

GPtrArray *wy_miss_counter_list(WyMissCounter *counter)
{
    GPtrArray *list = wy_record_list(&wy_miss_type);
    g_mutex_lock(&counter->lock);
    forget_old(counter);
    for (guint i = counter->misses->len; i-- > 0;)
        g_ptr_array_add(list, wy_record_copy(&wy_miss_type, counter->misses->pdata[i]));
    g_mutex_unlock(&counter->lock);
    wy_list_sort(list, compare_counts);
    return list;
}

static json_t *take_unsaved(WyMissCounter *counter)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&counter->lock);
    forget_old(counter);
    if (!counter->unsaved)
        return NULL;
    counter->unsaved = false;
    return wy_records_to_json(&wy_miss_type, counter->misses);
}

void wy_miss_counter_save(WyMissCounter *counter, WyStore *store, bool last)
{
    json_t *misses =
        last || g_get_monotonic_time() >= counter->next_save ? take_unsaved(counter) : NULL;
    if (!misses)
        return;
    counter->next_save = g_get_monotonic_time() + SAVE_US;

    g_autoptr(GError) error = NULL;
    wy_store_begin(store);
    wy_db_run(store, "forget_misses", NULL);
    wy_db_run(store, "save_misses", json_pack("{so}", "misses", misses));
    if (wy_store_commit(store, &error))
        return;
    wy_log("the counts of demand were not saved: %s", error->message);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&counter->lock);
    counter->unsaved = true;
}
