/*
 * A matrix's own axes. A variant is one value on each, spelled as it is in a wheel's label: the
 * axes head_dim and dtype give "headdim64.dtypebf16", of which "headdim64" is a part.
 */
#pragma once

#include "wheelyard/util/formats/yaml.h"

#define WY_MAX_VARIANT_CHARS 80

typedef struct WyVariantAxes WyVariantAxes;

/* `node` is the value of `axes`, or NULL for none. */
WyVariantAxes *wy_variant_axes_read(const WyYaml *node, GError **error);
void wy_variant_axes_free(WyVariantAxes *axes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyVariantAxes, wy_variant_axes_free)

/* Their names in order, then NULL. */
const char *const *wy_variant_axes_names(const WyVariantAxes *axes);

/* For each axis, a list of the parts that the map gives it; an empty one if it gives none. */
GPtrArray *wy_variant_parts(WyVariantAxes *axes, const WyYaml *map, GError **error);

/* Every variant with those parts, or with any where there are none. With no axes, the one NULL. */
GPtrArray *wy_variant_list(const WyVariantAxes *axes, const GPtrArray *parts, const WyYaml *map,
                           GError **error);

bool wy_variant_has_parts(const char *variant, const GPtrArray *parts);

/* Fills in {NAME} for each axis, with the value as it was written. */
char *wy_variant_expand(const WyVariantAxes *axes, const char *variant, const char *text);
