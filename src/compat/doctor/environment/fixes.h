/* The advice for an installed extension. */
#pragma once

#include "wheelyard/compat/doctor/environment_check.h"

/* Adds what its files show to the facts that the advice is filled in with. */
void wy_extension_add_facts(const WyExtension *extension, GHashTable *facts);

/* Sets its fixes, which are none unless it has a cause. */
void wy_extension_find_fixes(WyExtension *extension, const WyStack *stack, const char *interpreter);
