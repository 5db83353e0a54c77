/* An entry of `exclude`, or the `when` of an override: conditions on some of the axes. */
#pragma once

#include "variant.h"
#include "wheelyard/compat/stack/build_config.h"

typedef struct WyRule WyRule;

WyRule *wy_rule_read(const WyYaml *node, WyVariantAxes *axes, GError **error);
void wy_rule_free(void *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyRule, wy_rule_free)

/* Every axis that the rule names must have a value that meets one of its conditions. */
bool wy_rule_matches(const WyRule *rule, const WyBuildConfig *config);
