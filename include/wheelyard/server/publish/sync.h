/*
 * Brings one target in step with the catalog. The caller waits, so this is not for an event loop.
 *
 *   P1  A page is written after every file that it names has arrived and been verified.
 *   P2  A sync may stop anywhere, and be repeated: what is already there is not sent again.
 *   P3  Bytes that somebody else put under a wheel's name are never replaced (I2).
 *   P4  A wheel that the target refuses, or keeps failing on, holds up no other, and no yank.
 */
#pragma once

#include "wheelyard/server/db/targets.h"
#include "wheelyard/server/publish/target.h"

/* The wheels that are meant for a target. Only what a channel shows ever is (I1). */
GPtrArray *wy_sync_wheels(WyStore *store, const WyPublishTarget *target);

/* The imported wheels in no channel that a site's patterns choose. */
typedef struct {
    int64_t remote; /* its catalog lists these, with the URLs that they came from */
    int64_t local;  /* these came from files, which its users could not fetch */
} WyImportCount;

WyImportCount wy_sync_count_imports(WyStore *store, const WyPublishTarget *target);

typedef void (*WySyncListener)(const WySyncProgress *progress, void *context);

/*
 * This only reads the store: it is for the listener to save the upload records. `scratch` is a
 * folder. No error holds a secret.
 *
 * A target with no name is an export to a folder. It has no records, so each file is read back, and
 * the projects that are there already are brought up to date whatever its patterns.
 */
bool wy_sync_run(WyStore *store, const WyPublishTarget *target, const char *scratch,
                 WySyncListener listener, void *context, GError **error);
