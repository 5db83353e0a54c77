/* Whether a requirement applies on a stack, by its marker (PEP 508). */
#pragma once

#include "wheelyard/compat/stack/stack.h"

/* In this order, so that `and` is the least of two and `or` the greatest. */
typedef enum { WY_NO, WY_MAYBE, WY_YES } WyTruth;

/*
 * A NULL marker holds. What the stack does not say, and a malformed marker, give WY_MAYBE. `extra`
 * is what a test of the extras gives: WY_NO asks about a plain install.
 */
WyTruth wy_marker_holds(const char *marker, const WyStack *stack, WyTruth extra);
