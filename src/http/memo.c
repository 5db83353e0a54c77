#include "memo.h"

#include "wheelyard/store/overview.h"

#include <string.h>

struct WyMemo {
    GHashTable *pages; /* a request's method, target and Accept header, to its WyResponse */
    size_t bytes;
    int64_t generation; /* of the store, when they were rendered */
};

static void free_response(void *response)
{
    wy_response_clear(response);
    g_free(response);
}

WyMemo *wy_memo_new(void)
{
    WyMemo *memo = g_new0(WyMemo, 1);
    memo->pages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_response);
    return memo;
}

void wy_memo_free(WyMemo *memo)
{
    g_hash_table_unref(memo->pages);
    g_free(memo);
}

const WyResponse *wy_memo_handle(WyMemo *memo, const WyApi *api, const WyRequest *request,
                                 WyResponse *fresh)
{
    int64_t generation = wy_store_generation(api->store);
    if (memo->generation != generation || memo->bytes > WY_MAX_MEMO_BYTES) {
        g_hash_table_remove_all(memo->pages);
        *memo = (WyMemo){memo->pages, .generation = generation};
    }
    g_autofree char *key = g_strjoin("\n", request->method, request->target, request->accept, NULL);
    WyResponse *kept = g_hash_table_lookup(memo->pages, key);
    if (kept)
        return kept;

    /* Only a channel's page is negotiated, and nothing but the key and the store decides it. */
    wy_api_handle(api, request, fresh);
    if (!fresh->negotiated)
        return fresh;
    kept = g_memdup2(fresh, sizeof *fresh);
    *fresh = (WyResponse){0};
    memo->bytes += strlen(key) + sizeof *kept + kept->body->allocated_len;
    g_hash_table_insert(memo->pages, g_steal_pointer(&key), kept);
    return kept;
}
