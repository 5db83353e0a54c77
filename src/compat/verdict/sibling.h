/*
 * What other builds of torch show about an official one that has no profile. Measured, the builds
 * of one release export the same names of torch's, apart from the kernels inside libtorch_cuda and
 * the code for one kind of CPU. docs/reference/profiles.md has the figures.
 */
#pragma once

#include "wheelyard/compat/stack/marker.h"
#include "wheelyard/compat/torch/profile_set.h"

typedef struct {
    const WyStack *stack;
    const char *platform;
    /* The nearest build of the same release or, for the stable ABI, of the release before. */
    const WyProfile *nearest;
    const WyProfile *later;   /* then, unless the stack's is a patch of that one: of the next */
    const WyProfile *toolkit; /* has NVIDIA's libraries of the stack's major CUDA, none newer */
} WySiblings;

/* False if there is nothing to infer from. The stack must outlive the result. */
bool wy_siblings_find(WySiblings *siblings, WyProfileSet *profile_set, const WyStack *stack,
                      const char *platform, bool stable_abi);

/* Whether the stack's torch has this library of the nearest build too. */
bool wy_siblings_share(const WySiblings *siblings, const WyLibrary *library);
/* Whether it loads this library of the CUDA toolkit, and whether that surely has the symbol. */
bool wy_siblings_load_toolkit(const WySiblings *siblings, const char *library);
bool wy_siblings_toolkit_exports(const WySiblings *siblings, const char *symbol);

/* Whether it exports the symbol from a library of the nearest build whose `among` is set. */
WyTruth wy_siblings_export(const WySiblings *siblings, const char *symbol, const bool *among);

/* "the profile of A", or "the profiles of A and B". */
char *wy_siblings_describe(const WySiblings *siblings);
