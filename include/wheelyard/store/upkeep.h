/* Keeping a state folder small, and keeping a copy of it. */
#pragma once

#include "wheelyard/base/record.h"
#include "wheelyard/store/store.h"

/* 0 is no limit. A release expires if either limit asks it to. */
typedef struct {
    int64_t keep;     /* seconds since it was submitted */
    int64_t max_size; /* of the state folder, in bytes; the oldest releases go first */
} WyGcLimits;
WY_DECLARE_RECORD(WyGcLimits, wy_gc_limits);

typedef struct {
    int64_t releases, files; /* how many expired, and were removed */
    int64_t freed, size;     /* in bytes; `size` is what is left */
    bool over;               /* what must be kept is more than max_size */
} WyGcReport;
WY_DECLARE_RECORD(WyGcReport, wy_gc_report);

/*
 * Expires finished releases, which lose their logs, source and raw wheels, and moves every blob
 * that nothing needs to the trash. A wheel that passed its smoke test is always kept. Call it
 * outside a transaction. During a backup it fails with WY_ERROR_BUSY.
 */
WyGcReport *wy_store_gc(WyStore *store, const WyGcLimits *limits, GError **error);
/* This waits for the disk, and touches no database, so another thread may call it. */
void wy_store_empty_trash(const WyStore *store);

/*
 * Makes `to`, which must not exist, a state folder that holds everything that `from` had committed
 * at one moment. `from` may have a coordinator at work. Every blob's hash is checked.
 */
bool wy_store_copy(const char *from, const char *to, GError **error);
