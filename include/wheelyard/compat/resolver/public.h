/* The wheel from the public sources that fits a stack. Names narrow the search; binaries decide. */
#pragma once

#include "wheelyard/compat/resolver/which.h"
#include "wheelyard/compat/sources/search.h"

/*
 * Downloads the most promising wheels in turn, into the cache, until one fits, and then does the
 * same for each of its requirements that the table lists and the stack lacks. The stack has an OS.
 * `failed` maps the sha256 of each wheel to pass over to the reason, and may be NULL.
 *
 * It is an error if sources were asked and none answered, or if no wheel could be downloaded. If
 * there was no source to ask, the answer has no `searched` and no `unsupported`.
 */
WyAnswer *wy_which_public(const WySourceChoice *choice, WyProfileSet *profile_set,
                          const WyQuery *query, const WyStack *stack, GHashTable *failed,
                          GError **error);

/*
 * Why no version of the project that the specifier admits can run on the stack's GPUs, as a
 * sentence; or NULL. The project and the specifier may be NULL. It asks no source.
 */
char *wy_project_unsupported_gpu(const WyPublicProject *project, const char *version,
                                 const WyStack *stack);
