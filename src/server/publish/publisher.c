/* A delivery's folder holds the order that it was given, the notes that it writes, and its log. */
#include "wheelyard/server/publish/publisher.h"

#include "backend.h"
#include "wheelyard/build/runner/supervisor.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/base/log.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>
#include <string.h>

#define ORDER "order.json"
#define NOTES "notes"
#define LOG "log"
#define DEFAULT_ATTEMPTS 40 /* with the store's back-off, more than a day */
#define NOTES_PER_TICK_BYTES (128 * WY_KIB)
#define LONGEST_REST_MS 10000
#define SILENCE_LIMIT_S (6 * 3600)

typedef struct {
    const WyPublishTarget *target;
    uint64_t rests_until;

    /* While it has a delivery. */
    char *folder;
    WySupervisor *child;
    int64_t changes, notes_offset;
    uint64_t began_at;
    int64_t quiet_until, resume_at;
    char *problem;
} Lane;

struct WyPublisher {
    uv_loop_t *loop;
    WyStore *store;
    const char *program;
    GPtrArray *targets;
    GPtrArray *lanes;
};

static void lane_clear(Lane *lane)
{
    if (lane->folder)
        wy_tree_remove(lane->folder);
    g_free(lane->folder);
    g_free(lane->problem);
    *lane = (Lane){lane->target};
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
        g_ptr_array_add(p->lanes, g_memdup2(&(Lane){target}, sizeof(Lane)));
    }
    return wy_store_commit(store, error) ? g_steal_pointer(&p) : NULL;
}

void wy_publisher_restrict(WyPublisher *p, const GPtrArray *names)
{
    for (guint i = p->lanes->len; i-- > 0;)
        if (!wy_strings_has(names, ((Lane *)p->lanes->pdata[i])->target->name))
            g_ptr_array_remove_index(p->lanes, i);
}

static void on_exited(const char *how, bool timed_out, void *context)
{
    Lane *lane = context;
    lane->child = NULL;
    if (timed_out)
        wy_set(&lane->problem, "the delivery timed out");
    if (!how || lane->problem)
        return;
    g_autofree char *path = wy_path(lane->folder, LOG);
    g_autoptr(GString) log = wy_file_read_part(path, 0, WY_MAX_REASON_CHARS, NULL);
    g_autofree char *words = wy_text_one_line(log ? log->str : "");
    wy_setf(&lane->problem, "the delivery %s%s%s", how, *words ? ": " : "", words);
}

/* Of the coordinator's secrets, a delivery gets only its own target's. */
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

/* The order may hold a secret, so its folder is closed to others. */
static void begin_delivery(WyPublisher *p, Lane *lane)
{
    lane->folder = wy_store_scratch_path(p->store);
    lane->began_at = uv_now(p->loop);
    g_autofree char *order = wy_path(lane->folder, ORDER);
    g_autofree char *log = wy_path(lane->folder, LOG);
    g_autofree char *notes = wy_path(lane->folder, NOTES);
    g_autoptr(GPtrArray) argv = wy_strings_of(p->program, "deliver", lane->folder);
    g_autoptr(GHashTable) env = environment_for(lane->target);
    const WySupervision options = {.argv = argv,
                                   .env = env,
                                   .log = log,
                                   .silence_s = SILENCE_LIMIT_S,
                                   .progress = notes,
                                   .exited = on_exited,
                                   .context = lane};
    g_autoptr(GError) error = NULL;
    if ((g_mkdir(lane->folder, 0700) == 0 || wy_fail_errno(&error, "make", lane->folder)) &&
        wy_record_save(&wy_publish_target_type, lane->target, order, &error))
        lane->child = wy_supervisor_start(p->loop, &options, &error);
    if (error)
        wy_set(&lane->problem, error->message);
}

static void commit(WyStore *store)
{
    GError *error = NULL;
    if (!wy_store_commit(store, &error))
        wy_store_fail(store, error);
}

/* Stores the next of the child's whole lines, and says whether there were any. */
static bool take_notes(WyPublisher *p, Lane *lane)
{
    g_autofree char *path = wy_path(lane->folder, NOTES);
    g_autoptr(GString) piece =
        wy_file_read_part(path, lane->notes_offset, NOTES_PER_TICK_BYTES, NULL);
    char *end = piece ? strrchr(piece->str, '\n') : NULL;
    if (!end)
        return false;
    *end = '\0';
    lane->notes_offset += end + 1 - piece->str;

    g_autoptr(GPtrArray) lines = wy_strings_split(piece->str, "\n");
    wy_store_begin(p->store);
    WY_EACH (const char, line, lines) {
        g_autoptr(WySyncProgress) note = wy_record_from_text(&wy_sync_progress_type, line, NULL);
        if (!note)
            continue;
        wy_store_save_sync_progress(p->store, lane->target->name, note);
        lane->quiet_until = note->quiet_until;
        lane->resume_at = note->resume_at;
        if (note->problem)
            wy_set(&lane->problem, note->problem);
        if (note->receipt && note->receipt->problem)
            wy_log("target %s: %s", lane->target->name, note->receipt->problem);
    }
    commit(p->store);
    return true;
}

static void end_delivery(WyPublisher *p, Lane *lane)
{
    const WyPublishTarget *target = lane->target;
    const WySyncProgress last = {
        .quiet_until = lane->quiet_until, .resume_at = lane->resume_at, .problem = lane->problem};
    wy_store_begin(p->store);
    wy_store_end_sync(p->store, target->name, lane->changes, &last,
                      target->attempts ? target->attempts : DEFAULT_ATTEMPTS);
    commit(p->store);
    wy_log("target %s: %s", target->name, lane->problem ? lane->problem : "delivered");
    /* While wheels stream in, pages are then written for several at a time. */
    uint64_t took = uv_now(p->loop) - lane->began_at;
    lane_clear(lane);
    lane->rests_until = uv_now(p->loop) + MIN(took / 2, LONGEST_REST_MS);
}

static void watch(WyPublisher *p, Lane *lane)
{
    if (!take_notes(p, lane) && !lane->child)
        end_delivery(p, lane);
}

void wy_publisher_tick(WyPublisher *p)
{
    WY_EACH (Lane, lane, p->lanes) {
        if (lane->folder)
            watch(p, lane);
        else if (uv_now(p->loop) >= lane->rests_until &&
                 (lane->changes = wy_store_target_due(p->store, lane->target->name)))
            begin_delivery(p, lane);
    }
}

void wy_publisher_stop(WyPublisher *p)
{
    WY_EACH (Lane, lane, p->lanes)
        wy_supervisor_kill(lane->child);
}

void wy_publisher_free(WyPublisher *p)
{
    WY_EACH (Lane, lane, p->lanes)
        lane_clear(lane);
    g_ptr_array_unref(p->lanes);
    g_ptr_array_unref(p->targets);
    g_free(p);
}

/* The child's side. */

static void write_note(const WySyncProgress *note, void *file)
{
    g_autofree char *line = wy_record_to_text(&wy_sync_progress_type, note);
    fprintf(file, "%s\n", line);
    fflush(file);
}

bool wy_publisher_sync_main(const char *folder, GError **error)
{
    wy_process_follow_parent();
    g_autofree char *order = wy_path(folder, ORDER);
    g_autofree char *notes_path = wy_path(folder, NOTES);
    g_autofree char *scratch = g_path_get_dirname(folder);
    g_autofree char *state = g_path_get_dirname(scratch);
    g_autoptr(WyPublishTarget) target = wy_record_load(&wy_publish_target_type, order, error);
    g_remove(order);
    g_autoptr(FILE) notes = target ? wy_file_open(notes_path, "wb", error) : NULL;
    g_autoptr(WyStore) store = notes ? wy_store_open(state, WY_STORE_READ, error) : NULL;
    return store && wy_sync_run(store, target, folder, write_note, notes, error) &&
           (!ferror(notes) || wy_fail_errno(error, "write", notes_path));
}
