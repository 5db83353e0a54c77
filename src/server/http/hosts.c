#include "hosts.h"

#include <string.h>

/* The length of the name in "NAME", "NAME.:PORT" or "[ADDRESS]:PORT". */
static size_t name_length(const char *host)
{
    const char *bracket = *host == '[' ? strchr(host, ']') : NULL;
    size_t length = bracket ? (size_t)(bracket + 1 - host) : strcspn(host, ":");
    return length - (length > 0 && host[length - 1] == '.');
}

static bool has_name(const char *host, const char *name)
{
    size_t length = name_length(host);
    return length == name_length(name) && g_ascii_strncasecmp(host, name, length) == 0;
}

static bool is_listed(const char *host, const GPtrArray *names)
{
    WY_EACH (const char, name, names)
        if (has_name(host, name))
            return true;
    return false;
}

static bool is_configured(const WyServerOptions *options, const char *host)
{
    return is_listed(host, options->own_names) || is_listed(host, options->allowed_hosts);
}

/* Nobody's name server can give these away. */
static bool is_local(const char *host)
{
    return wy_matches("(?i)^(?:127(?:\\.\\d{1,3}){3}|(?:[\\w-]+\\.)*localhost\\.?|0\\.0\\.0\\.0|"
                      "\\[::1?\\])(?::\\d*)?$",
                      host);
}

/* Elsewhere than on loopback, a farm goes by names that it cannot know unless it is told. */
bool wy_host_check(const WyServerOptions *options, const char *host, bool loopback, GError **error)
{
    if (!host || (!loopback && options->allowed_hosts->len == 0))
        return true;
    return is_configured(options, host) || is_local(host) ||
           wy_fail(error, WY_ERROR_DENIED,
                   "this farm does not answer to that name; if the name is right, add it to "
                   "allowed_hosts in the coordinator's settings");
}

static bool is_own_origin(const WyServerOptions *options, const char *host, const char *origin)
{
    g_autofree char *from = wy_capture("^https?://(.+)$", origin);
    return from && ((host && g_ascii_strcasecmp(from, host) == 0) ||
                    is_listed(from, options->allowed_hosts));
}

bool wy_origin_check(const WyServerOptions *options, const char *host, const char *origin,
                     const char *site, GError **error)
{
    bool own = site ? g_str_equal(site, "same-origin") || g_str_equal(site, "none")
                    : !origin || is_own_origin(options, host, origin);
    return own || wy_fail(error, WY_ERROR_DENIED,
                          "another site's page may not send this; if it is the farm's own, behind "
                          "a proxy, add its name to allowed_hosts in the coordinator's settings");
}
