/* What Kubernetes says of a Job and its pod, as a pool needs it. */
#include "private.h"

#include <inttypes.h>
#include <string.h>

#define EACH_ITEM(item, array)                                                                     \
    for (size_t item##_index = 0; ((item) = json_array_get(array, item##_index)); item##_index++)

static const json_t *at(const json_t *object, const char *section, const char *key)
{
    return json_object_get(json_object_get(object, section), key);
}

static const char *text_in(const json_t *object, const char *key)
{
    const char *text = wy_json_get_string(object, key);
    return text ? text : "";
}

static const char *label_of(const json_t *object, const char *name)
{
    return wy_json_get_string(at(object, "metadata", "labels"), name);
}

/* `status` is "True" or "False". */
static const json_t *condition(const json_t *object, const char *type, const char *status)
{
    const json_t *item;
    EACH_ITEM (item, at(object, "status", "conditions"))
        if (g_str_equal(text_in(item, "type"), type) &&
            g_str_equal(text_in(item, "status"), status))
            return item;
    return NULL;
}

/* `state` is waiting, running or terminated. A cluster may have added containers of its own. */
static const json_t *worker_in_state(const json_t *pod, const char *state)
{
    const json_t *item;
    EACH_ITEM (item, at(pod, "status", "containerStatuses"))
        if (g_str_equal(text_in(item, "name"), "worker"))
            return at(item, "state", state);
    return NULL;
}

const json_t *wy_kube_pod_of(const json_t *job, const json_t *pods)
{
    const json_t *pod;
    EACH_ITEM (pod, json_object_get(pods, "items"))
        if (wy_equal(label_of(pod, WY_KUBE_WORKER_LABEL), label_of(job, WY_KUBE_WORKER_LABEL)))
            return pod;
    return NULL;
}

static bool is_evicted(const json_t *job, const json_t *pod, bool finished)
{
    if (at(job, "metadata", "deletionTimestamp") || at(pod, "metadata", "deletionTimestamp"))
        return true;
    if (!pod)
        return finished;
    /* A pod itself has a reason only when its node has refused or ended it, as with Evicted. */
    bool failed = wy_equal(json_string_value(at(pod, "status", "phase")), "Failed");
    return failed && (condition(pod, "DisruptionTarget", "True") || at(pod, "status", "reason"));
}

static char *describe_exit(const json_t *terminated)
{
    int64_t status = wy_json_get_int(terminated, "exitCode");
    if (g_str_equal(text_in(terminated, "reason"), "OOMKilled"))
        return g_strdup(
            "its pod ran out of memory; raise the pool's memory, or build.memory_per_job");
    if (!status)
        return NULL;
    g_autofree char *last_line = wy_capture("([^\\n]+)\\s*\\z", text_in(terminated, "message"));
    return g_strdup_printf("it exited with status %" PRId64 "%s%s", status, last_line ? ": " : "",
                           last_line ? last_line : "");
}

static char *describe_wait(const json_t *pod)
{
    const json_t *unscheduled = condition(pod, "PodScheduled", "False");
    if (unscheduled)
        return g_strconcat("a pod cannot be scheduled: ", text_in(unscheduled, "message"), NULL);
    const json_t *waiting = worker_in_state(pod, "waiting");
    const char *reason = text_in(waiting, "reason");
    if (wy_matches("^(|ContainerCreating|PodInitializing)$", reason))
        return NULL;
    return g_strdup_printf("%s (%s): %s",
                           strstr(reason, "Image") ? "the image cannot be pulled"
                                                   : "a pod cannot start",
                           reason, text_in(waiting, "message"));
}

/* The coordinator stopped between making the Job and its Secret, and the token is gone with it. */
static bool lacks_secret(const json_t *job, const json_t *pod)
{
    g_autofree char *missing = wy_capture("^secret \"(.+)\" not found",
                                          text_in(worker_in_state(pod, "waiting"), "message"));
    return missing && wy_equal(missing, json_string_value(at(job, "metadata", "name")));
}

static WyClusterJobState state_of(const json_t *job, const json_t *pod)
{
    const char *phase = text_in(json_object_get(pod, "status"), "phase");
    bool finished = condition(job, "Complete", "True") || condition(job, "Failed", "True");
    if (is_evicted(job, pod, finished) || lacks_secret(job, pod))
        return WY_CLUSTER_JOB_EVICTED;
    if (finished || worker_in_state(pod, "terminated") || wy_matches("^(Succeeded|Failed)$", phase))
        return WY_CLUSTER_JOB_ENDED;
    if (!pod || g_str_equal(phase, "Pending"))
        return WY_CLUSTER_JOB_PENDING;
    /* A kubelet changes these two together. The controller of a silent node changes only one. */
    bool silent = condition(pod, "Ready", "False") && condition(pod, "ContainersReady", "True");
    return silent ? WY_CLUSTER_JOB_UNREACHABLE : WY_CLUSTER_JOB_RUNNING;
}

WyClusterJob *wy_kube_job_read(const json_t *job, const json_t *pod)
{
    const char *name = json_string_value(at(job, "metadata", "name"));
    const char *worker = label_of(job, WY_KUBE_WORKER_LABEL),
               *pool = label_of(job, WY_KUBE_POOL_LABEL);
    if (!name || !worker || !pool)
        return NULL;
    WyClusterJob *read = wy_cluster_job_new();
    *read = (WyClusterJob){g_strdup(name), g_strdup(worker), g_strdup(pool), state_of(job, pod)};
    if (read->state == WY_CLUSTER_JOB_PENDING)
        read->problem = describe_wait(pod);
    if (read->state == WY_CLUSTER_JOB_ENDED)
        read->problem = describe_exit(worker_in_state(pod, "terminated"));
    return read;
}

const char *wy_kube_last_event(const json_t *events)
{
    const json_t *event, *last = NULL;
    EACH_ITEM (event, json_object_get(events, "items"))
        if (strcmp(text_in(event, "lastTimestamp"), text_in(last, "lastTimestamp")) >= 0)
            last = event;
    return wy_json_get_string(last, "message");
}
