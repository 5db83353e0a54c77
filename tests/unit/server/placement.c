/* Which job starts where, as scripts. Jobs and workers are written as their records' JSON. */
#include "wheelyard/server/scheduler/scheduler.h"

#define HOUR INT64_C(3600000)
#define BIG "\"memory\": 64, "
#define GPU(capability) "\"gpus\": [{\"name\": \"card\", \"capability\": \"" capability "\"}], "
#define FOR_8_0 "\"stage\": \"smoke\", \"gpu_code\": {\"cubin\": [\"8.0\"]}, "
#define IN_GROUP "\"family\": \"kin\", "
#define CACHE(name) "\"compile_cache\": \"" name "\", "

typedef struct {
    WyScheduler *scheduler;
    int64_t now, last_job;
    GPtrArray *said;
    int64_t attempts[16]; /* by job */
} Farm;

static void tell(Farm *farm, WyEvent event)
{
    g_autoptr(GPtrArray) decisions = wy_decisions_new();
    wy_scheduler_step(farm->scheduler, &event, farm->now, decisions);
    WY_EACH (const WyDecision, decision, decisions) {
        if (decision->kind == WY_DECIDE_START) {
            farm->attempts[decision->job] = decision->attempt;
            wy_strings_addf(farm->said, decision->max_jobs ? "%d on %s with %d" : "%d on %s",
                            (int)decision->job, decision->worker, (int)decision->max_jobs);
        } else if (decision->unsatisfiable) {
            wy_strings_add(farm->said, decision->why);
        } else if (decision->kind == WY_DECIDE_QUARANTINE) {
            wy_strings_addf(farm->said, "%s in quarantine", decision->worker);
        }
    }
}

static void expect(Farm *farm, int64_t after_ms, const char *expected)
{
    farm->now += after_ms;
    tell(farm, (WyEvent){WY_EVENT_TICK});
    tell(farm, (WyEvent){WY_EVENT_PLACE});
    g_autofree char *said = wy_strings_join(farm->said, ", ");
    g_assert_cmpstr(said, ==, expected);
    g_ptr_array_set_size(farm->said, 0);
}

static void add_job(Farm *farm, int release, const char *python, const char *requirements)
{
    g_autofree char *text =
        g_strdup_printf("{\"id\": %d, \"release\": %d, \"demand\": {\"stage\": \"build\", %s "
                        "\"target\": {\"torch\":"
                        " \"2.13.0\", \"cuda\": \"13.0\", \"python\": \"%s\", \"os\": \"linux\"}}}",
                        (int)++farm->last_job, release, requirements, python);
    g_autoptr(json_t) json = json_loads(text, 0, NULL);
    g_autoptr(WyJob) job = wy_record_from_json(&wy_job_type, json, NULL);
    tell(farm, (WyEvent){WY_EVENT_JOB, job});
}

static void join(Farm *farm, const char *name, const char *has)
{
    g_autofree char *text = g_strdup_printf(
        "{\"slots\": 1, %s \"name\": \"%s\", \"os\": \"linux\", \"toolkits\": [\"13.0\"]}", has,
        name);
    g_autoptr(json_t) json = json_loads(text, 0, NULL);
    g_autoptr(WyCapabilities) capabilities = wy_record_from_json(&wy_capabilities_type, json, NULL);
    tell(farm, (WyEvent){WY_EVENT_JOIN, .capabilities = capabilities});
}

static void report(Farm *farm, int job, const char *worker, WyResult result)
{
    tell(farm, (WyEvent){WY_EVENT_RESULT, .worker = worker, .attempt = farm->attempts[job],
                         .result = &result});
}

static void test_the_longest_goes_first(Farm *farm, const void *unused)
{
    add_job(farm, 1, "3.11", "\"seconds\": 5,");
    add_job(farm, 1, "3.12", "\"seconds\": 500,");
    join(farm, "a", "");
    expect(farm, 0, "2 on a");
}

static void test_releases_share_the_farm(Farm *farm, const void *unused)
{
    for (int i = 0; i < 6; i++)
        add_job(farm, i < 4 ? 1 : 2, "3.12", "");
    join(farm, "a", "\"slots\": 4,");
    expect(farm, 0, "1 on a, 5 on a, 2 on a, 6 on a");
}

static void test_a_warm_environment_draws_its_cell(Farm *farm, const void *unused)
{
    join(farm, "cold", "");
    join(farm, "warm", "\"warm\": [\"torch2.13.0-cu130-py3.12-linux\"],");
    add_job(farm, 1, "3.12", "");
    add_job(farm, 1, "3.11", "");
    expect(farm, 0, "1 on warm, 2 on cold");
}

static void test_a_large_build_waits_for_memory(Farm *farm, const void *unused)
{
    join(farm, "small", "\"memory\": 8,");
    join(farm, "big", BIG "\"slots\": 2,");
    add_job(farm, 1, "3.11", "\"memory\": 40,");
    add_job(farm, 1, "3.12", "\"memory\": 40,");
    expect(farm, 0, "1 on big");
    tell(farm, (WyEvent){WY_EVENT_WORKER_STATUS, .worker = "big", .status.drained = true});
    expect(farm, 0, "2 on small");
}

static void test_a_smoke_test_does_not_wait_behind_a_build(Farm *farm, const void *unused)
{
    join(farm, "a", "");
    add_job(farm, 1, "3.11", "");
    add_job(farm, 1, "3.12", "\"stage\": \"smoke\",");
    expect(farm, 0, "1 on a, 2 on a");
}

static void test_an_optional_gpu_is_used_if_it_suits(Farm *farm, const void *unused)
{
    join(farm, "cpu", "");
    join(farm, "hopper", GPU("9.0"));
    join(farm, "ampere", GPU("8.6"));
    add_job(farm, 1, "3.11", FOR_8_0);
    add_job(farm, 1, "3.12", FOR_8_0);
    add_job(farm, 1, "3.13", "");
    expect(farm, 0, "3 on cpu, 1 on ampere");
    tell(farm, (WyEvent){WY_EVENT_LEAVE, .worker = "ampere"});
    expect(farm, 0, "2 on cpu");
}

static void test_a_required_gpu_is_waited_for(Farm *farm, const void *unused)
{
    join(farm, "cpu", "");
    add_job(farm, 1, "3.12", FOR_8_0 "\"gpu\": true,");
    expect(farm, HOUR, "no worker has a GPU, which smoke.gpu: required asks for");
    join(farm, "hopper", GPU("9.0"));
    expect(farm, HOUR,
           "no worker has a GPU that can run the wheel: it has code only for 8.0, and the card of "
           "hopper is 9.0");
    join(farm, "ampere", GPU("8.6"));
    expect(farm, 0, "1 on ampere");
}

static void test_a_cache_group_follows_its_first_build(Farm *farm, const void *unused)
{
    join(farm, "a", CACHE("a"));
    join(farm, "b", CACHE("b"));
    join(farm, "c", CACHE("a"));
    for (int i = 0; i < 4; i++)
        add_job(farm, 1, "3.12", IN_GROUP);
    expect(farm, 0, "1 on a");
    expect(farm, 2 * HOUR, "");
    report(farm, 1, "a", (WyResult){0});
    expect(farm, 0, "2 on a, 3 on c");
    expect(farm, HOUR - 1, "");
    expect(farm, 1, "4 on b");
}

static void test_a_fault_is_retried_elsewhere_after_a_pause(Farm *farm, const void *unused)
{
    join(farm, "a", "");
    add_job(farm, 1, "3.12", "");
    expect(farm, 0, "1 on a");
    join(farm, "b", "");
    report(farm, 1, "a", (WyResult){WY_FAULT_FARM});
    expect(farm, 0, "");
    expect(farm, 2000, "1 on b");
}

static void test_repeated_faults_bring_quarantine(Farm *farm, const void *unused)
{
    join(farm, "a", "\"slots\": 3,");
    for (int i = 0; i < 3; i++)
        add_job(farm, 1, "3.12", "");
    expect(farm, 0, "1 on a, 2 on a, 3 on a");
    for (int job = 1; job <= 3; job++)
        report(farm, job, "a", (WyResult){WY_FAULT_FARM});
    g_assert_cmpstr(farm->said->pdata[0], ==, "a in quarantine");
    g_ptr_array_set_size(farm->said, 0);
    expect(farm, WY_QUARANTINE_MS - 1, "");
    expect(farm, 1, "1 on a, 2 on a, 3 on a");
}

static void test_running_out_of_memory_halves_the_jobs(Farm *farm, const void *unused)
{
    join(farm, "a", "");
    add_job(farm, 1, "3.12", "");
    expect(farm, 0, "1 on a");
    for (int jobs = 16; jobs > 1; jobs /= 2) {
        g_autofree char *next = g_strdup_printf("1 on a with %d", jobs / 2);
        report(farm, 1, "a", (WyResult){WY_FAULT_FARM, .out_of_memory = true, .jobs = jobs});
        expect(farm, 0, next);
    }
}

static void test_a_long_build_is_waited_for_longer(Farm *farm, const void *unused)
{
    join(farm, "a", "");
    add_job(farm, 1, "3.12", "");
    expect(farm, 0, "1 on a");
    join(farm, "b", "");
    expect(farm, 11 * HOUR, "");
    tell(farm, (WyEvent){WY_EVENT_LEAVE, .worker = "a"});
    expect(farm, WY_MAX_LEASE_MS - 1, "");
    expect(farm, 1, "");
    expect(farm, 2000, "1 on b");
}

static void set_up(Farm *farm, const void *unused)
{
    *farm = (Farm){wy_scheduler_new(0), 1, .said = wy_strings_new()};
}

static void tear_down(Farm *farm, const void *unused)
{
    wy_scheduler_free(farm->scheduler);
    g_ptr_array_unref(farm->said);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
#define ADD(name) g_test_add("/placement/" #name, Farm, NULL, set_up, test_##name, tear_down)
    ADD(the_longest_goes_first);
    ADD(releases_share_the_farm);
    ADD(a_warm_environment_draws_its_cell);
    ADD(a_large_build_waits_for_memory);
    ADD(a_smoke_test_does_not_wait_behind_a_build);
    ADD(an_optional_gpu_is_used_if_it_suits);
    ADD(a_required_gpu_is_waited_for);
    ADD(a_cache_group_follows_its_first_build);
    ADD(a_fault_is_retried_elsewhere_after_a_pause);
    ADD(repeated_faults_bring_quarantine);
    ADD(running_out_of_memory_halves_the_jobs);
    ADD(a_long_build_is_waited_for_longer);
    return g_test_run();
}
