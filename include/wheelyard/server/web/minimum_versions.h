/* The least that a machine needs for a wheel, from the verdict on a machine that has nothing. */
#pragma once

#include "wheelyard/compat/verdict/verdict.h"

typedef struct {
    char *capability;
    char *driver;   /* the oldest that will do with this GPU; NULL for any */
    char *obstacle; /* why no driver will do; or NULL */
} WyGpuMinimum;
WY_DECLARE_RECORD(WyGpuMinimum, wy_gpu_minimum);

/* Whatever does not matter is NULL. */
typedef struct {
    char *glibc, *libstdcxx, *driver;
    GPtrArray *gpus; /* WyGpuMinimum, for each of wy_gpu_generations() */
} WyMinimumVersions;
WY_DECLARE_RECORD(WyMinimumVersions, wy_minimum_versions);

/* Beside the stack's torch, whose own GPU code counts too. A manifest summary is enough. */
WyMinimumVersions *wy_minimum_versions_find(const WyManifest *manifest, const WyStack *stack,
                                            WyProfileSet *profile_set);
