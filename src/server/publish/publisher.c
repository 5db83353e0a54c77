/* A sync's folder holds its target's settings, the progress that it reports, and its log. */
#include "wheelyard/server/publish/publisher.h"

#include "backend.h"
#include "wheelyard/build/runner/supervisor.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/log.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>
#include <string.h>

#define SETTINGS "order.json"
#define PROGRESS "notes"
#define LOG "log"
#define DEFAULT_ATTEMPTS 40 /* with the store's back-off, more than a day */
#define PROGRESS_PER_TICK_BYTES (128 * WY_KIB)
#define LONGEST_PAUSE_MS 10000
#define SILENCE_LIMIT_S (INT64_C(6) * 3600)

typedef struct {
    const WyPublishTarget *target;
    uint64_t next_sync;

    /* While it has a sync. */
    char *folder;
    WySupervisor *child;
    int64_t changes, progress_offset;
    uint64_t began_at;
    WySyncProgress outcome; /* only what is read from its last report */
} TargetState;

struct WyPublisher {
    uv_loop_t *loop;
    WyStore *store;
    const char *program;
    GPtrArray *targets;
    GPtrArray *states;
};

static void target_state_clear(TargetState *t)
{
    if (t->folder)
        wy_tree_remove(t->folder);
    g_free(t->folder);
    g_free(t->outcome.problem);
    *t = (TargetState){t->target};
}

static void configure(WyStore *store, const WyPublishTarget *target)
{
    g_autoptr(WyTargetReport) shown = wy_target_report_new();
    shown->name = g_strdup(target->name);
    shown->kind = g_strdup(wy_publish_backend_of(target)->kind);
    shown->place = g_strjoin("/", wy_publish_backend_place(target), target->prefix, NULL);
    shown->url = g_strdup(target->url);
    g_autoptr(json_t) parts = json_pack("[s s s? s? s?]", shown->kind, shown->place, target->url,
                                        target->api, target->tag);
    g_autofree char *identity = wy_json_text(parts);
    wy_store_configure_target(store, shown, identity, target->wheels_at);
}

WyPublisher *wy_publisher_start(uv_loop_t *loop, WyStore *store, GPtrArray *targets,
                                const char *program, GError **error)
{
    g_autoptr(WyPublisher) p = g_new(WyPublisher, 1);
    *p = (WyPublisher){loop, store, program, g_ptr_array_ref(targets),
                       g_ptr_array_new_with_free_func(g_free)};
    wy_store_begin(store);
    wy_store_unconfigure_targets(store);
    WY_EACH (const WyPublishTarget, target, targets) {
        configure(store, target);
        g_ptr_array_add(p->states, g_memdup2(&(TargetState){target}, sizeof(TargetState)));
    }
    return wy_store_commit(store, error) ? g_steal_pointer(&p) : NULL;
}

void wy_publisher_restrict(WyPublisher *p, const GPtrArray *names)
{
    for (guint i = p->states->len; i-- > 0;)
        if (!wy_strings_has(names, ((TargetState *)p->states->pdata[i])->target->name))
            g_ptr_array_remove_index(p->states, i);
}

static void on_exited(const char *how, bool timed_out, void *context)
{
    TargetState *t = context;
    t->child = NULL;
    if (timed_out)
        wy_set(&t->outcome.problem, "the sync timed out");
    if (!how || t->outcome.problem)
        return;
    g_autofree char *path = wy_path(t->folder, LOG);
    g_autoptr(GString) log = wy_file_read_part(path, 0, WY_MAX_REASON_CHARS, NULL);
    g_autofree char *words = wy_text_one_line(log ? log->str : "");
    wy_setf(&t->outcome.problem, "the sync %s%s%s", how, *words ? ": " : "", words);
}

/* Of the coordinator's secrets, a sync gets only its own target's. */
static GHashTable *environment_for(const WyPublishTarget *target)
{
    GHashTable *environment = wy_environment_for(WY_FOR_SELF | WY_FOR_NETWORK);
    const char *const sources[] = {target->user, target->secret, target->session_token};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_autofree char *variable = wy_secret_variable(sources[i]);
        if (variable)
            wy_environment_pass(environment, variable);
    }
    return environment;
}

/* The settings may hold a secret, so the folder is closed to others. */
static void begin_sync(WyPublisher *p, TargetState *t)
{
    t->folder = wy_store_scratch_path(p->store);
    t->began_at = uv_now(p->loop);
    g_autofree char *settings = wy_path(t->folder, SETTINGS);
    g_autofree char *log = wy_path(t->folder, LOG);
    g_autofree char *progress = wy_path(t->folder, PROGRESS);
    g_autoptr(GPtrArray) argv = wy_strings_of(p->program, "deliver", t->folder);
    g_autoptr(GHashTable) env = environment_for(t->target);
    const WySupervision options = {.argv = argv,
                                   .env = env,
                                   .log = log,
                                   .silence_s = SILENCE_LIMIT_S,
                                   .progress = progress,
                                   .exited = on_exited,
                                   .context = t};
    g_autoptr(GError) error = NULL;
    if ((g_mkdir(t->folder, 0700) == 0 || wy_fail_errno(&error, "make", t->folder)) &&
        wy_record_save(&wy_publish_target_type, t->target, settings, &error))
        t->child = wy_supervisor_start(p->loop, &options, &error);
    if (error)
        wy_set(&t->outcome.problem, error->message);
}

static void commit(WyStore *store)
{
    GError *error = NULL;
    if (!wy_store_commit(store, &error))
        wy_store_fail(store, error);
}

/* Stores the next of the child's whole lines, and says whether there were any. */
static bool store_progress(WyPublisher *p, TargetState *t)
{
    g_autofree char *path = wy_path(t->folder, PROGRESS);
    g_autoptr(GString) piece =
        wy_file_read_part(path, t->progress_offset, PROGRESS_PER_TICK_BYTES, NULL);
    char *end = piece ? strrchr(piece->str, '\n') : NULL;
    if (!end)
        return false;
    *end = '\0';
    t->progress_offset += end + 1 - piece->str;

    g_autoptr(GPtrArray) lines = wy_strings_split(piece->str, "\n");
    wy_store_begin(p->store);
    WY_EACH (const char, line, lines) {
        g_autoptr(WySyncProgress) update = wy_record_from_text(&wy_sync_progress_type, line, NULL);
        if (!update)
            continue;
        wy_store_save_sync_progress(p->store, t->target->name, update);
        t->outcome.quiet_until = update->quiet_until;
        t->outcome.resume_at = update->resume_at;
        if (update->problem)
            wy_set(&t->outcome.problem, update->problem);
        if (update->receipt && update->receipt->problem)
            wy_log("target %s: %s", t->target->name, update->receipt->problem);
    }
    commit(p->store);
    return true;
}

static void end_sync(WyPublisher *p, TargetState *t)
{
    const WyPublishTarget *target = t->target;
    wy_store_begin(p->store);
    wy_store_end_sync(p->store, target->name, t->changes, &t->outcome,
                      target->attempts ? target->attempts : DEFAULT_ATTEMPTS);
    commit(p->store);
    wy_log("target %s: %s", target->name, t->outcome.problem ? t->outcome.problem : "synced");
    /* While wheels stream in, pages are then written for several at a time. */
    uint64_t took = uv_now(p->loop) - t->began_at;
    target_state_clear(t);
    t->next_sync = uv_now(p->loop) + MIN(took / 2, LONGEST_PAUSE_MS);
}

void wy_publisher_tick(WyPublisher *p)
{
    WY_EACH (TargetState, t, p->states) {
        if (t->folder) {
            if (!store_progress(p, t) && !t->child)
                end_sync(p, t);
        } else if (uv_now(p->loop) >= t->next_sync &&
                   (t->changes = wy_store_target_due(p->store, t->target->name))) {
            begin_sync(p, t);
        }
    }
}

void wy_publisher_stop(WyPublisher *p)
{
    WY_EACH (TargetState, t, p->states)
        wy_supervisor_kill(t->child);
}

void wy_publisher_free(WyPublisher *p)
{
    WY_EACH (TargetState, t, p->states)
        target_state_clear(t);
    g_ptr_array_unref(p->states);
    g_ptr_array_unref(p->targets);
    g_free(p);
}

/* The child's side. */

static void write_progress(const WySyncProgress *update, void *file)
{
    g_autofree char *line = wy_record_to_text(&wy_sync_progress_type, update);
    fprintf(file, "%s\n", line);
    fflush(file);
}

bool wy_publisher_sync_main(const char *folder, GError **error)
{
    wy_process_follow_parent();
    g_autofree char *settings = wy_path(folder, SETTINGS);
    g_autofree char *progress_path = wy_path(folder, PROGRESS);
    g_autofree char *scratch = g_path_get_dirname(folder);
    g_autofree char *state = g_path_get_dirname(scratch);
    g_autoptr(WyPublishTarget) target = wy_record_load(&wy_publish_target_type, settings, error);
    g_remove(settings);
    g_autoptr(FILE) progress = target ? wy_file_open(progress_path, "wb", error) : NULL;
    g_autoptr(WyStore) store = progress ? wy_store_open(state, WY_STORE_READ, error) : NULL;
    return store && wy_sync_run(store, target, folder, write_progress, progress, error) &&
           (!ferror(progress) || wy_fail_errno(error, "write", progress_path));
}
