#include "wheelyard/build/runner/supervisor.h"

#include "wheelyard/protocol/secrets.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/os/system.h"

#define WATCH_MS 1000

/* What is sent of a long log, and the margin in which a secret that lies across a cut is found. */
#define KEPT_HEAD_BYTES (WY_MAX_LOG_HEAD_BYTES + WY_MAX_SECRET_PIECE_BYTES)
#define KEPT_TAIL_BYTES (WY_MAX_LOG_TAIL_BYTES + WY_MAX_SECRET_PIECE_BYTES)

struct WySupervisor {
    WyChild *child;
    WySupervisedExit exited;
    void *context;

    uv_timer_t watch;
    char *progress;
    int64_t progress_size;
    int64_t silent_s, silence_s; /* counted in ticks, so that a suspended machine is spared */
    uint64_t deadline;
    bool trim_log, timed_out;
};

static void on_closed(uv_handle_t *watch)
{
    WySupervisor *s = watch->data;
    g_free(s->progress);
    g_free(s);
}

static void on_exited(const char *how, void *context)
{
    WySupervisor *s = context;
    s->child = NULL;
    uv_close((uv_handle_t *)&s->watch, on_closed);
    s->exited(how, s->timed_out, s->context);
}

static void on_watch(uv_timer_t *watch)
{
    WySupervisor *s = watch->data;
    int64_t size = wy_file_size(s->progress);
    int64_t middle = size - KEPT_HEAD_BYTES - KEPT_TAIL_BYTES;
    s->silent_s = size == s->progress_size ? s->silent_s + 1 : 0;
    s->progress_size = size;
    s->timed_out =
        (s->silence_s && s->silent_s > s->silence_s) || uv_now(watch->loop) > s->deadline;
    if (s->timed_out)
        wy_supervisor_kill(s);
    else if (s->trim_log && s->silent_s == 0 && middle > 0)
        wy_file_discard(s->progress, KEPT_HEAD_BYTES, middle);
}

WySupervisor *wy_supervisor_start(uv_loop_t *loop, const WySupervision *options, GError **error)
{
    g_assert(!(options->trim_log && options->progress));
    g_autofree WySupervisor *s = g_new(WySupervisor, 1);
    *s = (WySupervisor){
        .exited = options->exited,
        .context = options->context,
        .watch.data = s,
        .silence_s = options->silence_s,
        .deadline =
            options->timeout_s ? uv_now(loop) + (uint64_t)options->timeout_s * 1000 : UINT64_MAX,
        .trim_log = options->trim_log,
    };
    const WyCommand command = {.argv = options->argv, .env = options->env};
    if (!(s->child = wy_child_start(loop, &command, options->log, on_exited, s, error)))
        return NULL;
    s->progress = g_strdup(options->progress ? options->progress : options->log);
    uv_timer_init(loop, &s->watch);
    uv_timer_start(&s->watch, on_watch, WATCH_MS, WATCH_MS);
    return g_steal_pointer(&s);
}

void wy_supervisor_kill(WySupervisor *s)
{
    if (!s || !s->child)
        return;
    uv_timer_stop(&s->watch);
    wy_child_kill(s->child);
}
