/*
 * nvcc_steps ROOT MODE NVCC ARGUMENT...
 *
 * With the mode cached or uncached, it compiles and prints the report. With the mode key,
 * it does only what is needed to print the key of the first architecture's PTX.
 */
#include "../../../src/build/nvcc/private.h"

#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <stdio.h>

static const char *json_of(bool value)
{
    return value ? "true" : "false";
}

/* A fixed module id takes the place of cudafe++. */
static char *key_of(WyNvccRunner *runner, const WyNvccStep *cicc)
{
    g_auto(WyCiccStages) stages = {0};
    g_autoptr(GPtrArray) names = wy_strings_new();
    WY_EACH (const WyNvccStep, step, runner->dry_run->steps)
        if (wy_equal(step->output, cicc->input) && !wy_runner_run(runner, step->argv, NULL))
            return NULL;
    const char *module_id = wy_option_value(cicc->argv, "--module_id_file_name");
    return wy_intermediate_write(module_id, "_module", -1, NULL) &&
                   wy_cicc_ask_for_stages(runner, cicc, &stages) &&
                   wy_cicc_run_front_end(runner, stages.front)
               ? wy_cicc_back_end_key(runner, stages.back, names)
               : NULL;
}

static int print_key(const WyNvccCall *call)
{
    g_autoptr(WyDryRun) dry_run = wy_dry_run(call->argv, call->scratch);
    g_assert_nonnull(dry_run);
    g_autoptr(GString) log = g_string_new(NULL);
    g_autofree char *key = NULL;
    WY_EACH (const WyNvccStep, step, dry_run->steps)
        if (step->kind == WY_NVCC_CICC) {
            key = key_of(&(WyNvccRunner){call, dry_run, log}, step);
            break;
        }
    fputs(log->str, stderr);
    return !key || puts(key) < 0;
}

int main(int argc, char **argv)
{
    wy_system_init();
    g_assert_cmpint(argc, >, 3);
    g_autoptr(GPtrArray) words = wy_strings_from((const char *const *)argv + 3);
    g_autoptr(WyScratch) scratch = wy_scratch_new(NULL);
    g_autoptr(WyResultStore) store = wy_result_store_open(argv[1]);
    const WyNvccCall call = {.argv = words,
                             .root = argv[1],
                             .scratch = scratch,
                             .store = g_str_equal(argv[2], "uncached") ? NULL : store,
                             .identity = argv[3],
                             .seed = "seed",
                             .toolkits = "/toolkits",
                             .other_torches = true};
    if (g_str_equal(argv[2], "key"))
        return print_key(&call);
    WyNvccReport report = {0};
    bool understood = wy_nvcc_compile(&call, &report);
    printf("{\"understood\": %s, \"status\": %d, \"hit\": %s, \"saved_ms\": %d}\n",
           json_of(understood), report.status, json_of(report.hit), (int)report.saved_ms);
    return 0;
}
