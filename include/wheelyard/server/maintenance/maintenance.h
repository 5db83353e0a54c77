/* Keeping a state folder small, and keeping a copy of it. */
#pragma once

#include "wheelyard/server/db/state_folder.h"
#include "wheelyard/util/formats/record.h"

/* 0 is no limit. A release expires if either limit asks it to. */
typedef struct {
    int64_t keep;     /* seconds since it ended, unless its project has a time of its own */
    int64_t max_size; /* of the state folder, in bytes; it spares the last two hours */
} WyGcLimits;
WY_DECLARE_RECORD(WyGcLimits, wy_gc_limits);

typedef struct {
    int64_t releases, files; /* how many expired, and were removed */
    int64_t freed, size;     /* in bytes on disk; `size` is what is left */
    int64_t slack;           /* of that, what the database has no use for but could not return */
    bool over;               /* the size is more than max_size */
} WyGcReport;
WY_DECLARE_RECORD(WyGcReport, wy_gc_report);

/*
 * Expires finished releases, which lose their logs, source and raw wheels, moves every blob that
 * nothing needs to the trash, and shrinks the database. A wheel that passed its smoke test is
 * always kept. Call it outside a transaction. During a backup it fails with WY_ERROR_BUSY.
 */
WyGcReport *wy_maintenance_gc(WyStore *store, const WyGcLimits *limits, GError **error);

typedef struct {
    const char *from, *to;
    bool salvage;                       /* go on past files that are lost or damaged */
    bool (*interrupted)(void *context); /* asked often; true ends the copy as a failure */
    void *context;
} WyCopyOptions;

/* What a copy holds. */
typedef struct {
    int64_t release, submitted_at; /* its latest, or 0 */
    int64_t unfinished;            /* releases */
    GPtrArray *tokens, *targets;   /* their names */
    GPtrArray *faults;             /* with `salvage`: what it lacks */
} WyCopyReport;
WY_DECLARE_RECORD(WyCopyReport, wy_copy_report);

/*
 * Makes `to`, a new or empty folder, a private state folder that holds everything that `from` had
 * committed at one moment, with its targets paused. `from` may have a coordinator at work. It
 * fails, and leaves nothing, unless the database is sound and every file that is needed has its
 * hash.
 */
WyCopyReport *wy_maintenance_copy(const WyCopyOptions *options, GError **error);
