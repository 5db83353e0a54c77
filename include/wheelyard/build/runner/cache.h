/* The worker's cache of environments and toolkits, which lasts from one attempt to the next. */
#pragma once

#include "wheelyard/build/runner/stage_context.h"

typedef struct {
    const char *kind, *label; /* the folder of the cache, and how the entry's name starts */
    const GPtrArray *requirements;
    bool (*fill)(WyStageContext *context, const char *folder, const GPtrArray *requirements,
                 GError **error);
    const char *origin; /* whatever else decides what it holds; or NULL */
    bool *reused;       /* set to whether an earlier attempt had made it; or NULL */
} WyCacheEntry;

/* The entry's folder, made unless it is there. Nothing removes it while the attempt runs. */
char *wy_stage_cached(WyStageContext *context, const WyCacheEntry *entry, GError **error);
