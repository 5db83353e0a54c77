/*
 * Building once what serves many. A cell may borrow the raw wheel of another with the same share
 * key and build dependencies, if that wheel reaches its torch and Python. It is then stamped,
 * audited and tested like any other, and if it fails where its lender passed, it gets a build of
 * its own after all.
 */
#pragma once

#include "wheelyard/server/pipeline/pipeline.h"

/* A named source of torch may hold other bytes at any time, and only its worker could tell. */
bool wy_reuse_takes_earlier_builds(const WyRelease *release, const WyCell *cell);

/* False if the cell borrowed its wheel on less evidence than wy_abi_range_covers() asks for. */
bool wy_reuse_is_sound(WyStore *store, const WyCell *cell);

/* Gives the cell a raw wheel that is already built, if there is one for it. The caller saves it. */
bool wy_reuse_take_build(WyStore *store, const WyRelease *release, WyCell *cell);

/* Takes the cells that can use this one's new raw wheel off their own builds. */
void wy_reuse_share_build(WyStore *store, const WyCell *lender);

/* To be called once a cell is saved with the end of its tests. */
void wy_reuse_reconsider(WyStore *store, const WyCell *ended);

/* The id under which the cell's wheel is stamped: one for all the Pythons that its tags take in. */
char *wy_reuse_stamp_id(const WyCell *cell);
