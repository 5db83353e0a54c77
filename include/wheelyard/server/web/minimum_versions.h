/* The least that a machine needs for a wheel, from the verdict on a machine that has nothing. */
#pragma once

#include "wheelyard/compat/verdict/verdict.h"

typedef struct {
    char *capability;
    char *driver;   /* the oldest that will do with this GPU; NULL for any */
    char *obstacle; /* why no driver will do; or NULL */
} WyGpuFloor;
WY_DECLARE_RECORD(WyGpuFloor, wy_gpu_floor);

/* Whatever does not matter is NULL. */
typedef struct {
    char *glibc, *libstdcxx, *driver;
    GPtrArray *gpus; /* WyGpuFloor, for each of wy_gpu_generations() */
} WyFloors;
WY_DECLARE_RECORD(WyFloors, wy_floors);

/* Beside the stack's torch, whose own GPU code counts too. A manifest's outline is enough. */
WyFloors *wy_floors_find(const WyManifest *manifest, const WyStack *stack, WyShelf *shelf);
