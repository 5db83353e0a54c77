#include "deadline.h"

#include "wheelyard/util/base/log.h"
#include "wheelyard/util/os/process.h"

/* Each step comes a share of the worker's life before its end, but no more than this. */
#define WIND_DOWN_MS 600000
#define WIND_DOWN_SHARE 5
#define HAND_OVER_MS 30000
#define HAND_OVER_SHARE 10
#define SQUEUE_TIMEOUT_S 60

static int64_t now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

/* squeue writes [[DAYS-]HOURS:]MINUTES:SECONDS, or a word such as UNLIMITED. */
static int64_t ask_squeue(const char *job)
{
    static const int64_t unit_seconds[] = {86400, 3600, 60, 1};
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_SLURM);
    g_autoptr(GPtrArray) argv = wy_strings_of("squeue", "--noheader", "--format=%L", "--jobs", job);
    g_autofree char *said =
        wy_command_output(&(WyCommand){argv, env, .timeout_s = SQUEUE_TIMEOUT_S}, NULL);
    g_autoptr(GPtrArray) parts =
        wy_captures("(?m)^(?:(?:(\\d{1,6})-)?(\\d\\d?):)?(\\d\\d?):(\\d\\d)$", said ? said : "");
    int64_t seconds = 0;
    for (size_t i = 0; parts && i < G_N_ELEMENTS(unit_seconds); i++)
        seconds += g_ascii_strtoll(parts->pdata[i + 1], NULL, 10) * unit_seconds[i];
    return seconds;
}

/* 0 outside Slurm, or with no limit. Only Slurm 23.02 and later put the end in a variable. */
static int64_t slurm_seconds_left(void)
{
    const char *job = g_getenv("SLURM_JOB_ID"), *end = g_getenv("SLURM_JOB_END_TIME");
    if (end && wy_matches("^\\d{10}$", end))
        return MAX(g_ascii_strtoll(end, NULL, 10) - g_get_real_time() / G_USEC_PER_SEC, 0);
    return job && wy_matches("^\\d+$", job) ? ask_squeue(job) : 0;
}

void wy_deadline_init(WyDeadline *deadline, int64_t seconds)
{
    int64_t start = now_ms(), limit = slurm_seconds_left();
    int64_t length_ms = 1000 * (seconds && limit ? MIN(seconds, limit) : MAX(seconds, limit));
    *deadline = (WyDeadline){length_ms ? start + length_ms : 0, length_ms};
}

static void call_before_end(WyDeadline *deadline, uv_timer_cb step, int64_t most_ms, int share)
{
    int64_t at = deadline->ends_ms - MIN(deadline->length_ms / share, most_ms);
    uv_update_time(deadline->timer.loop);
    uv_timer_start(&deadline->timer, step, (uint64_t)MAX(at - now_ms(), 0), 0);
}

static void on_hand_over(uv_timer_t *timer)
{
    const WyDeadline *deadline = timer->data;
    deadline->hand_over(deadline->context);
}

static void on_wind_down(uv_timer_t *timer)
{
    WyDeadline *deadline = timer->data;
    call_before_end(deadline, on_hand_over, HAND_OVER_MS, HAND_OVER_SHARE);
    deadline->wind_down(deadline->context);
}

void wy_deadline_watch(WyDeadline *deadline, uv_loop_t *loop, WyDeadlineStep *wind_down,
                       WyDeadlineStep *hand_over, void *context)
{
    deadline->wind_down = wind_down;
    deadline->hand_over = hand_over;
    deadline->context = context;
    uv_timer_init(loop, &deadline->timer);
    deadline->timer.data = deadline;
    if (!deadline->ends_ms)
        return;
    g_autofree char *length = wy_text_duration(deadline->length_ms / 1000);
    wy_log("the deadline is %s after the start", length);
    call_before_end(deadline, on_wind_down, WIND_DOWN_MS, WIND_DOWN_SHARE);
}

void wy_deadline_close(WyDeadline *deadline)
{
    uv_close((uv_handle_t *)&deadline->timer, NULL);
}
