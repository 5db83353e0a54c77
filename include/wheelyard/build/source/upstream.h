/* Looks up what matrices leave open. Each page and repository is asked once. The caller waits. */
#pragma once

#include "wheelyard/matrix/fixed.h"

#define WY_TORCH_INDEX_VARIABLE "WHEELYARD_TORCH_INDEX"

typedef struct WyUpstream WyUpstream;

/*
 * `torch_index` is a URL or a folder, in which {variant} stands for cu128 or cpu. NULL means the
 * one in WY_TORCH_INDEX_VARIABLE, or else PyTorch's.
 */
WyUpstream *wy_upstream_new(const char *torch_index);
void wy_upstream_free(WyUpstream *upstream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyUpstream, wy_upstream_free)

/* Reads the pages that the matrix's open axes need. It never falls back on an older copy. */
bool wy_upstream_read_index(WyUpstream *upstream, const WyMatrix *matrix, GError **error);

typedef enum {
    WY_FIX_OPEN,  /* only what must be fixed for a plan */
    WY_FIX_EXACT, /* also the commit of any ref, and the version of any sdist */
} WyFixDepth;

/* Calls wy_matrix_fix() on a matrix that was loaded from a file. */
bool wy_upstream_fix(WyUpstream *upstream, WyMatrix *matrix, WyFixDepth depth, GError **error);
