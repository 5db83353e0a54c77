/* The channels' pages, kept until the store changes: installers ask for the same few all day. */
#pragma once

#include "wheelyard/http/api.h"

#define WY_MAX_MEMO_BYTES (32 << 20)

typedef struct WyMemo WyMemo;

WyMemo *wy_memo_new(void);
void wy_memo_free(WyMemo *memo);

/* Answers as wy_api_handle() would, in `fresh` or in a response that lasts until the next call. */
const WyResponse *wy_memo_handle(WyMemo *memo, const WyApi *api, const WyRequest *request,
                                 WyResponse *fresh);
