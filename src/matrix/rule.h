/* An entry of `exclude`, or the `when` of an override: conditions on some of the axes. */
#pragma once

#include "variant.h"
#include "wheelyard/compat/stack/build_config.h"

typedef enum { WY_AXIS_TORCH, WY_AXIS_CUDA, WY_AXIS_PYTHON, WY_AXIS_OS, WY_AXES } WyAxis;

/* A condition is values, or comparisons such as ">=2.6,<2.9". This gives its one spelling. */
char *wy_condition_parse(WyAxis axis, const char *text, GError **error);
bool wy_condition_admits(const char *condition, const char *value);

typedef struct WyRule WyRule;

WyRule *wy_rule_read(const WyYaml *node, WyVariantAxes *axes, GError **error);
void wy_rule_free(void *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyRule, wy_rule_free)

/* Every axis that the rule names must have a value that meets one of its conditions. */
bool wy_rule_matches(const WyRule *rule, const WyBuildConfig *config);
