#include "connections.h"

#include "wheelyard/protocol/connection.h"
#include "wheelyard/util/base/limits.h"

#include <netinet/tcp.h>
#include <sys/resource.h>

#define MAX_CONNECTIONS 2048
#define FILES_PER_CONNECTION 4 /* its socket, a wheel, and as many again for everything else */

#define HEADERS_MS 10000
#define BODY_MS 20000
#define BODY_BYTES_PER_MS 1
#define STALLED_MS 2000
#define SEARCH_MS 100 /* between searches for stalled buffers that find too few */

#define SMALL_BUFFER_BYTES (16 * WY_KIB) /* every connection may have this much */
#define MAX_BUFFER_BYTES (64 * WY_MIB)
#define MAX_PRIORITY_BUFFER_BYTES (96 * WY_MIB)

struct WyConnections {
    GQueue open; /* from the one that has been longest in its phase */
    unsigned limit;
    GHashTable *references; /* each large buffer, to how many connections hold it */
    size_t bytes;           /* of those buffers */
    int64_t next_search;
};

struct WyConnection {
    GList link;
    WyConnections *all;
    int socket;
    bool loopback, closed;
    WyPhase phase;
    int64_t deadline;
    const void *buffer;
    size_t bytes;
};

static int64_t now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

static int add_references(WyConnection *connection, int change)
{
    GHashTable *references = connection->all->references;
    int *count = g_hash_table_lookup(references, connection->buffer);
    if (!count)
        g_hash_table_insert(references, (void *)connection->buffer, count = g_new0(int, 1));
    int now = *count += change;
    if (now == 0)
        g_hash_table_remove(references, connection->buffer);
    return now;
}

void wy_connection_release(WyConnection *connection)
{
    if (connection->buffer && add_references(connection, -1) == 0)
        connection->all->bytes -= connection->bytes;
    connection->buffer = NULL;
}

static void forget(WyConnection *connection)
{
    wy_connection_release(connection);
    if (!connection->closed)
        g_queue_unlink(&connection->all->open, &connection->link);
    connection->closed = true;
}

static void hang_up(WyConnection *connection)
{
    shutdown(connection->socket, SHUT_RDWR);
    forget(connection);
}

/* Only the kernel knows whether a reply is moving. */
static bool is_stalled(const WyConnection *connection)
{
    if (connection->phase != WY_PHASE_BODY && connection->phase != WY_PHASE_REPLY)
        return connection->phase != WY_PHASE_QUEUED;
    struct tcp_info info;
    if (getsockopt(connection->socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}))
        return true;
    return MIN(info.tcpi_last_data_recv, info.tcpi_last_data_sent) >= STALLED_MS;
}

/* The oldest that is idle or stalled, or else the oldest that may be closed at all. */
static WyConnection *least_useful(const WyConnections *all)
{
    WyConnection *oldest = NULL;
    for (const GList *each = all->open.head; each; each = each->next) {
        WyConnection *connection = each->data;
        if (is_stalled(connection))
            return connection;
        if (!oldest && connection->phase != WY_PHASE_QUEUED)
            oldest = connection;
    }
    return oldest;
}

/* A buffer that is larger than all the room may still have it alone. */
static bool has_room(const WyConnections *all, size_t size, bool priority)
{
    size_t limit = priority ? MAX_PRIORITY_BUFFER_BYTES : MAX_BUFFER_BYTES;
    return all->bytes == 0 || all->bytes + size <= limit;
}

static bool make_room(WyConnections *all, size_t size, bool priority)
{
    if (now_ms() < all->next_search)
        return has_room(all, size, priority);
    for (const GList *each = all->open.head; each && !has_room(all, size, priority);) {
        WyConnection *connection = each->data;
        each = each->next;
        if (connection->buffer && is_stalled(connection))
            hang_up(connection);
    }
    if (has_room(all, size, priority))
        return true;
    all->next_search = now_ms() + SEARCH_MS;
    return false;
}

bool wy_connection_hold(WyConnection *connection, const void *buffer, size_t size, bool priority)
{
    WyConnections *all = connection->all;
    wy_connection_release(connection);
    if (size <= SMALL_BUFFER_BYTES)
        return true;
    if (!g_hash_table_contains(all->references, buffer) && !make_room(all, size, priority))
        return false;
    connection->buffer = buffer;
    connection->bytes = size;
    if (add_references(connection, 1) == 1)
        all->bytes += size;
    return true;
}

void wy_connection_enter(WyConnection *connection, WyPhase phase)
{
    /* The HTTP library times a reply, and a queue has no deadline. */
    static const int64_t allowances[] = {[WY_PHASE_HEADERS] = HEADERS_MS,
                                         [WY_PHASE_BODY] = BODY_MS,
                                         [WY_PHASE_IDLE] = WY_IDLE_TIMEOUT_S * INT64_C(1000)};
    if (connection->closed)
        return;
    connection->phase = phase;
    connection->deadline = allowances[phase] ? now_ms() + allowances[phase] : G_MAXINT64;
    g_queue_unlink(&connection->all->open, &connection->link);
    g_queue_push_tail_link(&connection->all->open, &connection->link);
}

void wy_connection_received(WyConnection *connection, size_t size)
{
    int64_t earned = (int64_t)size / BODY_BYTES_PER_MS, most = now_ms() + BODY_MS;
    connection->deadline = MIN(connection->deadline, most - earned) + earned;
}

bool wy_connection_is_loopback(const WyConnection *connection)
{
    return connection->loopback;
}

WyConnection *wy_connection_new(WyConnections *all, int socket)
{
    WyConnection *spare = all->open.length >= all->limit ? least_useful(all) : NULL;
    if (spare)
        hang_up(spare);

    /* Our own end's address, since a wildcard listener is reached over loopback too. */
    struct sockaddr_storage own = {0};
    bool known = getsockname(socket, (struct sockaddr *)&own, &(socklen_t){sizeof own}) == 0;
    WyConnection *connection = g_new(WyConnection, 1);
    *connection = (WyConnection){{connection}, all, socket, !known || wy_address_is_loopback(&own)};
    g_queue_push_tail_link(&all->open, &connection->link);
    wy_connection_enter(connection, WY_PHASE_HEADERS);
    return connection;
}

void wy_connection_free(WyConnection *connection)
{
    forget(connection);
    g_free(connection);
}

void wy_connections_expire(WyConnections *all)
{
    int64_t now = now_ms();
    for (const GList *each = all->open.head; each;) {
        WyConnection *connection = each->data;
        each = each->next;
        if (now >= connection->deadline)
            hang_up(connection);
    }
}

unsigned wy_connections_limit(const WyConnections *all)
{
    return all->limit;
}

WyConnections *wy_connections_new(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    WyConnections *all = g_new0(WyConnections, 1);
    all->limit = (unsigned)MIN(files.rlim_cur / FILES_PER_CONNECTION, MAX_CONNECTIONS);
    all->references = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return all;
}

void wy_connections_free(WyConnections *all)
{
    g_hash_table_unref(all->references);
    g_free(all);
}
