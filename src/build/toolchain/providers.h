/* Fetches toolkits and compilers from the package index and from conda-forge. */
#pragma once

#include "wheelyard/build/runner/cache.h"
#include "wheelyard/build/toolchain/toolkit.h"

/* Each of these gives the toolkit's root, with `parts` named as its source names them. */

char *wy_toolkit_from_index(WyStageContext *context, const char *version, const GPtrArray *parts,
                            GError **error);
char *wy_toolkit_from_conda(WyStageContext *context, const char *version, const GPtrArray *parts,
                            GError **error);

/* Whether this worker may fetch from conda-forge. */
bool wy_conda_is_usable(const WyStageContext *context);

/*
 * Makes conda-forge's GCC and binutils the stage's, and names them in its result. Their output runs
 * on any system with the glibc of the cell's sysroot.
 */
bool wy_conda_compiler(WyStageContext *context, int gcc, GError **error);

/* Makes an environment for tools, apart from the build's. `python` is a request as uv takes it. */
bool wy_tools_install(WyStageContext *context, const char *folder, const char *python,
                      const GPtrArray *requirements, GError **error);
