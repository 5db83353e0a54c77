/* Who may join, change or read the farm. Only a token's hash is kept. */
#pragma once

#include "wheelyard/server/db/store.h"
#include "wheelyard/util/formats/record.h"

typedef enum { WY_ROLE_WORKER, WY_ROLE_MAINTAINER, WY_ROLE_READER } WyRole;
extern const char *const wy_role_names[];

typedef struct {
    char *name;
    WyRole role;
    char *pool; /* the pool that made it, for the worker of the same name; or NULL */
    int64_t created_at;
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
