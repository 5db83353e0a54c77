/*
 * The order of projects that need each other. One needs another if its build.requires or
 * smoke.requires names it. A cycle is WY_ERROR_INPUT, with a message that names its members.
 */
#pragma once

#include "wheelyard/matrix/matrix.h"

/* Indexes (guint) into `matrices`, each after those that it needs, and otherwise in order. */
GArray *wy_matrix_order(const GPtrArray *matrices, GError **error);

/* Appends the requirements of a project, as they are written. An unknown project has none. */
typedef void WyListRequirements(const char *project, GPtrArray *requirements, void *context);

/* Whether the matrix closes no cycle with the other projects that `list` describes. */
bool wy_matrix_check_cycle(const WyMatrix *matrix, WyListRequirements *list, void *context,
                           GError **error);
