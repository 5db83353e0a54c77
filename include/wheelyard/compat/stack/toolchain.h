/* The host compiler and the sysroot that suit a cell, whichever worker builds it. */
#pragma once

#include "wheelyard/compat/stack/build_config.h"

/* One of conda-forge's, with the newest symbol versions that every system with that glibc has. */
typedef struct {
    const char *glibc, *glibcxx, *cxxabi, *libgcc;
} WySysroot;

/* The newest that is no newer than `glibc`. With NULL, the wheel is to load where torch does. */
const WySysroot *wy_toolchain_sysroot(const WyBuildConfig *config, const char *glibc);

/* Major versions of GCC. */
typedef struct {
    int oldest, newest; /* what both torch and nvcc can use */
    int fetched;        /* what a worker fetches */
} WyGccRange;

/* `toolkit` is nvcc's version, or NULL for the cell's own. */
WyGccRange wy_toolchain_gcc(const WyBuildConfig *config, const char *toolkit);

/* Whether a toolkit declares functions that this glibc declares otherwise, such as cospi(). */
bool wy_toolchain_clashes(const char *toolkit, const char *glibc);

/* Such as "gcc12-glibc2.28", from build.toolkit and build.glibc. NULL for Windows. */
char *wy_toolchain_id(const WyBuildConfig *config, const char *toolkit, const char *glibc);
