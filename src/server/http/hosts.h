/*
 * Keeps other sites' pages out. A browser lets a page read what its own name serves, even once that
 * name points at 127.0.0.1, and lets it send a POST anywhere.
 */
#pragma once

#include "wheelyard/server/http/server.h"

/* `host` is the Host header, or NULL. `loopback` says that the request came to such an address. */
bool wy_host_check(const WyServerOptions *options, const char *host, bool loopback, GError **error);

/* For a POST, with its Origin and Sec-Fetch-Site headers, which only browsers send. */
bool wy_origin_check(const WyServerOptions *options, const char *host, const char *origin,
                     const char *site, GError **error);
