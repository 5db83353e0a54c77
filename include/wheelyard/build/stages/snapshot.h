/* A source as one archive, whose hash is the same whenever its files are. */
#pragma once

#include "wheelyard/build/runner/attempt.h"

/* Packs a matrix's folder, less what tools leave behind and the absolute paths in `leave_out`. */
bool wy_snapshot_pack_folder(const char *folder, const char *archive, const GPtrArray *leave_out,
                             GError **error);

/* The snapshot stage: resolves the order's source, applies its patches and outputs the archive. */
bool wy_snapshot_take(WyAttempt *attempt, const char *mirrors, GError **error);
