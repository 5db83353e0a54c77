/* Where each build of torch comes from, and which GPUs it serves. */
#include "wheelyard/compat/stack/torch_versions.h"

#define PYTORCH " --index https://download.pytorch.org/whl/"
#define POOLED " --index-strategy unsafe-best-match"

static void test_uv_arguments(void)
{
    static const struct {
        WyBuildConfig config;
        const char *index, *words;
    } cases[] = {
        {{"2.6.0", "12.4", "3.13", "linux"}, NULL, "torch==2.6.0"},
        {{"2.6.0", "12.4", "3.13t", "linux"}, NULL, "torch==2.6.0+cu124" PYTORCH "cu124" POOLED},
        {{"2.15.0", "13.4", "3.12", "linux"}, NULL, "torch==2.15.0+cu134" PYTORCH "cu134" POOLED},
        {{"2.5.1", "12.4", "3.12", "windows"},
         "x/{variant}",
         "torch==2.5.1+cu124 --index x/cu124" POOLED},
        {{"2.5.1", "12.4", "3.12", "linux-aarch64"},
         "x/{variant}",
         "torch==2.5.1 --index x/cu124" POOLED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) words = wy_torch_uv_arguments(&cases[i].config, cases[i].index);
        g_autofree char *line = wy_strings_join(words, " ");
        g_assert_cmpstr(line, ==, cases[i].words);
    }
}

static void test_oldest_gpu(void)
{
    static const struct {
        const char *torch, *os, *oldest;
    } cases[] = {
        {"2.7.1", "linux", "7.5"},   {"2.7.1", "windows", "5.0"}, {"2.8.0", "linux", "7.0"},
        {"2.8.0", "windows", "6.1"}, {"2.9.0", "windows", "7.0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WyGpuCode) code = wy_torch_gpu_code(cases[i].torch, "12.8", cases[i].os);
        g_assert_cmpstr(code->cubin->pdata[0], ==, cases[i].oldest);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/torch-versions/uv-arguments", test_uv_arguments);
    g_test_add_func("/torch-versions/oldest-gpu", test_oldest_gpu);
    return g_test_run();
}
