/* The cells in which somebody else's wheel is tested. Its name only suggests; the test decides. */
#pragma once

#include "wheelyard/compat/stack/build_config.h"
#include "wheelyard/compat/wheel/manifest.h"

/* What a person has said. Each may be NULL. */
typedef struct {
    const char *torch, *cuda;
    const char *pythons; /* separated by commas; a wheel is tested on those that its tags admit */
} WyImportChoice;

/*
 * At least one WyBuildConfig. What the choice leaves out comes from the wheel's pin of torch, its
 * local version label and its tags, and the build of torch is PyPI's if none of those names one.
 */
GPtrArray *wy_import_cells(const WyManifest *manifest, const WyImportChoice *choice,
                           GError **error);
