/*
 * The channels' pages, kept until a published wheel changes: installers ask for the same few all
 * day. A response here is counted, so that it outlives the memo while it is being sent.
 */
#pragma once

#include "wheelyard/server/api/api.h"

#define WY_MAX_MEMO_BYTES (32 << 20)

typedef struct WyMemo WyMemo;

WyResponse *wy_response_new(void);
void wy_response_unref(void *response);

WyMemo *wy_memo_new(WyStore *store);
void wy_memo_free(WyMemo *memo);

/* Makes the next search ask the store whether the pages still hold. */
void wy_memo_doubt(WyMemo *memo);

/* A new reference, or NULL. `generation` is for wy_memo_keep(). */
WyResponse *wy_memo_find(WyMemo *memo, const WyRequest *request, int64_t *generation);
/* Keeps the response if it is a channel's page, and those have not changed since the search. */
void wy_memo_keep(WyMemo *memo, const WyRequest *request, WyResponse *response, int64_t generation);
