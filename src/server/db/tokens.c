#include "wheelyard/server/db/tokens.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/server/db/workers.h"
#include "wheelyard/util/net/token.h"

const char *const wy_role_names[] = {"worker", "maintainer", "reader", NULL};

static const WyField wy_token_record_fields[] = {
    WY_FIELD(WyTokenRecord, name),
    WY_ENUM(WyTokenRecord, role, wy_role_names),
    WY_FIELD(WyTokenRecord, pool),
    WY_FIELD(WyTokenRecord, created_at),
    {0},
};
WY_DEFINE_RECORD(WyTokenRecord, wy_token_record);

char *wy_store_add_token(WyStore *store, const WyTokenRecord *record, const char *pin,
                         GError **error)
{
    if (!wy_name_is_valid(record->name))
        return wy_fail_null(error, WY_ERROR_INPUT, "a token's name is " WY_NAME_RULE);
    if (wy_db_int(store, "token_exists", WY_NAME(record->name)))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "there is a token called %s; revoke it, or choose another name",
                            record->name);
    char *token = wy_token_new(pin, error);
    if (!token)
        return NULL;
    g_autofree char *hash = wy_token_hash(token);
    json_t *row = wy_record_to_json(&wy_token_record_type, record);
    json_object_set_new(row, "hash", json_string(hash));
    json_object_set_new(row, "created_at", json_integer(wy_store_now()));
    wy_db_run(store, "add_token", row);
    return token;
}

bool wy_store_revoke_token(WyStore *store, const char *name)
{
    return wy_db_int(store, "revoke_token", WY_NAME(name));
}

WyTokenRecord *wy_store_token(WyStore *store, const char *hash)
{
    return wy_db_record(store, "token", json_pack("{ss?}", "hash", hash), &wy_token_record_type);
}

GPtrArray *wy_store_tokens(WyStore *store)
{
    return wy_db_records(store, "tokens", NULL, &wy_token_record_type);
}
