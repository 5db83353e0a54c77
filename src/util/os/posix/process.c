/*
 * Signalling a process group is not enough to end a build: ninja gives each compiler a group of its
 * own, and a compile server starts a new session. So descendants are found in /proc, and the root
 * of a job is a subreaper, which keeps orphans among its descendants.
 */
#include "../platform.h"

#include "wheelyard/util/base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

const unsigned wy_platform_child_flags = UV_PROCESS_DETACHED;

/* /proc has all that is needed. */
WyProcessGroup *wy_process_group_create(const uv_process_t *child)
{
    return NULL;
}

void wy_process_group_release(WyProcessGroup *group)
{
}

char *wy_platform_crash(int64_t status, int signal)
{
    return signal ? g_strdup(g_strsignal(signal)) : NULL;
}

typedef struct {
    int pid, parent, session;
} Process;

static GArray *list_processes(void)
{
    GArray *processes = g_array_new(false, false, sizeof(Process));
    g_autoptr(GPtrArray) names = wy_folder_list("/proc");
    WY_EACH (const char, name, names) {
        if (!g_ascii_isdigit(*name))
            continue;
        g_autofree char *path = wy_path("/proc", name, "stat");
        g_autoptr(GString) stat = wy_file_read_part(path, 0, 512, NULL);
        /* "PID (NAME) STATE PARENT GROUP SESSION ...", where NAME may hold anything. */
        char *at = stat ? strrchr(stat->str, ')') : NULL;
        if (!at || strlen(at) < 4)
            continue;
        Process process = {.pid = (int)strtol(name, NULL, 10)};
        process.parent = (int)strtol(at + 3, &at, 10);
        strtol(at, &at, 10);
        process.session = (int)strtol(at, NULL, 10);
        g_array_append_val(processes, process);
    }
    return processes;
}

/* Freezes the descendants that are not frozen yet. Returns whether it found any. */
static bool freeze_newcomers(int root, GHashTable *frozen)
{
    guint before = g_hash_table_size(frozen);
    g_autoptr(GArray) processes = list_processes();
    for (guint i = 0; i < processes->len; i++) {
        const Process *process = &g_array_index(processes, Process, i);
        bool related = process->parent == root || process->session == root ||
                       g_hash_table_contains(frozen, GINT_TO_POINTER(process->parent));
        if (related && process->pid != root &&
            g_hash_table_add(frozen, GINT_TO_POINTER(process->pid)))
            kill(process->pid, SIGSTOP);
    }
    return g_hash_table_size(frozen) > before;
}

static void kill_member(void *pid, void *value, void *unused)
{
    kill(GPOINTER_TO_INT(pid), SIGKILL);
}

void wy_process_kill_descendants(int pid)
{
    /* A frozen process starts no other, and keeps its children where they can be found. */
    g_autoptr(GHashTable) frozen = g_hash_table_new(NULL, NULL);
    siginfo_t unreaped;
    if (waitid(P_PID, (id_t)pid, &unreaped, WEXITED | WNOHANG | WNOWAIT) == 0)
        kill(pid, SIGSTOP);
    while (freeze_newcomers(pid, frozen))
        continue;
    g_hash_table_foreach(frozen, kill_member, NULL);
}

static void *watch_lifeline(void *unused)
{
    char byte;
    while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
        continue;
    /* The main thread may start one more command when it sees the last one die. */
    wy_process_kill_descendants(getpid());
    kill(0, SIGKILL);
    _exit(EXIT_FAILURE); /* the first process of a container is deaf to its own signals */
}

void wy_process_follow_parent(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (getsid(0) == getpid())
        g_thread_unref(g_thread_new("lifeline", watch_lifeline, NULL));
}
