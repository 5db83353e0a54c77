/* Folders with everything in them. */
#pragma once

#include "wheelyard/util/base/error.h"

/* Removes a file or a folder, following no link. What cannot be removed stays. */
void wy_tree_remove(const char *path);

/* The path of a new private folder, which is removed with the variable that holds it. */
typedef char WyScratch;
WyScratch *wy_scratch_new(GError **error);
void wy_scratch_free(WyScratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyScratch, wy_scratch_free)

/* Whether to leave out `relative`, which has forward slashes, under `root`. */
typedef bool (*WyTreeFilter)(const char *root, const char *relative, const void *context);

/*
 * Writes a tar archive whose bytes depend only on names, contents and who may execute. A link that
 * stays inside the folder stays a link; one that leaves it is replaced by what it points to.
 */
bool wy_tree_pack(const char *root, const char *archive, WyTreeFilter leave_out,
                  const void *context, GError **error);

/*
 * Unpacks a tar or zip archive, compressed or not. No member can land outside `root`. On Windows a
 * link becomes a copy of what it points to.
 */
bool wy_tree_unpack(const char *archive, const char *root, GError **error);
