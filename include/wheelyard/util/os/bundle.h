/* This program, made able to run on a system that has none of its libraries. */
#pragma once

#include "wheelyard/util/base/error.h"

/* Copies the program and its libraries into `folder`. Returns the words that start the copy. */
GPtrArray *wy_bundle_self(const char *folder, GError **error);

/* Copies a program, replacing whatever had the name. */
bool wy_bundle_program(const char *from, const char *to, GError **error);

/* "UID:GID", so that a container's files are this user's. */
char *wy_bundle_user(void);
