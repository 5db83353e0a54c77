/* What a request's token allows. */
#pragma once

#include "wheelyard/server/db/store.h"

typedef struct {
    bool read, change;
} WyAccess;

/* `header` is Authorization's value, or NULL. `owner` is the hash of the state folder's token. */
WyAccess wy_access_of(WyStore *store, const char *header, const char *owner);
