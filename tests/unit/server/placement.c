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
    int64_t latest[26];   /* the last attempt of each worker, by the first letter of its name */
} Farm;

static void tell(Farm *farm, WyEvent event)
{
    g_autoptr(GPtrArray) decisions = wy_decisions_new();
    wy_scheduler_step(farm->scheduler, &event, farm->now, decisions);
    WY_EACH (const WyDecision, decision, decisions) {
        if (decision->kind == WY_DECIDE_START || decision->kind == WY_DECIDE_HELP)
            farm->latest[*decision->worker - 'a'] = decision->attempt;
        if (decision->kind == WY_DECIDE_HELP) {
            wy_strings_addf(farm->said, "%s helps %d", decision->worker, (int)decision->job);
        } else if (decision->kind == WY_DECIDE_CANCEL_HELP) {
            wy_strings_addf(farm->said, "%s is cancelled", decision->worker);
        } else if (decision->request) {
            wy_strings_addf(farm->said, "%c %s %s", (int)decision->request,
                            decision->kind == WY_DECIDE_GRANT ? "to" : "not to", decision->worker);
        } else if (decision->kind == WY_DECIDE_START) {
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
    for (int i = 0; i < 3; i++)
        add_job(farm, 1, "3.12", IN_GROUP);
    expect(farm, 0, "1 on a");
    expect(farm, 2 * HOUR, "");
    report(farm, 1, "a", (WyResult){0});
    expect(farm, 0, "2 on a, 3 on b");
}

/* Helpers. A claim's request is the letter of its file. */

static void claim_with(Farm *farm, const char *worker, char file, const char *toolchain, int files)
{
    const WyClaim claim = {(char[]){file, 0}, toolchain, files};
    tell(farm, (WyEvent){WY_EVENT_CLAIM, .worker = worker, .attempt = farm->latest[*worker - 'a'],
                         .request = file, .claim = &claim});
}

static void claim(Farm *farm, const char *worker, char file)
{
    claim_with(farm, worker, file, "usual", 5);
}

static void release(Farm *farm, const char *worker, char file)
{
    tell(farm, (WyEvent){WY_EVENT_RELEASE, .worker = worker, .attempt = farm->latest[*worker - 'a'],
                         .request = file});
}

static void end_help(Farm *farm, const char *worker, WyFault fault)
{
    tell(farm, (WyEvent){WY_EVENT_RESULT, .worker = worker, .attempt = farm->latest[*worker - 'a'],
                         .result = &(WyResult){fault}});
}

/* The build has the files V to Z. Worker a compiles the first, and b has come to help. */
static void start_split(Farm *farm)
{
    join(farm, "a", CACHE("a"));
    add_job(farm, 1, "3.12", "");
    expect(farm, 0, "1 on a");
    join(farm, "b", CACHE("b"));
    expect(farm, HOUR, "");
    claim(farm, "a", 'V');
    expect(farm, WY_HELP_AFTER_MS - 1000, "V to a");
    expect(farm, 1000, "b helps 1");
}

static void test_the_linker_waits_for_the_file_of_a_helper(Farm *farm, const void *unused)
{
    start_split(farm);
    claim(farm, "b", 'W');
    claim(farm, "b", 'V');
    claim(farm, "a", 'W');
    expect(farm, HOUR, "W to b, V not to b");
    release(farm, "b", 'W');
    expect(farm, 0, "W to a");
}

static void test_helpers_come_as_far_as_files_are_left(Farm *farm, const void *unused)
{
    start_split(farm);
    join(farm, "c", "");
    join(farm, "d", CACHE("d") "\"image\": \"other\",");
    join(farm, "e", CACHE("e") "\"cores\": 2,");
    join(farm, "f", CACHE("f"));
    expect(farm, HOUR, "");
    claim(farm, "b", 'Z');
    expect(farm, 1000, "Z to b, e helps 1");
    report(farm, 1, "a", (WyResult){0});
    expect(farm, 0, "b is cancelled, e is cancelled");
}

static void test_a_short_build_gets_no_helper(Farm *farm, const void *unused)
{
    join(farm, "a", CACHE("a"));
    join(farm, "b", CACHE("b"));
    add_job(farm, 1, "3.12", "");
    expect(farm, 0, "1 on a");
    claim_with(farm, "a", 'V', "usual", 3);
    expect(farm, HOUR, "V to a");
}

static void test_a_lost_helper_is_no_fault(Farm *farm, const void *unused)
{
    start_split(farm);
    for (int i = 0; i < 2 * WY_MAX_FAULTS; i++) {
        claim(farm, "b", 'Z');
        tell(farm, (WyEvent){WY_EVENT_LEAVE, .worker = "b", .for_good = true});
        join(farm, "b", CACHE("b"));
        expect(farm, 1000, "Z to b, b is cancelled, b helps 1");
    }
    claim(farm, "b", 'W');
    claim(farm, "a", 'W');
    tell(farm, (WyEvent){WY_EVENT_LEAVE, .worker = "b"});
    expect(farm, HOUR, "W to b, b is cancelled, W to a");
    g_assert_cmpint(wy_scheduler_job_of(farm->scheduler, "a", farm->attempts[1])->faults, ==, 0);
}

static void test_help_that_is_of_no_use_is_given_up(Farm *farm, const void *unused)
{
    start_split(farm);
    claim_with(farm, "b", 'Z', "another compiler", 5);
    end_help(farm, "b", WY_FAULT_NONE);
    expect(farm, HOUR, "Z not to b");
    for (char name[] = "c", said[] = "c helps 1"; *name <= 'e'; *said = ++*name) {
        join(farm, name, CACHE("its own"));
        expect(farm, HOUR, *name < 'e' ? said : "");
        end_help(farm, name, WY_FAULT_FARM);
    }
}

static void test_a_helper_gives_way_after_its_file(Farm *farm, const void *unused)
{
    start_split(farm);
    claim(farm, "b", 'Z');
    add_job(farm, 2, "3.12", "");
    expect(farm, 1000, "Z to b");
    claim(farm, "b", 'Y');
    expect(farm, WY_RECALL_MS - 1000, "Y not to b");
    expect(farm, 1000, "b is cancelled, 2 on b");
}

static void test_a_helper_with_no_file_gives_way_at_once(Farm *farm, const void *unused)
{
    start_split(farm);
    add_job(farm, 2, "3.12", "");
    expect(farm, 1000, "b is cancelled, 2 on b");
}

static void test_a_pool_is_asked_for_helpers(Farm *farm, const void *unused)
{
    g_autoptr(WyCapabilities) pool = wy_record_from_text(
        &wy_capabilities_type,
        "{" CACHE(
            "pool") "\"slots\": 1, \"os\": \"linux\", \"toolkits\": [\"13.0\"], \"name\": \"p\"}",
        NULL);
    start_split(farm);
    g_assert_cmpint(wy_scheduler_backlog(farm->scheduler, pool, 10), ==, 0);
    claim(farm, "b", 'Z');
    g_assert_cmpint(wy_scheduler_backlog(farm->scheduler, pool, 10), ==, 2);
    g_assert_cmpint(wy_scheduler_backlog(farm->scheduler, NULL, 1), ==, 1);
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
    ADD(the_linker_waits_for_the_file_of_a_helper);
    ADD(helpers_come_as_far_as_files_are_left);
    ADD(a_short_build_gets_no_helper);
    ADD(a_lost_helper_is_no_fault);
    ADD(help_that_is_of_no_use_is_given_up);
    ADD(a_helper_gives_way_after_its_file);
    ADD(a_helper_with_no_file_gives_way_at_once);
    ADD(a_pool_is_asked_for_helpers);
    ADD(a_fault_is_retried_elsewhere_after_a_pause);
    ADD(repeated_faults_bring_quarantine);
    ADD(running_out_of_memory_halves_the_jobs);
    ADD(a_long_build_is_waited_for_longer);
    return g_test_run();
}
