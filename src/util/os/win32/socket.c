#include "wheelyard/util/os/socket.h"

#include "wheelyard/util/base/text.h"
#include "win32.h"

#include <iphlpapi.h>
#include <string.h>

#define TABLE_SLACK_BYTES 65536 /* for the connections that are made between two calls */
#define NOBODY (-1)

/* Both families' tables start with their count of rows, which stays 0 if this fails. */
static void *sockets(ULONG family)
{
    DWORD size = 0;
    GetExtendedTcpTable(NULL, &size, false, family, TCP_TABLE_OWNER_PID_ALL, 0);
    size += TABLE_SLACK_BYTES;
    void *table = g_malloc0(size);
    GetExtendedTcpTable(table, &size, false, family, TCP_TABLE_OWNER_PID_ALL, 0);
    return table;
}

static int64_t process_at_ipv4(const struct sockaddr_in *local, USHORT remote_port)
{
    g_autofree MIB_TCPTABLE_OWNER_PID *all = sockets(AF_INET);
    for (const MIB_TCPROW_OWNER_PID *row = all->table; row < all->table + all->dwNumEntries; row++)
        if (row->dwState == MIB_TCP_STATE_ESTAB && row->dwLocalAddr == local->sin_addr.s_addr &&
            (USHORT)row->dwLocalPort == local->sin_port && (USHORT)row->dwRemotePort == remote_port)
            return row->dwOwningPid;
    return NOBODY;
}

static int64_t process_at_ipv6(const struct sockaddr_in6 *local, USHORT remote_port)
{
    g_autofree MIB_TCP6TABLE_OWNER_PID *all = sockets(AF_INET6);
    for (const MIB_TCP6ROW_OWNER_PID *row = all->table; row < all->table + all->dwNumEntries; row++)
        if (row->dwState == MIB_TCP_STATE_ESTAB &&
            memcmp(row->ucLocalAddr, &local->sin6_addr, sizeof row->ucLocalAddr) == 0 &&
            (USHORT)row->dwLocalPort == local->sin6_port &&
            (USHORT)row->dwRemotePort == remote_port)
            return row->dwOwningPid;
    return NOBODY;
}

/* A coordinator is behind a tunnel here, or else outside Wine, which gives it the id 0. */
bool wy_socket_peer_is_own(const uv_tcp_t *socket)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } here, there;
    if (uv_tcp_getsockname(socket, &here.any, &(int){sizeof here}) != 0 ||
        uv_tcp_getpeername(socket, &there.any, &(int){sizeof there}) != 0)
        return false;
    int64_t pid = there.any.sa_family == AF_INET ? process_at_ipv4(&there.v4, here.v4.sin_port)
                                                 : process_at_ipv6(&there.v6, here.v6.sin6_port);
    if (pid <= 0)
        return pid == 0;

    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, (DWORD)pid);
    if (!process)
        return false;
    g_autofree char *theirs = wy_win32_user(process);
    g_autofree char *ours = wy_win32_user(GetCurrentProcess());
    CloseHandle(process);
    return theirs && wy_equal(theirs, ours);
}
