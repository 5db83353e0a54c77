/* The ports that the coordinator listens on, and the token and TLS key that guard them. */
#include "private.h"

#include "wheelyard/util/net/token.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#define BACKLOG 1024
#define MAX_OPEN_FILES 65536
#define READY_FILES 4096
#define MAX_TOKEN_FILE_BYTES 4096

/* Whoever can read the state folder owns the farm, and commands there use this by themselves. */
static char *owner_token(const char *state, GError **error)
{
    g_autofree char *path = wy_path(state, WY_STATE_TOKEN);
    g_autoptr(GString) saved = wy_file_read(path, MAX_TOKEN_FILE_BYTES, NULL);
    if (saved && *g_strstrip(saved->str))
        return g_strdup(saved->str);

    g_autofree char *token = wy_token_new(NULL, error);
    g_autofree char *line = g_strconcat(token, "\n", NULL);
    bool written = token && g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_CONSISTENT,
                                                     0600, error);
    return written ? g_steal_pointer(&token) : NULL;
}

/* HOST:PORT, for other machines. */
static char *advertise(const WyCoordinator *c, const struct sockaddr_storage *address)
{
    g_autofree char *own = wy_address_advertise(address);
    return c->config->host ? g_strconcat(c->config->host, strrchr(own, ':'), NULL)
                           : g_steal_pointer(&own);
}

static void on_connection(uv_stream_t *listener, int status)
{
    WyCoordinator *c = listener->data;
    if (status == 0)
        wy_link_accept(wy_workers_new_link(c), listener, c->identity);
}

/* Returns a socket, or a libuv error. A libuv handle could not be bound again after a failure. */
static int listen_on(const struct sockaddr_storage *address)
{
    bool is_ipv6 = address->ss_family == AF_INET6;
    socklen_t size = is_ipv6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
    int fd = socket(address->ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return uv_translate_sys_error(errno);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (is_ipv6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(fd, (const struct sockaddr *)address, size) == 0 && listen(fd, BACKLOG) == 0)
        return fd;
    int problem = uv_translate_sys_error(errno);
    close(fd);
    return problem;
}

/* Each worker and each client is a file descriptor, and the usual allowance is 1,024. */
static void allow_many_files(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, MAX_OPEN_FILES));
    setrlimit(RLIMIT_NOFILE, &files);

    /* Once there are threads, each doubling of the kernel's table stalls accept() for many
     * milliseconds. The table never shrinks, so it is grown now. */
    int high = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, (int)MIN(files.rlim_cur, READY_FILES) - 1);
    if (high >= 0)
        close(high);
}

static bool open_to_workers(WyCoordinator *c, GError **error)
{
    allow_many_files();
    g_autofree char *path = wy_path(c->options.state, WY_STATE_IDENTITY);
    if (!(c->identity = wy_identity_open(path, error)))
        return false;
    struct sockaddr_storage address = c->options.workers;
    int fd = listen_on(&address);
    if (fd == UV_EADDRINUSE && c->options.any_worker_port && wy_address_parse("0", &address, NULL))
        fd = listen_on(&address);
    g_autofree char *text = wy_address_format(&address);
    int problem = fd < 0 ? fd : uv_tcp_open(&c->listener, fd);
    if (problem || (problem = uv_listen((uv_stream_t *)&c->listener, BACKLOG, on_connection)))
        return wy_fail(error, WY_ERROR_FAILED, "cannot listen on %s: %s", text,
                       uv_strerror(problem));
    uv_tcp_getsockname(&c->listener, (struct sockaddr *)&address, &(int){sizeof address});
    c->on_loopback = wy_address_is_loopback(&address);
    c->address.workers = wy_address_format(&address);
    c->live.workers = advertise(c, &address);
    return true;
}

static GPtrArray *own_names(const WyFarmConfig *config)
{
    GPtrArray *names = wy_strings_of(g_get_host_name());
    const char *const given[] = {config->host, config->http, config->https};
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++)
        if (given[i])
            wy_strings_add(names, given[i]);
    return names;
}

static bool open_to_http(WyCoordinator *c, const char *token, GError **error)
{
    g_autoptr(GPtrArray) names = own_names(c->config);
    const WyServerOptions options = {token, c->config->private, names, c->config->allowed_hosts};
    if (!(c->server = wy_server_new(c->loop, &c->api, &options, error)) ||
        !wy_server_listen(c->server, &c->options.http, NULL, error))
        return false;
    g_autofree char *http = wy_address_format(&c->options.http);
    g_autofree char *reachable = wy_substitute("^(0\\.0\\.0\\.0|\\[::\\]):", http, "localhost:");
    c->address.http = g_strconcat("http://", reachable, NULL);
    if (c->attached || !c->config->https)
        return true;

    struct sockaddr_storage address;
    if (!wy_address_parse(c->config->https, &address, error) ||
        !wy_server_listen(c->server, &address, wy_identity_pem(c->identity), error))
        return false;
    g_autofree char *https = advertise(c, &address);
    c->live.https = c->address.https = g_strconcat("https://", https, NULL);
    return true;
}

bool wy_listeners_open(WyCoordinator *c, GError **error)
{
    uv_tcp_init(c->loop, &c->listener);
    c->listener.data = c;
    g_autofree char *token = owner_token(c->options.state, error);
    return token && (c->attached || open_to_workers(c, error)) && open_to_http(c, token, error);
}

void wy_listeners_close(WyCoordinator *c)
{
    uv_close((uv_handle_t *)&c->listener, NULL);
    g_clear_pointer(&c->server, wy_server_stop);
}
