/* What the build stage fetches or finds before it can compile. */
#pragma once

#include "wheelyard/build/runner/stage_context.h"

/* The worker's cache. */

typedef struct {
    const char *kind, *label; /* the folder of the cache, and how the entry's name starts */
    const GPtrArray *requirements;
    bool (*fill)(WyStageContext *context, const char *folder, const GPtrArray *requirements,
                 GError **error);
    const char *origin; /* whatever else decides what it holds; or NULL */
    bool *reused;       /* set to whether an earlier attempt had made it; or NULL */
} WyCacheEntry;

/* The entry's folder, made unless it is there. Nothing removes it while the attempt runs. */
char *wy_stage_cached(WyStageContext *context, const WyCacheEntry *entry, GError **error);

/* What decides an environment beside its requirements, as an entry's `origin`; or NULL. */
char *wy_venv_origin(const WyStageContext *context);

/* Toolkits. Each of these gives the toolkit's root, with `parts` named as its source names them. */

char *wy_toolkit_from_index(WyStageContext *context, const char *version, const GPtrArray *parts,
                            GError **error);
char *wy_toolkit_from_conda(WyStageContext *context, const char *version, const GPtrArray *parts,
                            GError **error);

/* Whether this worker may fetch from conda-forge. */
bool wy_conda_is_usable(const WyStageContext *context);

/*
 * GCC from conda-forge, whose output runs on a system with `glibc` and the libstdc++ of its day.
 * Gives the path of its programs, less "gcc" or "g++".
 */
char *wy_conda_compiler(WyStageContext *context, int gcc, const char *glibc, GError **error);

/* Compilers. `toolkit` is NULL for a CPU cell. */

/* Sets CC and CXX, if the usual ones do not suit the toolkit or build.glibc. */
bool wy_compiler_choose(WyStageContext *context, const WyTorchCheck *torch_check,
                        const char *toolkit, GError **error);

/* Puts workers/compile.py in front of the compilers that the variables now name. */
bool wy_compiler_watch(WyStageContext *context, const char *toolkit, GError **error);

/* To be called after a script may have added headers. */
bool wy_compiler_look_again(WyStageContext *context, GError **error);

/* Adds what those compilers did to the log and the result. */
void wy_compiler_report(WyStageContext *context);

/* Bundles outside libraries into the wheel, and gives the path of the new one. */
char *wy_repair_wheel(WyStageContext *context, const WyTorchCheck *torch_check, const char *wheel,
                      GError **error);
