#include "page_cache.h"

#include "wheelyard/server/db/overview.h"

#include <string.h>

#define UNKNOWN (-1)

struct WyMemo {
    WyStore *store;
    GHashTable *pages; /* a request's method, target and Accept header, to its WyResponse */
    size_t bytes;
    int64_t generation; /* of the channels, when they were rendered */
    bool in_doubt;
};

WyResponse *wy_response_new(void)
{
    return g_rc_box_new0(WyResponse);
}

static void clear_response(void *response)
{
    wy_response_clear(response);
}

void wy_response_unref(void *response)
{
    g_rc_box_release_full(response, clear_response);
}

WyMemo *wy_memo_new(WyStore *store)
{
    WyMemo *memo = g_new(WyMemo, 1);
    *memo =
        (WyMemo){store, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, wy_response_unref),
                 .in_doubt = true};
    return memo;
}

void wy_memo_free(WyMemo *memo)
{
    g_hash_table_unref(memo->pages);
    g_free(memo);
}

void wy_memo_doubt(WyMemo *memo)
{
    memo->in_doubt = true;
}

static void empty(WyMemo *memo)
{
    g_hash_table_remove_all(memo->pages);
    memo->bytes = 0;
}

static void validate(WyMemo *memo)
{
    int64_t generation = wy_store_channel_generation(memo->store);
    if (!wy_store_check(memo->store, NULL))
        generation = UNKNOWN;
    if (generation != memo->generation)
        empty(memo);
    memo->generation = generation;
    memo->in_doubt = false;
}

static char *key_of(const WyRequest *request)
{
    return g_strjoin("\n", request->method, request->target, request->accept, NULL);
}

WyResponse *wy_memo_find(WyMemo *memo, const WyRequest *request, int64_t *generation)
{
    if (memo->in_doubt)
        validate(memo);
    *generation = memo->generation;
    g_autofree char *key = key_of(request);
    WyResponse *kept = g_hash_table_lookup(memo->pages, key);
    return kept ? g_rc_box_acquire(kept) : NULL;
}

/* Only a channel's page is negotiated, and nothing but the key and the store decides it. */
void wy_memo_keep(WyMemo *memo, const WyRequest *request, WyResponse *response, int64_t generation)
{
    if (!response->negotiated || generation != memo->generation || generation == UNKNOWN)
        return;
    if (memo->bytes > WY_MAX_MEMO_BYTES)
        empty(memo);
    char *key = key_of(request);
    size_t size = strlen(key) + sizeof *response + response->body->allocated_len;
    if (g_hash_table_replace(memo->pages, key, g_rc_box_acquire(response)))
        memo->bytes += size;
}
