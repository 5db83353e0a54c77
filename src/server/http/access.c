#include "access.h"

#include "wheelyard/util/net/token.h"

#include <string.h>

/* Clients differ on whether a token is the password or the user, so either will do. */
static char *basic_token(const char *header)
{
    g_autofree char *encoded = wy_capture("(?i)^Basic +(\\S+)$", header);
    gsize size = 0;
    g_autofree guchar *bytes = encoded ? g_base64_decode(encoded, &size) : NULL;
    g_autofree char *pair = g_strndup((const char *)bytes, size);
    return pair ? wy_capture("([^:]+):?$", pair) : NULL;
}

/* A browser sends Basic credentials along with any site's form, so those never allow a change. */
WyAccess wy_access_of(WyStore *store, const char *header, const char *owner)
{
    g_autofree char *bearer = header ? wy_capture("(?i)^Bearer +(\\S+)$", header) : NULL;
    g_autofree char *basic = header && !bearer ? basic_token(header) : NULL;
    if (!bearer && !basic)
        return (WyAccess){0};
    g_autofree char *hash = wy_token_hash(bearer ? bearer : basic);
    g_autoptr(WyTokenRecord) record = wy_store_token(store, hash);
    if (record && record->projects->len)
        return (WyAccess){.read = true, .scoped = bearer ? g_steal_pointer(&record) : NULL};
    bool maintains = g_str_equal(hash, owner) || (record && record->role == WY_ROLE_MAINTAINER);
    return (WyAccess){maintains || (record && record->role == WY_ROLE_READER), maintains && bearer};
}
