/*
 * A state folder: the database, and the files that its rows name.
 *
 *   I3  A blob is synced and renamed before a row names it. A commit is on disk when it returns.
 *   I5  One process writes the database, through one connection: a writer holds the folder's lock.
 *
 * Queries do not report errors one by one. The first is kept, later ones find nothing and change
 * nothing, and wy_store_commit() or wy_store_check() reports it.
 */
#pragma once

#include "wheelyard/util/os/blobs.h"

#include <stdint.h>

typedef struct WyStore WyStore;

typedef enum {
    WY_STORE_READ,  /* beside any writer. A folder that does not exist reads as empty */
    WY_STORE_WRITE, /* makes and migrates the folder; WY_ERROR_BUSY if it has a writer */
    WY_STORE_COPY,  /* reads without migrating an older format, so it is good only for a copy */
} WyStoreAccess;

/*
 * A folder that a newer wheelyard wrote is refused untouched. A writer closes the database and the
 * secrets to other users, and pauses the targets of a copy.
 */
WyStore *wy_store_open(const char *folder, WyStoreAccess access, GError **error);
void wy_store_close(WyStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyStore, wy_store_close)

void wy_store_begin(WyStore *store);
/* After any failure since the begin, this rolls back instead. */
bool wy_store_commit(WyStore *store, GError **error);
void wy_store_rollback(WyStore *store);
/* Reports, and forgets, the first failure. */
bool wy_store_check(WyStore *store, GError **error);
/* Makes the transaction fail, for what went wrong outside the database. Takes the error. */
void wy_store_fail(WyStore *store, GError *error);

/* Grows with each row that is changed through this store. */
int64_t wy_store_changes(const WyStore *store);

/* What tells this state folder from every other. */
char *wy_store_farm(WyStore *store);

/* Places in a state folder, besides WY_BLOBS_FOLDER. */
#define WY_STATE_DATABASE "wheelyard.db"
#define WY_STATE_CONFIG "coordinator.yaml"
#define WY_STATE_IDENTITY "identity.pem"
#define WY_STATE_SIGNING_KEY "signing-key.pem" /* a writer makes it if there is none */
#define WY_STATE_PROFILES "profiles"
#define WY_STATE_MIRRORS "mirrors"
#define WY_STATE_POOLS "pools"
#define WY_STATE_WHEELS "wheels"   /* CHANNEL/FILENAME: a link to each published blob */
#define WY_STATE_SCRATCH "tmp"     /* emptied whenever a writer opens the folder */
#define WY_STATE_TOKEN "token"     /* its owner's, with a maintainer's rights */
#define WY_STATE_ADDRESS "address" /* JSON: where the running coordinator answers */

const char *wy_store_folder(const WyStore *store);
char *wy_store_blob_path(const WyStore *store, const char *sha256);
bool wy_store_has_blob(const WyStore *store, const char *sha256);
/* A second name for a blob. A crash may leave it without its row, which does no harm. */
void wy_store_link_blob(WyStore *store, const char *sha256, const char *path);
/* A path for a new file, from which it can become a blob. */
char *wy_store_scratch_path(const WyStore *store);

/*
 * Moves a scratch file among the blobs if it has this hash, and removes it if not. This waits for
 * the disk, and touches no database, so another thread may call it.
 */
bool wy_store_admit_blob(const WyStore *store, const char *path, const char *sha256,
                         GError **error);

/* Milliseconds since 1970, as rows keep time. */
int64_t wy_store_now(void);
