/* A secret in the coordinator's settings: its own text, "env:VARIABLE" or "file:PATH". */
#pragma once

#include "wheelyard/util/base/error.h"

/* The variable that a secret's source names, or NULL. The source may be NULL. */
char *wy_secret_variable(const char *source);

/* Leaves `value` alone if the source is NULL. `key` is its name in messages. */
bool wy_secret_read(const char *key, const char *source, char **value, GError **error);
