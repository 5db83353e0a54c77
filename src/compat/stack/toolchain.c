#include "wheelyard/compat/stack/toolchain.h"

#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

/* From 13 on, <iostream> leaves it to a libstdc++ that is as new to set up its streams. */
#define NEWEST_FETCHED_GCC 12

static const WySysroot sysroots[] = {
    {"2.17", "3.4.19", "1.3.7", "4.8.0"},
    {"2.28", "3.4.24", "1.3.11", "7.0.0"},
    {"2.34", "3.4.29", "1.3.13", "11.0"},
    {"2.39", "3.4.33", "1.3.15", "14.0.0"},
};

/* The newest GCC for the toolkits before each version. Beyond the table, their headers tell. */
static const struct {
    const char *before;
    int gcc;
} nvcc_limits[] = {
    {"12.3", 11}, /* 12.0 to 12.2 admit GCC 12, and then cannot parse pybind11 */
    {"12.4", 12},
    {"12.8", 13},
    {"13.0", 14},
};

static const char *glibc_of_torch(const WyBuildConfig *config)
{
    bool is_old = wy_version_compare(config->torch, "2.6") < 0 ||
                  wy_torch_string_abi(config->torch, config->cuda, config->os) == WY_STRING_ABI_OLD;
    return is_old ? "2.17" : "2.28";
}

const WySysroot *wy_toolchain_sysroot(const WyBuildConfig *config, const char *glibc)
{
    const char *wanted = glibc ? glibc : glibc_of_torch(config);
    const WySysroot *best = sysroots;
    for (size_t i = 0; i < G_N_ELEMENTS(sysroots); i++)
        if (wy_version_compare(sysroots[i].glibc, wanted) <= 0)
            best = &sysroots[i];
    return best;
}

static int newest_for_nvcc(const char *toolkit)
{
    for (size_t i = 0; i < G_N_ELEMENTS(nvcc_limits); i++)
        if (wy_version_compare(toolkit, nvcc_limits[i].before) < 0)
            return nvcc_limits[i].gcc;
    return G_MAXINT;
}

WyGccRange wy_toolchain_gcc(const WyBuildConfig *config, const char *toolkit)
{
    /* torch's headers refuse GCC 8, and GCC 9 does not know -std=c++20 by that name. */
    int oldest = wy_version_compare(config->torch, "2.12") < 0 ? 9 : 10;
    int newest = wy_build_config_has_cuda(config)
                     ? newest_for_nvcc(toolkit ? toolkit : config->cuda)
                     : G_MAXINT;
    return (WyGccRange){oldest, newest, MIN(newest, NEWEST_FETCHED_GCC)};
}

bool wy_toolchain_clashes(const char *toolkit, const char *glibc)
{
    const char *since = wy_version_compare(toolkit, "13") < 0 ? "2.41" : "2.42";
    return wy_version_compare(toolkit, "13.2") < 0 && wy_version_compare(glibc, since) >= 0;
}

char *wy_toolchain_id(const WyBuildConfig *config, const char *toolkit, const char *glibc)
{
    if (!g_str_has_prefix(config->os, "linux"))
        return NULL;
    return g_strdup_printf("gcc%d-glibc%s", wy_toolchain_gcc(config, toolkit).fetched,
                           wy_toolchain_sysroot(config, glibc)->glibc);
}
