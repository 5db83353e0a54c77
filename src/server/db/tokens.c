#include "wheelyard/server/db/tokens.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/server/db/workers.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/net/token.h"

#include <inttypes.h>
#include <string.h>

const char *const wy_role_names[] = {"worker", "maintainer", "reader", NULL};

static const WyField wy_token_record_fields[] = {
    WY_FIELD(WyTokenRecord, name),     WY_ENUM(WyTokenRecord, role, wy_role_names),
    WY_FIELD(WyTokenRecord, pool),     WY_FIELD(WyTokenRecord, created_at),
    WY_FIELD(WyTokenRecord, projects), {0},
};
WY_DEFINE_RECORD(WyTokenRecord, wy_token_record);

/* A project need not exist yet: the token may be for its first release. */
static GPtrArray *parse_projects(const WyTokenRecord *record, GError **error)
{
    if (record->projects && record->projects->len && record->role != WY_ROLE_MAINTAINER)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "only a maintainer's token can be limited to projects");
    if (record->projects && record->projects->len > WY_MAX_TOKEN_PROJECTS)
        return wy_fail_null(error, WY_ERROR_INPUT, "a token can name at most %d projects",
                            WY_MAX_TOKEN_PROJECTS);
    g_autoptr(GPtrArray) projects = wy_strings_new();
    for (guint i = 0; record->projects && i < record->projects->len; i++) {
        g_autofree char *name = wy_project_parse(record->projects->pdata[i], error);
        if (!name)
            return NULL;
        wy_strings_add_once(projects, name);
    }
    return g_steal_pointer(&projects);
}

char *wy_store_add_token(WyStore *store, const WyTokenRecord *record, const char *pin,
                         GError **error)
{
    if (!wy_name_is_valid(record->name))
        return wy_fail_null(error, WY_ERROR_INPUT, "a token's name is " WY_NAME_RULE);
    if (wy_db_int(store, "token_exists", WY_NAME(record->name)))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "there is a token called %s; revoke it, or choose another name",
                            record->name);
    g_autoptr(GPtrArray) projects = parse_projects(record, error);
    char *token = projects ? wy_token_new(pin, error) : NULL;
    if (!token)
        return NULL;
    g_autofree char *hash = wy_token_hash(token);
    json_t *row = wy_record_to_json(&wy_token_record_type, record);
    json_object_set_new(row, "projects", wy_json_strings(projects));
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

/* An empty file in the scratch folder. A later token of the same name inherits none. */
static char *upload_mark(const WyStore *store, const WyTokenRecord *token, const char *sha256)
{
    g_autofree char *text =
        g_strdup_printf("%s %" PRId64 " %s", token->name, token->created_at, sha256);
    g_autofree char *name = wy_hash_bytes(text, strlen(text));
    return wy_path(wy_store_folder(store), WY_STATE_SCRATCH, name);
}

bool wy_store_note_upload(const WyStore *store, const WyTokenRecord *token, const char *sha256,
                          GError **error)
{
    g_autofree char *path = upload_mark(store, token, sha256);
    return wy_file_write(path, "", 0, error);
}

bool wy_store_has_upload(const WyStore *store, const WyTokenRecord *token, const char *sha256)
{
    g_autofree char *path = sha256 ? upload_mark(store, token, sha256) : NULL;
    return path && wy_file_exists(path);
}
