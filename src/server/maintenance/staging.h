/*
 * Where a copy is put together, so that its destination is whole or empty. That is beside a new
 * destination, and inside one that exists, which may be a mount point and keeps its owner.
 */
#pragma once

#include "wheelyard/util/base/error.h"

typedef struct WyStaging WyStaging;

/* This first clears what killed copies left in the destination and beside it. */
WyStaging *wy_staging_open(const char *destination, GError **error);
const char *wy_staging_folder(const WyStaging *staging);
/* Moves everything to the destination, the database last. */
bool wy_staging_commit(WyStaging *staging, GError **error);
/* Removes all that was not committed. */
void wy_staging_free(WyStaging *staging);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyStaging, wy_staging_free)
