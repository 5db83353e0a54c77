/*
 * A content-addressed store: a folder of files, each named by its sha256. A coordinator has one in
 * its state folder, and a worker has one in each attempt's folder. `owner` is that outer folder.
 * A blob is synced before it gets its name (I3). Any thread may call these functions.
 */
#pragma once

#include "wheelyard/util/base/error.h"

#define WY_BLOBS_FOLDER "blobs"

char *wy_blob_path(const char *owner, const char *sha256);
/* False also if `sha256` is NULL or is not a hash. */
bool wy_blob_exists(const char *owner, const char *sha256);

/* Moves a file into the store, and returns its sha256. */
char *wy_blob_add(const char *owner, const char *path, GError **error);
/* Moves a file in if it has this hash. Otherwise the file is removed, with WY_ERROR_INPUT. */
bool wy_blob_admit(const char *owner, const char *path, const char *sha256, GError **error);

/* Gives a blob a second name, whose folder is made if need be. */
bool wy_blob_link(const char *owner, const char *sha256, const char *path, GError **error);
