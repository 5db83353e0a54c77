/*
 * The channels' pages, kept until a published wheel changes: installers ask for the same few all
 * day. A response here is reference counted, so that one can be evicted while it is being sent.
 */
#pragma once

#include "wheelyard/server/api/api.h"

#define WY_MAX_PAGE_CACHE_BYTES (32 << 20)

typedef struct WyPageCache WyPageCache;

WyResponse *wy_response_new(void);
void wy_response_unref(void *response);

WyPageCache *wy_page_cache_new(WyStore *store);
void wy_page_cache_free(WyPageCache *cache);

/* Makes the next search ask the store whether the pages still hold. */
void wy_page_cache_revalidate(WyPageCache *cache);

/* A new reference, or NULL. `generation` is for wy_page_cache_add(). */
WyResponse *wy_page_cache_find(WyPageCache *cache, const WyRequest *request, int64_t *generation);
/* Keeps the response if it is a channel's page, and those have not changed since the search. */
void wy_page_cache_add(WyPageCache *cache, const WyRequest *request, WyResponse *response,
                       int64_t generation);
