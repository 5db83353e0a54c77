/*
 * Slurm, through its commands. Its word is taken only for which jobs there are: a job that it calls
 * completed may not have run.
 */
#include "cluster.h"

#include "wheelyard/build/runner/supervisor.h"
#include "wheelyard/protocol/secrets.h"
#include "wheelyard/util/base/file.h"

#define COMMAND_TIMEOUT_S 120

typedef struct {
    WyCluster base;
    char *job_name, *output, *script;
    WySupervisor *child;
    char *command; /* that the child runs */
    bool stopped;
} Slurm;

static WyCluster *slurm_open(const WyCluster *base)
{
    const WyPoolHost *host = base->host;
    Slurm *slurm = g_new(Slurm, 1);
    *slurm = (Slurm){*base, g_strdup_printf("wheelyard-%s-%.8s", base->config->name, host->farm),
                     wy_store_scratch_path(host->store), wy_store_scratch_path(host->store)};
    return &slurm->base;
}

static void slurm_stop(WyCluster *cluster)
{
    Slurm *slurm = (Slurm *)cluster;
    slurm->stopped = true;
    wy_supervisor_kill(slurm->child);
}

static void slurm_free(WyCluster *cluster)
{
    Slurm *slurm = (Slurm *)cluster;
    g_free(slurm->job_name);
    g_free(slurm->output);
    g_free(slurm->script);
    g_free(slurm->command);
    g_free(slurm);
}

/* It is masked before it is cut, since half a secret would not be found. */
static char *last_words(const WyCluster *cluster, const char *path)
{
    const int64_t shown = WY_MAX_REASON_CHARS / 2, read = shown + WY_MAX_SECRET_PIECE_BYTES;
    g_autoptr(GString) said =
        wy_file_read_part(path, MAX(wy_file_size(path) - read, 0), read, NULL);
    if (!said)
        return NULL;
    wy_pool_config_mask(cluster->config, said->str, said->len);
    return g_strdup(said->str + MAX((gssize)said->len - shown, 0));
}

static GPtrArray *read_jobs(const Slurm *slurm, GError **error)
{
    g_autoptr(GString) table = wy_file_read(slurm->output, WY_MAX_OUTPUT_BYTES, error);
    if (!table)
        return NULL;
    g_autoptr(GPtrArray) lines = wy_strings_split(table->str, "\n");
    GPtrArray *jobs = wy_record_list(&wy_cluster_job_type);
    WY_EACH (const char, line, lines) {
        g_autoptr(GPtrArray) words = wy_captures("^(\\d+) ([A-Z_]+) (\\S+)$", line);
        if (!words)
            continue;
        WyClusterJob *job = wy_cluster_job_new();
        *job = (WyClusterJob){g_strdup(words->pdata[1]), g_strdup(words->pdata[3]),
                              g_strdup(slurm->base.config->name),
                              g_str_equal(words->pdata[2], "PENDING") ? WY_CLUSTER_JOB_PENDING
                                                                      : WY_CLUSTER_JOB_RUNNING};
        g_ptr_array_add(jobs, job);
    }
    return jobs;
}

static void on_exited(const char *how, bool timed_out, void *context)
{
    Slurm *slurm = context;
    slurm->child = NULL;
    remove(slurm->script);
    if (slurm->stopped)
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *said = how ? last_words(&slurm->base, slurm->output) : NULL;
    if (how)
        wy_error_set(&error, WY_ERROR_FAILED, "%s %s%s%s", slurm->command, how,
                     said && *said ? ": " : "", said ? said : "");
    g_autoptr(GPtrArray) jobs =
        !how && g_str_equal(slurm->command, "squeue") ? read_jobs(slurm, &error) : NULL;
    slurm->base.done(slurm->base.context, jobs, error ? error->message : NULL);
}

static void run(Slurm *slurm, const GPtrArray *argv)
{
    g_autoptr(GError) error = NULL;
    remove(slurm->output);
    /* sbatch hands all of its variables on to the job. */
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_SLURM);
    const WySupervision options = {.argv = argv,
                                   .env = env,
                                   .log = slurm->output,
                                   .timeout_s = COMMAND_TIMEOUT_S,
                                   .exited = on_exited,
                                   .context = slurm};
    wy_set(&slurm->command, argv->pdata[0]);
    slurm->child = wy_supervisor_start(slurm->base.host->loop, &options, &error);
    if (slurm->child)
        return;
    remove(slurm->script);
    slurm->base.done(slurm->base.context, NULL, error->message);
}

static void slurm_list(WyCluster *cluster)
{
    Slurm *slurm = (Slurm *)cluster;
    g_autoptr(GPtrArray) argv = wy_strings_of("squeue", "--me", "--all", "--noheader",
                                              "--format=%i %T %k", "--name", slurm->job_name);
    run(slurm, argv);
}

/* One that has started meanwhile is left to exit by itself. */
static void slurm_remove(WyCluster *cluster, const GPtrArray *ids)
{
    g_autoptr(GPtrArray) argv = wy_strings_of("scancel", "--state=PENDING");
    wy_strings_extend(argv, ids);
    run((Slurm *)cluster, argv);
}

static char *log_path(const WyCluster *cluster, const char *worker)
{
    g_autofree char *name = g_strconcat(worker, ".log", NULL);
    g_autofree char *path = wy_path(wy_store_folder(cluster->host->store), WY_STATE_POOLS, name);
    return g_canonicalize_filename(path, NULL);
}

static char *script_for(const WyCluster *cluster, const GPtrArray *arguments, const char *token)
{
    const WyPoolConfig *config = cluster->config;
    g_autofree char *folder = g_path_get_dirname(cluster->host->program);
    g_autofree char *beside = wy_path(folder, "wheelyard-worker");
    g_autoptr(GPtrArray) argv = wy_strings_of(config->program ? config->program : beside);
    wy_strings_extend(argv, arguments);

    /* The token is in no argument or variable that Slurm shows, and Slurm's copy of this goes. */
    g_autofree char *setup = wy_strings_join(config->setup, "\n");
    g_autofree char *command = wy_text_shell_line(argv);
    return g_strdup_printf("#!/bin/bash\nset -e\nrm -f -- \"$0\" 2>/dev/null || true\n"
                           "unset SLURM_JWT\n%s\n"
                           "WHEELYARD_WORKER_TOKEN=%s exec %s\n",
                           setup, token, command);
}

static void slurm_start(WyCluster *cluster, const char *worker, const GPtrArray *arguments,
                        const char *token)
{
    Slurm *slurm = (Slurm *)cluster;
    g_autoptr(GError) error = NULL;
    g_autofree char *log = log_path(cluster, worker);
    g_autofree char *folder = g_path_get_dirname(log);
    g_autofree char *script = script_for(cluster, arguments, token);
    if (!wy_folder_make(folder, &error) ||
        !g_file_set_contents_full(slurm->script, script, -1, G_FILE_SET_CONTENTS_NONE, 0600,
                                  &error)) {
        cluster->done(cluster->context, NULL, error->message);
        return;
    }

    g_autoptr(GPtrArray) argv = wy_strings_of("sbatch", "--output", log);
    wy_strings_extend(argv, cluster->config->sbatch);
    wy_strings_addf(argv, "--job-name=%s", slurm->job_name);
    wy_strings_addf(argv, "--comment=%s", worker);
    wy_strings_add(argv, slurm->script);
    run(slurm, argv);
}

static char *slurm_take_output(WyCluster *cluster, const char *worker)
{
    g_autofree char *log = log_path(cluster, worker);
    char *said = last_words(cluster, log);
    remove(log);
    return said;
}

const WyClusterKind wy_slurm_cluster = {
    .name = "Slurm",
    .open = slurm_open,
    .stop = slurm_stop,
    .free = slurm_free,
    .list = slurm_list,
    .start = slurm_start,
    .remove = slurm_remove,
    .take_output = slurm_take_output,
};
