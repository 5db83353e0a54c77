/* What a request's token allows. */
#pragma once

#include "wheelyard/server/db/tokens.h"

typedef struct {
    bool read, change;
    WyTokenRecord *scoped; /* a token that may change only its own projects; the caller frees it */
} WyAccess;

/* `header` is Authorization's value, or NULL. `owner` is the hash of the state folder's token. */
WyAccess wy_access_of(WyStore *store, const char *header, const char *owner);
