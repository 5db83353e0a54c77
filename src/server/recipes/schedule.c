#include "wheelyard/server/recipes/schedule.h"

#include "wheelyard/build/runner/supervisor.h"
#include "wheelyard/build/source/upstream.h"
#include "wheelyard/server/recipes/sync.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/log.h"
#include "wheelyard/util/os/tree.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_EVERY_S 3600
#define TIMEOUT_S 3600
#define MAX_LOG_BYTES (64 * WY_KIB)

static const WyField wy_recipes_config_fields[] = {
    WY_FIELD(WyRecipesConfig, folder),
    WY_FIELD_WITH(WyRecipesConfig, git, .parse = wy_parse_location),
    WY_FIELD(WyRecipesConfig, ref),
    WY_FIELD(WyRecipesConfig, subdir),
    WY_FIELD(WyRecipesConfig, torch_index),
    WY_FIELD_WITH(WyRecipesConfig, every, .parse_int = wy_text_parse_duration),
    WY_FIELD(WyRecipesConfig, max_cells),
    {0},
};
WY_DEFINE_RECORD(WyRecipesConfig, wy_recipes_config);

bool wy_recipes_config_check(WyRecipesConfig *config, const WyYaml *node, GError **error)
{
    if (!config)
        return true;
    if (!config->folder == !config->git)
        return wy_yaml_fail(node, error, "\"recipes\" needs exactly one of folder and git");
    if (config->folder && (config->ref || config->subdir))
        return wy_yaml_fail(node, error, "\"ref\" and \"subdir\" go with git; remove them");

    g_autofree char *file = g_canonicalize_filename(node->file, NULL);
    g_autofree char *beside = g_path_get_dirname(file);
    if (config->folder)
        wy_take(&config->folder, g_canonicalize_filename(config->folder, beside));
    if (wy_source_git_is_local(&(WySourceSpec){.git = config->git}))
        wy_take(&config->git, g_canonicalize_filename(config->git, beside));
    if (config->torch_index && !strstr(config->torch_index, "://"))
        wy_take(&config->torch_index, g_canonicalize_filename(config->torch_index, beside));
    return true;
}

struct WySyncSchedule {
    WyStore *store;
    const WyRecipesConfig *config;
    const char *program;
    uv_timer_t timer;
    WySupervisor *child;
    char *scratch; /* the child's log and temporary files */
    char *said;    /* what the last one printed */
    bool stopped;
};

static void on_closed(uv_handle_t *timer)
{
    WySyncSchedule *s = timer->data;
    g_free(s->said);
    g_free(s);
}

/* A farm with nothing to do, or with the same trouble every hour, says so once. */
static void log_output(WySyncSchedule *s)
{
    g_autofree char *path = wy_path(s->scratch, "log");
    g_autoptr(GString) log = wy_file_read_part(path, 0, MAX_LOG_BYTES, NULL);
    if (!log || wy_equal(log->str, s->said))
        return;
    wy_set(&s->said, log->str);
    g_autoptr(GPtrArray) lines = wy_strings_split(log->str, "\n");
    WY_EACH (const char, line, lines) {
        g_autofree char *redacted = wy_text_redact(line);
        g_autofree char *plain = wy_text_one_line(redacted);
        wy_log("sync: %s", plain);
    }
}

static void note_problem(WySyncSchedule *s, const char *how)
{
    g_autofree char *problem = g_strconcat("the sync ", how, NULL);
    g_autoptr(GError) error = NULL;
    wy_log("%s", problem);
    wy_store_begin(s->store);
    wy_sync_note_problem(s->store, problem);
    if (!wy_store_commit(s->store, &error))
        wy_log("sync: %s", error->message);
}

static void on_due(uv_timer_t *timer);

static void on_exited(const char *how, bool timed_out, void *context)
{
    WySyncSchedule *s = context;
    s->child = NULL;
    log_output(s);
    /* One that exits by itself has noted its own problem. */
    if (!s->stopped && how && (timed_out || !g_str_has_prefix(how, "exited")))
        note_problem(s, timed_out ? "timed out" : how);
    wy_tree_remove(s->scratch);
    g_clear_pointer(&s->scratch, g_free);
    if (s->stopped)
        uv_close((uv_handle_t *)&s->timer, on_closed);
    else
        uv_timer_start(&s->timer, on_due,
                       1000 * (uint64_t)(s->config->every ? s->config->every : DEFAULT_EVERY_S), 0);
}

static GPtrArray *command_of(const WySyncSchedule *s)
{
    const WyRecipesConfig *config = s->config;
    GPtrArray *argv =
        wy_strings_of(s->program, "sync", "--scheduled", "--state", wy_store_folder(s->store));
    if (config->git)
        wy_strings_addf(argv, "--ref=%s", config->ref ? config->ref : "HEAD");
    if (config->subdir)
        wy_strings_addf(argv, "--subdir=%s", config->subdir);
    if (config->max_cells)
        wy_strings_addf(argv, "--max-cells=%" PRId64, config->max_cells);
    wy_strings_add(argv, config->git ? config->git : config->folder);
    return argv;
}

static GHashTable *environment_of(const WySyncSchedule *s)
{
    GHashTable *env = wy_environment_for(WY_FOR_SELF | WY_FOR_UV);
    wy_environment_pass(env, "WHEELYARD_SOURCES");
    wy_environment_pass(env, "WHEELYARD_MIRROR");
    wy_environment_pass(env, WY_TORCH_INDEX_VARIABLE);
    /* Not as a flag: anybody can read a command line, and this URL may hold a password. */
    if (s->config->torch_index)
        wy_map_set(env, WY_TORCH_INDEX_VARIABLE, s->config->torch_index);
    wy_map_set(env, "TMPDIR", s->scratch);
    return env;
}

static void on_due(uv_timer_t *timer)
{
    WySyncSchedule *s = timer->data;
    s->scratch = wy_store_scratch_path(s->store);
    g_autofree char *log = wy_path(s->scratch, "log");
    g_autoptr(GPtrArray) argv = command_of(s);
    g_autoptr(GHashTable) env = environment_of(s);
    const WySupervision options = {
        argv, env, log, .timeout_s = TIMEOUT_S, .exited = on_exited, .context = s};
    g_autoptr(GError) error = NULL;
    if (wy_folder_make(s->scratch, &error) &&
        (s->child = wy_supervisor_start(timer->loop, &options, &error)))
        return;
    g_autofree char *how = g_strconcat("could not start: ", error->message, NULL);
    on_exited(how, false, s);
}

WySyncSchedule *wy_sync_schedule_start(uv_loop_t *loop, WyStore *store,
                                       const WyRecipesConfig *config, const char *program)
{
    WySyncSchedule *s = g_new(WySyncSchedule, 1);
    *s = (WySyncSchedule){store, config, program, .timer.data = s};
    uv_timer_init(loop, &s->timer);
    uv_timer_start(&s->timer, on_due, 0, 0);
    return s;
}

void wy_sync_schedule_stop(WySyncSchedule *s)
{
    s->stopped = true;
    if (s->child)
        wy_supervisor_kill(s->child);
    else
        uv_close((uv_handle_t *)&s->timer, on_closed);
}
