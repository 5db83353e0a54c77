/* The lists by which a client finds a wheel's Sigstore bundle at a site from its hash alone. */
#include "backend.h"

#include <string.h>

void wy_site_proofs_add(const WySync *sync, json_t *proofs, const WyWheel *wheel)
{
    g_autofree char *list = wy_site_proofs_path(wheel->sha256);
    if (!json_object_get(proofs, list))
        json_object_set_new(proofs, list, json_object());

    /* A bundle that lies beside no wheel is made when its list is written, to spare memory. */
    bool is_held_here = wheel->published_at && !sync->target->wheels_at;
    g_autofree char *beside = is_held_here ? wy_site_path(wheel, WY_SIGSTORE_SUFFIX) : NULL;
    json_object_set_new(json_object_get(proofs, list), wheel->sha256,
                        beside ? wy_json_string(beside) : json_integer(wheel->id));
}

static json_t *bundle_of(const WySync *sync, int64_t id, GError **error)
{
    g_autoptr(WyWheel) wheel = wy_store_wheel(sync->store, id);
    g_autofree char *text = wheel ? wy_provenance_sign(sync->store, sync->signer, wheel) : NULL;
    if (!wy_store_check(sync->store, error))
        return NULL;
    return text ? wy_json_parse(text, strlen(text), error)
                : wy_fail_null(error, WY_ERROR_FAILED, "a wheel has just left the catalog");
}

static bool put_list(WySync *sync, const char *path, json_t *planned, GError **error)
{
    g_autoptr(json_t) list = json_object();
    const char *sha256;
    json_t *item;
    json_object_foreach (planned, sha256, item) {
        json_t *proof = json_is_string(item) ? json_incref(item)
                                             : bundle_of(sync, json_integer_value(item), error);
        if (!proof)
            return false;
        json_object_set_new(list, sha256, proof);
    }
    g_autofree char *text = wy_json_text(list);
    return wy_publish_json_send(sync, NULL, path, text, NULL, error);
}

bool wy_site_put_proofs(WySync *sync, json_t *proofs, GError **error)
{
    const char *path;
    json_t *planned;
    json_object_foreach (proofs, path, planned)
        if (!put_list(sync, path, planned, error))
            return false;
    return true;
}
