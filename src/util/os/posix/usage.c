#include "wheelyard/util/os/usage.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/text.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define SAMPLE_US (G_USEC_PER_SEC / 2)
#define PROC_FILE_BYTES 65536
#define CGROUPS "/sys/fs/cgroup"
#define V2_GROUP "(?m)^0::(.*)$"

static _Atomic int64_t sampled_peak;

/* A process is listed by the thread that started it. */
static int64_t resident_pages(const char *pid)
{
    g_autofree char *statm_path = wy_path("/proc", pid, "statm");
    g_autofree char *tasks_path = wy_path("/proc", pid, "task");
    g_autoptr(GString) statm = wy_file_read_part(statm_path, 0, 256, NULL);
    const char *second = statm ? strchr(statm->str, ' ') : NULL;
    int64_t pages = second ? g_ascii_strtoll(second, NULL, 10) : 0;

    g_autoptr(GPtrArray) tasks = wy_folder_list(tasks_path);
    WY_EACH (const char, task, tasks) {
        g_autofree char *path = wy_path(tasks_path, task, "children");
        g_autoptr(GString) list = wy_file_read_part(path, 0, PROC_FILE_BYTES, NULL);
        g_autoptr(GPtrArray) children = wy_strings_split(list ? list->str : "", " ");
        WY_EACH (const char, child, children)
            pages += resident_pages(child);
    }
    return pages;
}

static void *sample(void *unused)
{
    while (true) {
        g_usleep(SAMPLE_US);
        int64_t bytes = resident_pages("self") * sysconf(_SC_PAGESIZE);
        if (bytes > sampled_peak)
            sampled_peak = bytes;
    }
    return NULL;
}

void wy_usage_watch(void)
{
    g_thread_unref(g_thread_new("usage", sample, NULL));
}

static int64_t cpu_ms(const struct rusage *usage)
{
    return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000 +
           (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1000;
}

WyUsage wy_usage_so_far(void)
{
    struct rusage own, children;
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    int64_t largest = MAX(own.ru_maxrss, children.ru_maxrss) * 1024;
    return (WyUsage){MAX(sampled_peak, largest), cpu_ms(&own) + cpu_ms(&children)};
}

static char *capture_in(const char *pattern, const char *path)
{
    g_autoptr(GString) text = wy_file_read_part(path, 0, PROC_FILE_BYTES, NULL);
    return text ? wy_capture(pattern, text->str) : NULL;
}

int64_t wy_usage_memory_kills(void)
{
    g_autofree char *v1 = capture_in("(?m)^\\d+:memory:(.*)$", "/proc/self/cgroup");
    g_autofree char *v2 = capture_in(V2_GROUP, "/proc/self/cgroup");
    g_autoptr(GPtrArray) counters = wy_strings_new();
    if (v1) {
        /* A container is told its group's full name, but sees the group as the root. */
        wy_strings_addf(counters, "/sys/fs/cgroup/memory%s/memory.oom_control", v1);
        wy_strings_add(counters, "/sys/fs/cgroup/memory/memory.oom_control");
    } else if (v2) {
        wy_strings_addf(counters, "/sys/fs/cgroup%s/memory.events", v2);
    }
    wy_strings_add(counters, "/proc/vmstat");
    WY_EACH (const char, path, counters) {
        g_autofree char *count = capture_in("(?m)^oom_kill (\\d+)$", path);
        if (count)
            return g_ascii_strtoll(count, NULL, 10);
    }
    return 0;
}

/* A whole number in a file of a control group; 0 for none, which is written as "max" or -1. */
static int64_t number_in(const char *group, const char *file, const char *pattern)
{
    g_autofree char *path = wy_path(group, file);
    g_autofree char *digits = capture_in(pattern, path);
    return digits ? g_ascii_strtoll(digits, NULL, 10) : 0;
}

static int64_t cores_of(const char *group)
{
    int64_t quota =
        number_in(group, "cpu.max", "^(\\d+) ") + number_in(group, "cpu.cfs_quota_us", "^(\\d+)");
    int64_t period =
        number_in(group, "cpu.max", " (\\d+)") + number_in(group, "cpu.cfs_period_us", "^(\\d+)");
    return period ? (quota + period - 1) / period : 0;
}

static int64_t memory_of(const char *group)
{
    return number_in(group, "memory.max", "^(\\d+)");
}

/* The lowest limit of the group that `line` finds in /proc/self/cgroup, and of those around it. */
static int64_t lowest(int64_t most, const char *root, const char *line,
                      int64_t (*limit_of)(const char *group))
{
    g_autofree char *own = capture_in(line, "/proc/self/cgroup");
    g_autofree char *group = g_strconcat(root, own, NULL);
    for (; strlen(group) >= strlen(root); wy_take(&group, g_path_get_dirname(group))) {
        int64_t limit = limit_of(group);
        most = limit ? MIN(most, limit) : most;
    }
    return most;
}

int wy_usage_cores(void)
{
    cpu_set_t allowed;
    int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : (int)g_get_num_processors();
    cores = lowest(cores, CGROUPS "/cpu", "(?m)^\\d+:cpu(?:,cpuacct)?:(.*)$", cores_of);
    return (int)lowest(cores, CGROUPS, V2_GROUP, cores_of);
}

int64_t wy_usage_limit_memory(int64_t bytes)
{
    return lowest(bytes, CGROUPS, V2_GROUP, memory_of);
}
