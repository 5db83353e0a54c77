/* Socket addresses, to and from text. */
#pragma once

#include "wheelyard/util/base/error.h"

#include <uv.h>

/* Reads "HOST:PORT", "[::1]:PORT", ":PORT" or "PORT". With no host, it means loopback. */
bool wy_address_parse(const char *text, struct sockaddr_storage *address, GError **error);
char *wy_address_format(const struct sockaddr_storage *address);
/* The same for others to connect to: "any address" becomes this machine's name. */
char *wy_address_advertise(const struct sockaddr_storage *address);
bool wy_address_is_loopback(const struct sockaddr_storage *address);
