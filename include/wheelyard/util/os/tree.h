/* Folders with everything in them. */
#pragma once

#include "wheelyard/util/base/error.h"

#include <uv.h>

/* Removes a file or a folder, following no link. What cannot be removed stays. */
void wy_tree_remove(const char *path);

/* The status of a file, folder or link itself; all zeros if there is none. */
uv_stat_t wy_tree_lstat(const char *path);

/* The bytes of disk that a tree's files take, and those that its folders themselves take. */
typedef struct {
    int64_t files, folders;
} WyTreeSize;

/*
 * A file with several names counts the first time that its inode joins `seen`, a set that owns its
 * int64_t keys. If `seen` is NULL, such a file does not count at all.
 */
WyTreeSize wy_tree_size(const char *path, GHashTable *seen);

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
