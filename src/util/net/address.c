#include "wheelyard/util/net/address.h"

#include "wheelyard/util/base/text.h"

#include <string.h>

bool wy_address_parse(const char *text, struct sockaddr_storage *address, GError **error)
{
    g_autoptr(GPtrArray) parts = wy_captures("^(?:(?|\\[(.+)\\]|([^:/]*)):)?(\\d{1,5})$", text);
    if (!parts || !g_ascii_string_to_unsigned(parts->pdata[2], 10, 0, G_MAXUINT16, NULL, NULL))
        return wy_fail(error, WY_ERROR_INPUT, "\"%s\" is not an address; write it as HOST:PORT",
                       text);
    const char *host = parts->pdata[1];
    host = *host && !g_str_equal(host, "localhost") ? host : "127.0.0.1";

    uv_loop_t loop;
    uv_loop_init(&loop);
    uv_getaddrinfo_t request;
    int problem = uv_getaddrinfo(&loop, &request, NULL, host, parts->pdata[2],
                                 &(struct addrinfo){.ai_socktype = SOCK_STREAM});
    if (!problem) {
        memcpy(address, request.addrinfo->ai_addr, request.addrinfo->ai_addrlen);
        uv_freeaddrinfo(request.addrinfo);
    }
    uv_loop_close(&loop);
    return !problem || wy_fail(error, WY_ERROR_INPUT, "cannot find the host %s: %s", host,
                               uv_strerror(problem));
}

char *wy_address_format(const struct sockaddr_storage *address)
{
    char host[INET6_ADDRSTRLEN] = "";
    uv_ip_name((const struct sockaddr *)address, host, sizeof host);
    if (address->ss_family == AF_INET6)
        return g_strdup_printf("[%s]:%d", host,
                               g_ntohs(((const struct sockaddr_in6 *)address)->sin6_port));
    return g_strdup_printf("%s:%d", host, g_ntohs(((const struct sockaddr_in *)address)->sin_port));
}

char *wy_address_advertise(const struct sockaddr_storage *address)
{
    g_autofree char *text = wy_address_format(address);
    g_autofree char *port = wy_capture("^(?:0\\.0\\.0\\.0|\\[::\\])(:\\d+)$", text);
    return port ? g_strconcat(g_get_host_name(), port, NULL) : g_steal_pointer(&text);
}

bool wy_address_is_loopback(const struct sockaddr_storage *address)
{
    g_autofree char *text = wy_address_format(address);
    return g_str_has_prefix(text, "127.") || g_str_has_prefix(text, "[::1]");
}
