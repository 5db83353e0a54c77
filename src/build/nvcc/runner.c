#include "private.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/os/process.h"
#include "wheelyard/util/os/usage.h"

#include <inttypes.h>
#include <string.h>

#define KEY_FORMAT "nvcc step 1"
#define CANNOT_RUN 127

/* The runners of one compile share its store. */
static GMutex store_lock;

WyNvccMark wy_runner_mark(const WyNvccRunner *runner)
{
    return (WyNvccMark){runner->log->len, runner->cost_ms, runner->saved_ms};
}

void wy_runner_rewind(WyNvccRunner *runner, WyNvccMark mark)
{
    g_string_truncate(runner->log, mark.log_length);
    runner->cost_ms = mark.cost_ms;
    runner->saved_ms = mark.saved_ms;
    runner->status = 0;
}

bool wy_runner_fail(WyNvccRunner *runner, const GError *error)
{
    g_string_append_printf(runner->log, "wheelyard's nvcc: error: %s\n", error->message);
    runner->status = CANNOT_RUN;
    return false;
}

static bool run(WyNvccRunner *runner, const WyCommand *command)
{
    int64_t start = g_get_monotonic_time(), cpu_ms = wy_usage_so_far().cpu_ms;
    g_autoptr(GError) error = NULL;
    g_autoptr(WyExit) exit = wy_command_run(command, &error);
    if (!exit)
        return wy_runner_fail(runner, error);

    /* The first counts the other threads' steps too, and the second counts time spent waiting. */
    int64_t used_ms = wy_usage_so_far().cpu_ms - cpu_ms;
    int64_t elapsed_ms = (g_get_monotonic_time() - start) / 1000;
    runner->cost_ms += MIN(used_ms, elapsed_ms);
    g_string_append_len(runner->log, exit->log->str, (gssize)exit->log->len);
    if (exit->signal) {
        g_autofree char *name = g_path_get_basename(command->argv->pdata[0]);
        g_string_append_printf(runner->log, "nvcc error   : '%s' died due to signal %d\n", name,
                               exit->signal);
    }
    runner->status = exit->signal ? 128 + exit->signal : (int)exit->status;
    return runner->status == 0;
}

bool wy_runner_run(WyNvccRunner *runner, const GPtrArray *argv, const char *folder)
{
    return run(runner, &(WyCommand){argv, runner->dry_run->env, folder});
}

bool wy_runner_run_stage(WyNvccRunner *runner, const GPtrArray *argv)
{
    g_autoptr(GHashTable) env = wy_map_copy(runner->dry_run->env);
    wy_map_set(env, "NVVMCCWIZ", "553282");
    return run(runner, &(WyCommand){argv, env});
}

char *wy_runner_key(const WyNvccRunner *runner, const GPtrArray *argv, const GPtrArray *hashes)
{
    g_autoptr(WyHash) hash = wy_hash_new();
    g_autofree char *program = g_path_get_basename(argv->pdata[0]);
    g_autofree char *inputs = wy_strings_join(hashes, " ");
    wy_hash_add_text(hash, KEY_FORMAT);
    wy_hash_add_text(hash, runner->call->identity);
    wy_hash_add_text(hash, program);
    wy_hash_add_text(hash, inputs);
    for (guint i = 1; i < argv->len; i++) {
        g_autofree char *word = wy_replace(argv->pdata[i], runner->dry_run->folder, "");
        wy_hash_add_text(hash, word);
    }
    return wy_hash_hex(hash);
}

/* The files of an entry: first the cost and the messages, then the step's own. */
static GPtrArray *entry_paths(const WyNvccRunner *runner, const char *key, const GPtrArray *paths)
{
    GPtrArray *all = wy_strings_new();
    wy_strings_addf(all, "%s/%s.notes", runner->dry_run->folder, key);
    wy_strings_extend(all, paths);
    return all;
}

void wy_runner_save(WyNvccRunner *runner, const char *key, const GPtrArray *paths, WyNvccMark since)
{
    g_autoptr(GPtrArray) all = entry_paths(runner, key, paths);
    g_autofree char *notes = g_strdup_printf("%" PRId64 "\n%s", runner->cost_ms - since.cost_ms,
                                             runner->log->str + since.log_length);
    if (!wy_intermediate_write(all->pdata[0], notes, -1, NULL))
        return;
    g_mutex_lock(&store_lock);
    wy_result_store_put(runner->call->store, key, all);
    g_mutex_unlock(&store_lock);
}

bool wy_runner_load(WyNvccRunner *runner, const char *key, const GPtrArray *paths)
{
    g_autoptr(GPtrArray) all = entry_paths(runner, key, paths);
    g_mutex_lock(&store_lock);
    bool found = wy_result_store_get(runner->call->store, key, all);
    g_mutex_unlock(&store_lock);
    g_autoptr(GString) notes =
        found ? wy_file_read(all->pdata[0], WY_MAX_METADATA_BYTES, NULL) : NULL;
    const char *messages = notes ? strchr(notes->str, '\n') : NULL;
    if (!messages)
        return false;
    int64_t cost_ms = g_ascii_strtoll(notes->str, NULL, 10);
    runner->cost_ms += cost_ms;
    runner->saved_ms += cost_ms;
    g_string_append(runner->log, messages + 1);
    return true;
}
