#include "page_cache.h"

#include "wheelyard/server/db/overview.h"

#include <string.h>

#define UNKNOWN (-1)

struct WyPageCache {
    WyStore *store;
    GHashTable *pages; /* a request's method, URI and Accept header, to its WyResponse */
    size_t bytes;
    int64_t generation; /* of the channels, when they were rendered */
    bool needs_validation;
};

WyResponse *wy_response_new(void)
{
    return g_rc_box_new0(WyResponse);
}

void wy_response_unref(void *response)
{
    g_rc_box_release_full(response, (GDestroyNotify)wy_response_clear);
}

WyPageCache *wy_page_cache_new(WyStore *store)
{
    WyPageCache *cache = g_new(WyPageCache, 1);
    *cache = (WyPageCache){
        store, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, wy_response_unref),
        .needs_validation = true};
    return cache;
}

void wy_page_cache_free(WyPageCache *cache)
{
    g_hash_table_unref(cache->pages);
    g_free(cache);
}

void wy_page_cache_revalidate(WyPageCache *cache)
{
    cache->needs_validation = true;
}

static void empty(WyPageCache *cache)
{
    g_hash_table_remove_all(cache->pages);
    cache->bytes = 0;
}

static void validate(WyPageCache *cache)
{
    int64_t generation = wy_store_channel_generation(cache->store);
    if (!wy_store_check(cache->store, NULL))
        generation = UNKNOWN;
    if (generation != cache->generation)
        empty(cache);
    cache->generation = generation;
    cache->needs_validation = false;
}

static char *key_of(const WyRequest *request)
{
    return g_strjoin("\n", request->method, request->uri, request->accept, NULL);
}

WyResponse *wy_page_cache_find(WyPageCache *cache, const WyRequest *request, int64_t *generation)
{
    if (cache->needs_validation)
        validate(cache);
    *generation = cache->generation;
    g_autofree char *key = key_of(request);
    WyResponse *cached = g_hash_table_lookup(cache->pages, key);
    return cached ? g_rc_box_acquire(cached) : NULL;
}

/* Only a channel's page is negotiated, and nothing but the key and the store decides it. */
void wy_page_cache_add(WyPageCache *cache, const WyRequest *request, WyResponse *response,
                       int64_t generation)
{
    if (!response->negotiated || generation != cache->generation || generation == UNKNOWN)
        return;
    if (cache->bytes > WY_MAX_PAGE_CACHE_BYTES)
        empty(cache);
    char *key = key_of(request);
    size_t size = strlen(key) + sizeof *response + response->body->allocated_len;
    if (g_hash_table_replace(cache->pages, key, g_rc_box_acquire(response)))
        cache->bytes += size;
}
