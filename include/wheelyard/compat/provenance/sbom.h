/* A wheel's software bill of materials, in CycloneDX. */
#pragma once

#include "wheelyard/compat/wheel/manifest.h"
#include "wheelyard/compat/wheel/name.h"

/*
 * It names the libraries that the wheel bundles, and those in `static_links`, which is as
 * wy_link_maps_read() fills it. It has no time and no serial number, so the same arguments give the
 * same text (I2).
 */
char *wy_sbom_text(const WyWheelName *name, const WyManifest *manifest, GHashTable *static_links);
