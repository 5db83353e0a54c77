/* A matrix for a command that is given a source in place of a matrix file. */
#pragma once

#include "wheelyard/util/base/error.h"

/* What a source is built for, where the current environment is not to decide. Zero it first. */
typedef struct {
    char *ref, *subdir;
    char *env; /* the environment whose stack is taken; NULL for the current one */
    char *torch, *cuda;
    char *gpu_archs; /* "8.0;9.0", or "native" for this machine's */
} WyInferFlags;

enum { WY_INFER_OPTIONS = 6 };
void wy_infer_flags_entries(WyInferFlags *flags, GOptionEntry entries[WY_INFER_OPTIONS]);
bool wy_infer_flags_are_given(const WyInferFlags *flags);
void wy_infer_flags_clear(WyInferFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WyInferFlags, wy_infer_flags_clear)

/*
 * The path of a matrix file for a command's argument. A matrix file stands for itself. For a git
 * URL, a folder, an sdist or a requirement, a matrix of one cell is inferred, saved in the cache
 * and shown on standard error.
 *
 * `*python` is the value of --python, or NULL: a version, or an interpreter whose stack is taken.
 * It is left as the installed interpreter that the worker must use, or NULL if it needs none. An
 * environment whose torch is no official build can only be built for in that way.
 */
char *wy_infer_matrix_file(const char *argument, const WyInferFlags *flags, char **python,
                           GError **error);
