/*
 * A matrix may leave things open: its axes, as in `cuda: all`, and its ref, as in "v*". The command
 * that submits it looks them up, and sends what it found, so that the coordinator waits for
 * nothing.
 */
#pragma once

#include "wheelyard/matrix/matrix.h"

#define WY_MAX_TORCH_BUILDS 20000

typedef struct {
    GPtrArray *builds; /* WyBuildConfig: those of torch that the open axes admit */
    char *ref;         /* the tag that the pattern gave */
    char *sdist;       /* the requirement, pinned to one version */

    /* What tells whether the farm has built this source before. Either may be NULL. */
    char *commit;  /* that the ref names now */
    char *version; /* that the tag, the sdist or the project's files promise */
} WyFixed;
WY_DECLARE_RECORD(WyFixed, wy_fixed);

bool wy_ref_is_pattern(const char *ref);

/* Whether it must be fixed before it can be planned. */
bool wy_matrix_is_open(const WyMatrix *matrix);

/* The CUDA builds of torch, and "cpu", that open axes name. Sets `any` if they admit others too. */
GPtrArray *wy_matrix_open_cudas(const WyMatrix *matrix, bool *any);
/* Adds to `fixed` those of an index's builds that the open axes admit. */
void wy_matrix_choose_builds(const WyMatrix *matrix, const GPtrArray *builds, WyFixed *fixed);

/* Checks and copies what was found. The matrix's source then has the tag, or the pinned sdist. */
bool wy_matrix_fix(WyMatrix *matrix, const WyFixed *fixed, GError **error);
/* NULL before that. */
const WyFixed *wy_matrix_fixed(const WyMatrix *matrix);
