/*
 * GitHub limits writes by the minute and by the hour, for an account rather than a repository. So
 * the store keeps the last hour's, of every sync to a service.
 */
#include "../backend.h"

#include <inttypes.h>

#define MINUTE_MS INT64_C(60000)
#define HOUR_MS (60 * MINUTE_MS)
#define URGENT_SHARE 10 /* one in so many of the hour's writes */

static const char *service_of(const WySync *sync)
{
    return sync->target->api ? sync->target->api : sync->backend->kind;
}

static int earliest_first(const void *a, const void *b)
{
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return x < y ? -1 : x > y;
}

/* The store hears of this sync's own writes only after a while. */
static GArray *recent_writes(const WySync *sync)
{
    GArray *times = wy_store_target_writes(sync->store, service_of(sync), wy_store_now() - HOUR_MS,
                                           sync->target->name, sync->began_at);
    g_array_append_vals(times, sync->writes->data, sync->writes->len);
    g_array_sort(times, earliest_first);
    return times;
}

/* When one more write would make no more than `limit` in any `window_ms`. */
static int64_t free_at(const GArray *times, int64_t limit, int64_t window_ms)
{
    return times->len < limit ? 0 : g_array_index(times, int64_t, times->len - limit) + window_ms;
}

static void record_write(WySync *sync)
{
    WySyncProgress progress = sync->progress;
    progress.service = (char *)service_of(sync);
    progress.wrote_at = wy_store_now();
    g_array_append_val(sync->writes, progress.wrote_at);
    sync->listener(&progress, sync->context);
}

bool wy_pace_write(WySync *sync, bool urgent, GError **error)
{
    const WyPublishTarget *target = sync->target;
    if (!sync->backend->writes_per_minute)
        return true;
    int64_t per_minute =
        target->writes_per_minute ? target->writes_per_minute : sync->backend->writes_per_minute;
    int64_t per_hour =
        target->writes_per_hour ? target->writes_per_hour : sync->backend->writes_per_hour;
    g_autoptr(GArray) times = recent_writes(sync);
    if (!wy_store_check(sync->store, error))
        return false;

    int64_t opens = free_at(times, per_hour - (urgent ? 0 : per_hour / URGENT_SHARE), HOUR_MS);
    if (opens > wy_store_now()) {
        sync->progress.resume_at = opens;
        return wy_fail(error, WY_ERROR_BUSY, "it is keeping within %" PRId64 " writes an hour",
                       per_hour);
    }
    int64_t last = sync->writes->len ? g_array_index(sync->writes, int64_t, sync->writes->len - 1)
                                     : sync->began_at;
    int64_t due = MAX(last + MINUTE_MS / per_minute, free_at(times, per_minute, MINUTE_MS));
    int64_t early = due - wy_store_now();
    if (early > 0)
        g_usleep((gulong)MIN(early, MINUTE_MS) * 1000);
    record_write(sync);
    return true;
}
