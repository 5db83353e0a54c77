/* Which user has a TCP socket of this machine. Loopback is open to all of them. */
#pragma once

#include <stdbool.h>
#include <uv.h>

/* Whether a process of this one's user has the other end of a connection, and has it still. */
bool wy_socket_peer_is_own(const uv_tcp_t *socket);

/* Whether connections to a local address go to the user who owns the file. For POSIX only. */
bool wy_socket_listener_owns(const struct sockaddr_storage *address, const char *path);
