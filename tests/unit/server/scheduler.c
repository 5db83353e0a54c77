/* The scheduler, as scripts of events with the decisions that each must give. */
#include "wheelyard/server/scheduler/scheduler.h"

typedef struct {
    WyScheduler *scheduler;
    int64_t now;
} Farm;

static void expect(Farm *farm, WyEvent event, const char *expected)
{
    static const char *const names[] = {"start", "resume", "drop",    "accept",
                                        "retry", "lose",   "abandon", "hand over"};
    g_autoptr(GPtrArray) decisions = wy_decisions_new();
    g_autoptr(GPtrArray) words = wy_strings_new();
    wy_scheduler_step(farm->scheduler, &event, farm->now, decisions);
    if (event.kind != WY_EVENT_JOB)
        wy_scheduler_step(farm->scheduler, &(WyEvent){WY_EVENT_PLACE}, farm->now, decisions);
    WY_EACH (const WyDecision, decision, decisions)
        if (decision->kind != WY_DECIDE_EXPLAIN)
            wy_strings_addf(words, "%s %d %s", names[decision->kind], (int)decision->attempt,
                            decision->worker);
        else if (decision->why)
            wy_strings_add(words, decision->why);
    g_autofree char *actual = wy_strings_join(words, ", ");
    g_assert_cmpstr(actual, ==, expected);
}

static void add_job(Farm *farm, int64_t id, WyStage stage, char *os, const char *expected)
{
    g_autoptr(GPtrArray) none = wy_strings_new();
    const WyJob job = {id, .failed_on = none, .demand = {stage, {"2.13.0", "13.0", "3.12", os}}};
    expect(farm, (WyEvent){WY_EVENT_JOB, &job}, expected);
}

static WyCapabilities *capabilities_of(const char *name)
{
    WyCapabilities *capabilities = wy_capabilities_new();
    capabilities->name = g_strdup(name);
    capabilities->os = g_strdup("linux");
    capabilities->slots = 1;
    capabilities->fetches_toolkits = true;
    return capabilities;
}

static void join(Farm *farm, const char *name, int64_t attempt, const char *expected)
{
    g_autoptr(WyCapabilities) capabilities = capabilities_of(name);
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(int64_t));
    g_array_append_vals(held, &attempt, attempt ? 1 : 0);
    expect(farm, (WyEvent){WY_EVENT_JOIN, .capabilities = capabilities, .held = held}, expected);
}

static void leave(Farm *farm, const char *name)
{
    expect(farm, (WyEvent){WY_EVENT_LEAVE, .worker = name}, "");
}

static void report(Farm *farm, const char *name, int64_t attempt, WyFault fault,
                   const char *expected)
{
    expect(farm,
           (WyEvent){WY_EVENT_RESULT, .worker = name, .attempt = attempt,
                     .result = &(WyResult){fault}},
           expected);
}

static void pass_time(Farm *farm, int64_t ms, const char *expected)
{
    farm->now += ms;
    expect(farm, (WyEvent){WY_EVENT_TICK}, expected);
}

/* Every script starts with worker a running attempt 1 of job 1. */
static void set_up(Farm *farm, const void *unused)
{
    farm->scheduler = wy_scheduler_new(0);
    add_job(farm, 1, WY_STAGE_BUILD, "linux", "no worker is connected");
    join(farm, "a", 0, "start 1 a");
}

static void tear_down(Farm *farm, const void *unused)
{
    wy_scheduler_free(farm->scheduler);
}

static void test_a_result_counts_once(Farm *farm, const void *unused)
{
    report(farm, "b", 1, WY_FAULT_NONE, "drop 1 b");
    report(farm, "a", 1, WY_FAULT_NONE, "accept 1 a, drop 1 a");
    report(farm, "a", 1, WY_FAULT_NONE, "drop 1 a");
}

static void update_capabilities(Farm *farm, const char *name, int64_t cores, const char *warm)
{
    g_autoptr(WyCapabilities) capabilities = capabilities_of(name);
    capabilities->cores = cores;
    wy_strings_add_all(capabilities->warm, (const char *[]){warm, NULL});
    expect(farm, (WyEvent){WY_EVENT_CAPABILITIES, .capabilities = capabilities}, "");
}

static void test_an_environment_is_remembered_until_its_worker_drops_it(Farm *farm,
                                                                        const void *unused)
{
    join(farm, "b", 0, "");
    update_capabilities(farm, "b", 64, NULL);
    report(farm, "a", 1, WY_FAULT_NONE, "accept 1 a, drop 1 a");
    update_capabilities(farm, "a", 1, NULL);
    add_job(farm, 2, WY_STAGE_BUILD, "linux", "");
    pass_time(farm, 1, "start 2 a");
    report(farm, "a", 2, WY_FAULT_NONE, "accept 2 a, drop 2 a");

    update_capabilities(farm, "a", 1, "torch2.13.0-cu130-py3.12-linux");
    update_capabilities(farm, "a", 1, NULL);
    add_job(farm, 3, WY_STAGE_BUILD, "linux", "");
    pass_time(farm, 1, "start 3 b");
}

static void test_a_handover_is_no_fault_until_it_never_ends(Farm *farm, const void *unused)
{
    const WyEvent goodbye = {WY_EVENT_LEAVE, .worker = "a", .for_good = true, .hands_over = true};
    for (int attempt = 1; attempt <= WY_MAX_HANDOVERS; attempt++) {
        g_autofree char *left = g_strdup_printf("hand over %d a, no worker is connected", attempt);
        g_autofree char *started = g_strdup_printf("start %d a", attempt + 1);
        if (attempt % 2) /* its pool tells of the eviction afterwards */
            leave(farm, "a");
        expect(farm, goodbye, left);
        join(farm, "a", 0, started);
    }
    expect(farm, goodbye, "lose 21 a, no worker is connected");
}

static void add_timed_job(Farm *farm, int64_t id, int64_t seconds)
{
    g_autoptr(GPtrArray) none = wy_strings_new();
    const WyJob job = {
        id, .failed_on = none,
        .demand = {WY_STAGE_BUILD, {"2.13.0", "13.0", "3.12", "linux"}, .seconds = seconds}};
    expect(farm, (WyEvent){WY_EVENT_JOB, &job}, "");
}

static void test_long_jobs_go_to_the_larger_machine(Farm *farm, const void *unused)
{
    join(farm, "large", 0, "");
    update_capabilities(farm, "large", 64, NULL);
    report(farm, "a", 1, WY_FAULT_NONE, "accept 1 a, drop 1 a");
    add_timed_job(farm, 2, 3600);
    pass_time(farm, 1, "start 2 large"); /* though a has the environment */

    add_timed_job(farm, 3, 7200);
    add_timed_job(farm, 4, 60);
    pass_time(farm, 1, "start 3 a");
    expect(farm, (WyEvent){WY_EVENT_CANCEL, .job_id = 4}, "drop 3 a, start 4 a");
    expect(farm, (WyEvent){WY_EVENT_CANCEL, .job_id = 3}, "drop 4 a");
}

static void test_a_lost_attempt_is_taken_back(Farm *farm, const void *unused)
{
    leave(farm, "a");
    pass_time(farm, WY_LEASE_MS - 1, "");
    pass_time(farm, 1, "lose 1 a, no worker is connected");
    join(farm, "a", 1, "resume 1 a");
    report(farm, "a", 1, WY_FAULT_NONE, "accept 1 a, drop 1 a");
}

static void test_a_reassigned_attempt_is_not(Farm *farm, const void *unused)
{
    leave(farm, "a");
    join(farm, "b", 0, "");
    pass_time(farm, WY_LEASE_MS, "lose 1 a");
    pass_time(farm, WY_LEASE_MS, "start 2 b");
    join(farm, "a", 1, "drop 1 a");
    report(farm, "a", 1, WY_FAULT_NONE, "drop 1 a");
    report(farm, "b", 2, WY_FAULT_NONE, "accept 2 b, drop 2 b");
}

static void test_a_cancelled_attempt_is_not(Farm *farm, const void *unused)
{
    leave(farm, "a");
    expect(farm, (WyEvent){WY_EVENT_CANCEL, .job_id = 1}, "drop 1 a");
    join(farm, "a", 1, "drop 1 a");
}

static void test_only_the_farms_faults_are_retried(Farm *farm, const void *unused)
{
    report(farm, "a", 1, WY_FAULT_FARM, "retry 1 a, drop 1 a");
    pass_time(farm, 60000, "start 2 a");
    join(farm, "a", 0, "lose 2 a");
    pass_time(farm, 60000, "start 3 a");
    report(farm, "a", 3, WY_FAULT_FARM, "accept 3 a, drop 3 a");

    add_job(farm, 2, WY_STAGE_BUILD, "linux", "");
    pass_time(farm, 0, "start 4 a");
    report(farm, "a", 4, WY_FAULT_PACKAGE, "accept 4 a, drop 4 a");
}

static void test_a_job_that_nobody_can_run_says_why(Farm *farm, const void *unused)
{
    add_job(farm, 2, WY_STAGE_BUILD, "windows", "no worker runs windows");
    add_job(farm, 3, WY_STAGE_BUILD, "linux", "");
    report(farm, "a", 1, WY_FAULT_NONE, "accept 1 a, drop 1 a, start 2 a");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(name) g_test_add("/scheduler/" #name, Farm, NULL, set_up, test_##name, tear_down)
    ADD(a_result_counts_once);
    ADD(an_environment_is_remembered_until_its_worker_drops_it);
    ADD(a_handover_is_no_fault_until_it_never_ends);
    ADD(long_jobs_go_to_the_larger_machine);
    ADD(a_lost_attempt_is_taken_back);
    ADD(a_reassigned_attempt_is_not);
    ADD(a_cancelled_attempt_is_not);
    ADD(only_the_farms_faults_are_retried);
    ADD(a_job_that_nobody_can_run_says_why);
    return g_test_run();
}
