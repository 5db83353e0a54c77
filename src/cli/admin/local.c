/* The client of a state folder: the routes run in this process, unless a coordinator holds it. */
#include "local.h"

#include "wheelyard/compat/resolver/which.h"
#include "wheelyard/protocol/connection.h"
#include "wheelyard/server/coordinator/coordinator.h"
#include "wheelyard/server/db/catalog.h"
#include "wheelyard/util/os/socket.h"

#include <string.h>

static GString *handle(void *api, WyHttpRequest request, unsigned *status, GError **error)
{
    const WyRequest local = {request.method ? request.method : "GET", request.url,
                             .authorised = true, .body = request.json,
                             .body_size = request.json ? strlen(request.json) : 0};
    g_auto(WyResponse) response = {0};
    wy_api_handle(api, &local, &response);
    *status = response.status;
    return g_steal_pointer(&response.body);
}

static bool copy_into_store(void *api, const char *path, const char *sha256, GError **error)
{
    const WyStore *store = ((const WyApi *)api)->store;
    if (wy_store_has_blob(store, sha256))
        return true;
    g_autofree char *scratch = wy_store_scratch_path(store);
    return wy_file_copy(path, scratch, error) && wy_store_admit_blob(store, scratch, sha256, error);
}

static void close_store(void *api)
{
    wy_store_close(((WyApi *)api)->store);
    g_free(api);
}

WyClient *wy_client_over(const WyApi *api)
{
    static const WyTransport transport = {
        .send = handle, .upload = copy_into_store, .close = g_free};
    return wy_client_new(&transport, g_memdup2(api, sizeof *api), true);
}

/*
 * A coordinator that was killed leaves its address behind, and any user may then listen there. For
 * the same reason "localhost" is spelled out: another user may have the port at its other address.
 */
static char *trusted_url(const char *url, const char *address_path)
{
    g_autoptr(GPtrArray) parts = wy_captures("^http://(.+)(:\\d+)$", url);
    if (!parts)
        return NULL;
    g_autoptr(GPtrArray) hosts = g_str_equal(parts->pdata[1], "localhost")
                                     ? wy_strings_of("127.0.0.1", "[::1]")
                                     : wy_strings_of(parts->pdata[1]);
    WY_EACH (const char, host, hosts) {
        struct sockaddr_storage address;
        g_autofree char *place = g_strconcat(host, parts->pdata[2], NULL);
        if (wy_address_parse(place, &address, NULL) &&
            wy_socket_listener_owns(&address, address_path))
            return g_strconcat("http://", place, NULL);
    }
    return NULL;
}

static WyClient *over_running_coordinator(const char *state)
{
    g_autofree char *address_path = wy_path(state, WY_STATE_ADDRESS);
    g_autofree char *token_path = wy_path(state, WY_STATE_TOKEN);
    g_autoptr(WyCoordinatorAddress) address =
        wy_record_load(&wy_coordinator_address_type, address_path, NULL);
    g_autofree char *url =
        address && address->http ? trusted_url(address->http, address_path) : NULL;
    g_autoptr(GString) token = wy_file_read(token_path, 4096, NULL);
    return url ? wy_client_over_http(url, token ? token->str : NULL) : NULL;
}

WyClient *wy_local_open(WyCli *cli, WyClientAccess access, GError **error)
{
    static const WyTransport transport = {
        .send = handle, .upload = copy_into_store, .close = close_store};
    g_autoptr(GError) problem = NULL;
    WyStoreAccess mode = access == WY_CLIENT_WRITE ? WY_STORE_WRITE : WY_STORE_READ;
    const WyApi api = {.store = wy_store_open(cli->state, mode, &problem),
                       .profile_set = cli->profile_set};
    if (api.store)
        return wy_client_new(&transport, g_memdup2(&api, sizeof api), false);

    bool busy = g_error_matches(problem, WY_ERROR, WY_ERROR_BUSY);
    WyClient *client = busy ? over_running_coordinator(cli->state) : NULL;
    if (!client)
        g_propagate_error(error, g_steal_pointer(&problem));
    return client;
}

bool wy_local_check_state(const WyCli *cli, GError **error)
{
    g_autoptr(WyStore) store = wy_store_open(cli->state, WY_STORE_READ, error);
    return store;
}

GPtrArray *wy_local_would_break(WyCli *cli, const WyProfile *from, const WyProfile *to,
                                GError **error)
{
    g_autoptr(WyStore) store = wy_store_open(cli->state, WY_STORE_READ, error);
    const WyCatalog catalog = wy_store_catalog(store);
    g_autoptr(GPtrArray) broken =
        store ? wy_which_would_break(&catalog, cli->profile_set, from, to) : NULL;
    return broken && wy_store_check(store, error) ? g_steal_pointer(&broken) : NULL;
}
