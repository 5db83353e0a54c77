/* nvcc_steps ROOT cached|uncached|verified NVCC ARGUMENT...: compiles, and prints the report. */
#include "wheelyard/build/nvcc/compile.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <stdio.h>

static const char *json_of(bool value)
{
    return value ? "true" : "false";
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
                             .verify = g_str_equal(argv[2], "verified")};
    WyNvccReport report = {0};
    bool understood = wy_nvcc_compile(&call, &report);
    printf(
        "{\"understood\": %s, \"status\": %d, \"hit\": %s, \"saved_ms\": %d, \"mismatch\": %s}\n",
        json_of(understood), report.status, json_of(report.hit), (int)report.saved_ms,
        json_of(report.mismatch));
    return 0;
}
