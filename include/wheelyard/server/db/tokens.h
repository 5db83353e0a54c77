/* Who may join, change or read the farm. Only a token's hash is kept. */
#pragma once

#include "wheelyard/server/db/store.h"
#include "wheelyard/util/formats/record.h"

#define WY_MAX_TOKEN_PROJECTS 1000

typedef enum { WY_ROLE_WORKER, WY_ROLE_MAINTAINER, WY_ROLE_READER } WyRole;
extern const char *const wy_role_names[];

typedef struct {
    char *name;
    WyRole role;
    char *pool; /* the pool that made it, for the worker of the same name; or NULL */
    int64_t created_at;
    GPtrArray *projects; /* all that a maintainer's may change; with none, it has the whole farm */
} WyTokenRecord;
WY_DECLARE_RECORD(WyTokenRecord, wy_token_record);

/* Returns the new token, which cannot be had again. `pin` is as wy_token_new() takes it. */
char *wy_store_add_token(WyStore *store, const WyTokenRecord *record, const char *pin,
                         GError **error);
/* False if there is none of that name. */
bool wy_store_revoke_token(WyStore *store, const char *name);

/* What the token with this hash allows; NULL for nothing. */
WyTokenRecord *wy_store_token(WyStore *store, const char *hash);
GPtrArray *wy_store_tokens(WyStore *store);

/*
 * The blobs that a token has sent since the coordinator started. These touch no database, so any
 * thread may call them.
 */
bool wy_store_note_upload(const WyStore *store, const WyTokenRecord *token, const char *sha256,
                          GError **error);
bool wy_store_has_upload(const WyStore *store, const WyTokenRecord *token, const char *sha256);
