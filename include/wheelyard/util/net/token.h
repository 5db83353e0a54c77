/*
 * A token is "wy_SECRET", or "wy_SECRET.PIN" if its holder is to reach the coordinator over TLS.
 * The pin is the hash of the coordinator's key, so one word lets each side know the other.
 */
#pragma once

#include "wheelyard/util/base/error.h"

/* `pin` is in base64, or NULL. */
char *wy_token_new(const char *pin, GError **error);

/* The pin in base64; NULL if the token, which may be NULL, has none. */
char *wy_token_pin(const char *token);

/* What is stored in its place. */
char *wy_token_hash(const char *token);
