/*
 * Values that must not be shown, and text with them masked. A variable's name is not trusted to
 * say that it is harmless: every value is a secret, unless its form is one that no secret has.
 */
#pragma once

#include "wheelyard/protocol/job.h"

/* A longer value is looked for in pieces of this size. */
#define WY_MAX_SECRET_PIECE_BYTES (4 * WY_KIB)

/* The secrets are a list of strings. This adds those in a value. The name may be NULL. */
void wy_secrets_add(GPtrArray *secrets, const char *name, const char *value);
void wy_secrets_add_map(GPtrArray *secrets, GHashTable *variables);
/* Whether wy_secrets_add() would find any. */
bool wy_secrets_in(const char *name, const char *value);

/*
 * Overwrites with * each secret, each URL's credentials and query, and the start of a secret that
 * the text ends in. The size stays the same, so a log keeps its offsets. To mask a part of a log,
 * mask WY_MAX_SECRET_PIECE_BYTES on either side with it. `secrets` may be NULL.
 */
void wy_secrets_mask(const GPtrArray *secrets, char *text, size_t size);
/* The same for the reason, the warnings, the adjustments and a preflight's flags. */
void wy_secrets_mask_result(const GPtrArray *secrets, WyResult *result);

/*
 * Leaves the variables that anybody may see: of the matrix's `build.env` and those that steer the
 * compilers, the ones with no secret in them.
 */
void wy_secrets_drop_variables(GHashTable *variables, GHashTable *build_env);
