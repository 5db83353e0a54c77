/*
 * ccache's remote storage speaks plain HTTP, which must not cross a network. So each attempt serves
 * it on loopback, behind a token of its own, and passes its requests on to the worker's relay.
 */
#pragma once

#include "wheelyard/util/base/text.h"

#define WY_MAX_CCACHE_HEAD_BYTES 8192

/* Serves until this process ends. Returns the value for CCACHE_REMOTE_STORAGE; or NULL. */
char *wy_ccache_remote_start(const char *relay_folder);

typedef enum { WY_CCACHE_GET, WY_CCACHE_HEAD, WY_CCACHE_PUT } WyCcacheMethod;

typedef struct {
    WyCcacheMethod method;
    char *key; /* in the farm's cache; the caller frees it */
    int64_t body_size;
} WyCcacheRequest;

/* Reads a request's lines, as far as the empty one. Returns 0, or the status that refuses it. */
int wy_ccache_request_parse(const char *head, const char *token, WyCcacheRequest *request);
