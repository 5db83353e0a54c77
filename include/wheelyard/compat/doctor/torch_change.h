/* The stack that an environment would have with another torch, and what stands in the way. */
#pragma once

#include "wheelyard/compat/doctor/environment_check.h"

/*
 * With the torch that a person typed. Without a label such as +cu126, that is PyPI's build if the
 * stack has PyPI's now, and otherwise the build nearest to the stack's.
 */
WyStack *wy_torch_change_to(const WyStack *stack, const char *version, GError **error);

/*
 * With the torch that the advice names, if only another torch removes a fault: one that suits the
 * driver and the GPU, or a CUDA build on a machine with a GPU. Otherwise NULL.
 */
WyStack *wy_torch_change_needed(const WyEnvironmentCheck *check, const WyStack *stack);

/* What makes an installer take exactly the stack's torch. Sets `index` unless PyPI has that. */
char *wy_torch_requirement(const WyStack *stack, char **index);

/* An installed package's limit on the version of another. */
typedef struct {
    char *project, *version; /* of the package that sets it */
    char *specifier;
} WyPin;
WY_DECLARE_RECORD(WyPin, wy_pin);

/* Every WyPin that the stack's packages put on the project, apart from those of extras. */
GPtrArray *wy_pins_on(const WyStack *stack, const char *project);
/* Those on torch that the stack's torch does not meet. */
GPtrArray *wy_pins_against_torch(const WyStack *stack);
