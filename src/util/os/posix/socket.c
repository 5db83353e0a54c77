/* The kernel lists every socket of this network namespace, with its owner, in /proc/net. */
#include "wheelyard/util/os/socket.h"

#include "wheelyard/util/base/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A listing is no snapshot, and may pass over a socket while others come and go. */
#define LISTINGS 3
#define NOBODY (-1)

/* An IPv4 address is held in IPv6's form for it, as a socket that serves both shows it. */
typedef struct {
    uint32_t words[4];
    unsigned port;
} Endpoint;

static Endpoint from_ipv4(uint32_t address, unsigned port)
{
    return (Endpoint){{0, 0, htonl(0xffff), address}, port};
}

static Endpoint from_address(const struct sockaddr_storage *address)
{
    const struct sockaddr_in *v4 = (const struct sockaddr_in *)address;
    const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)address;
    if (address->ss_family == AF_INET)
        return from_ipv4(v4->sin_addr.s_addr, ntohs(v4->sin_port));
    Endpoint endpoint = {.port = ntohs(v6->sin6_port)};
    memcpy(endpoint.words, &v6->sin6_addr, sizeof endpoint.words);
    return endpoint;
}

/* "0100007F:2117": one or four words as they lie in memory, and a port, all in hexadecimal. */
static Endpoint from_text(const char *text)
{
    size_t digits = strcspn(text, ":");
    Endpoint endpoint = {.port = (unsigned)strtoul(text + digits + (text[digits] != 0), NULL, 16)};
    for (size_t i = 0; i < MIN(digits, 32); i++)
        endpoint.words[i / 8] =
            endpoint.words[i / 8] << 4 | (uint32_t)g_ascii_xdigit_value(text[i]);
    return digits == 8 ? from_ipv4(endpoint.words[0], endpoint.port) : endpoint;
}

static bool is_same(Endpoint a, Endpoint b)
{
    return a.port == b.port && memcmp(a.words, b.words, sizeof a.words) == 0;
}

/* With no `remote`, of a listener. A socket that no process has open shows inode 0, and root. */
static int64_t owner_in(const char *table, Endpoint local, const Endpoint *remote)
{
    g_autoptr(FILE) file = fopen(table, "re");
    char line[512], own[64], other[64], state[8], uid[16], inode[32];
    while (file && fgets(line, sizeof line, file))
        if (sscanf(line, "%*s %63s %63s %7s %*s %*s %*s %15s %*s %31s", own, other, state, uid,
                   inode) == 5 &&
            is_same(from_text(own), local) && !g_str_equal(inode, "0") &&
            (remote ? is_same(from_text(other), *remote) : g_str_equal(state, "0A")))
            return g_ascii_strtoll(uid, NULL, 10);
    return NOBODY;
}

static int64_t owner_of(Endpoint local, const Endpoint *remote)
{
    int64_t owner = NOBODY;
    for (int i = 0; i < 2 * LISTINGS && owner == NOBODY; i++)
        owner = owner_in(i % 2 ? "/proc/net/tcp6" : "/proc/net/tcp", local, remote);
    return owner;
}

bool wy_socket_peer_is_own(const uv_tcp_t *socket)
{
    struct sockaddr_storage here, there;
    if (uv_tcp_getsockname(socket, (struct sockaddr *)&here, &(int){sizeof here}) != 0 ||
        uv_tcp_getpeername(socket, (struct sockaddr *)&there, &(int){sizeof there}) != 0)
        return false;
    const Endpoint remote = from_address(&here);
    return owner_of(from_address(&there), &remote) == geteuid();
}

/* As the kernel chooses: a listener on that very address comes before one on any. */
bool wy_socket_listener_owns(const struct sockaddr_storage *address, const char *path)
{
    const Endpoint exact = from_address(address);
    int64_t owner = owner_of(exact, NULL);
    if (owner == NOBODY && address->ss_family == AF_INET)
        owner = owner_of(from_ipv4(INADDR_ANY, exact.port), NULL);
    if (owner == NOBODY)
        owner = owner_of((Endpoint){.port = exact.port}, NULL);
    struct stat file;
    return stat(path, &file) == 0 && owner == file.st_uid;
}
