/* Which GCC and sysroot a cell gets, and which workers can give it those. */
#include "wheelyard/compat/stack/toolchain.h"

#include "wheelyard/protocol/capabilities.h"

static void test_ids(void)
{
    static const struct {
        WyBuildConfig config;
        const char *toolkit, *glibc, *id;
    } cases[] = {
        {{"2.0.1", "11.8", "3.10", "linux"}, NULL, NULL, "gcc11-glibc2.17"},
        {{"2.1.2", "12.1", "3.10", "linux"}, NULL, NULL, "gcc11-glibc2.17"},
        {{"2.1.2", "12.1", "3.10", "linux"}, "12.4", NULL, "gcc12-glibc2.17"},
        {{"2.5.1", "cpu", "3.10", "linux-aarch64"}, NULL, NULL, "gcc12-glibc2.17"},
        {{"2.6.0", "12.4", "3.12", "linux"}, NULL, NULL, "gcc12-glibc2.17"},
        {{"2.6.0", "12.6", "3.12", "linux"}, NULL, NULL, "gcc12-glibc2.28"},
        {{"2.13.0", "13.0", "3.12", "linux"}, NULL, "2.36", "gcc12-glibc2.34"},
        {{"2.99.0", "14.0", "3.12", "linux"}, NULL, NULL, "gcc12-glibc2.28"},
        {{"2.13.0", "13.0", "3.12", "windows"}, NULL, NULL, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *id = wy_toolchain_id(&cases[i].config, cases[i].toolkit, cases[i].glibc);
        g_assert_cmpstr(id, ==, cases[i].id);
    }
}

static void test_limits(void)
{
    const WyBuildConfig old = {"2.2.2", "12.1", "3.10", "linux"};
    const WyBuildConfig new = {"2.12.0", "12.6", "3.10", "linux"};
    g_assert_cmpint(wy_toolchain_gcc(&old, NULL).oldest, ==, 9);
    g_assert_cmpint(wy_toolchain_gcc(&old, NULL).newest, ==, 11);
    g_assert_cmpint(wy_toolchain_gcc(&new, NULL).oldest, ==, 10);
    g_assert_cmpint(wy_toolchain_gcc(&new, NULL).newest, ==, 13);
    g_assert_true(wy_toolchain_clashes("12.9", "2.41") && wy_toolchain_clashes("13.1", "2.42"));
    g_assert_false(wy_toolchain_clashes("13.0", "2.41") || wy_toolchain_clashes("13.2", "2.43"));
}

static void test_a_build_prefers_a_worker_that_makes_it_portable(void)
{
    const WyJobRequirements build = {WY_STAGE_BUILD, {"2.13.0", "13.0", "3.12", "linux"}};
    const WyCapabilities fetching = {.glibc = "2.41", .has_conda = true, .fetches_compilers = true};
    g_assert_cmpint(wy_capabilities_fit(&fetching, &build), ==, WY_BEST_FIT);
    g_assert_cmpint(wy_capabilities_fit(&(WyCapabilities){.glibc = "2.28"}, &build), ==,
                    WY_BEST_FIT);
    g_assert_cmpint(wy_capabilities_fit(&(WyCapabilities){.glibc = "2.36"}, &build), <,
                    WY_BEST_FIT);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/toolchain/ids", test_ids);
    g_test_add_func("/toolchain/limits", test_limits);
    g_test_add_func("/toolchain/fit", test_a_build_prefers_a_worker_that_makes_it_portable);
    return g_test_run();
}
