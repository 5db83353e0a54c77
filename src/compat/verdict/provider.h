/* Where a library would come from that is neither in the wheel nor loaded by torch. */
#pragma once

#include "judge.h"

/*
 * Whether the system or a dependency provides it. `folders` are those that the $ORIGIN paths of its
 * users lead to, each as "/a/b" under site-packages. WY_MAYBE sets `condition`, to the end of a
 * sentence that says who would have to.
 */
WyTruth wy_provider_find(const WyJudge *judge, const char *library, const GPtrArray *folders,
                         char **condition);
