#include "wheelyard/compat/provenance/statement.h"

#include "wheelyard/util/base/hash.h"

#include <string.h>

#define BUNDLE_TYPE "application/vnd.dev.sigstore.bundle.v0.3+json"
#define PAYLOAD_TYPE "application/vnd.in-toto+json"
#define STATEMENT_TYPE "https://in-toto.io/Statement/v1"
#define PREDICATE_TYPE "https://slsa.dev/provenance/v1"
#define KEYS_MEMBER "wheelyard_keys" /* SLSA's form for a member of one's own */

/* The first key names the builder, since neither a rotation nor a restore changes it. */
static void add_builder(json_t *predicate, const GPtrArray *history)
{
    const char *first = ((const WyKeyEntry *)history->pdata[0])->key;
    g_autofree char *hash = wy_hash_bytes(first, strlen(first));
    g_autoptr(json_t) builder =
        json_pack("{s{s{so}} so}", "runDetails", "builder", "id",
                  json_sprintf("urn:wheelyard:builder:%.32s", hash), KEYS_MEMBER,
                  wy_records_to_json(&wy_key_entry_type, history));
    json_object_update_recursive(predicate, builder);
}

char *wy_statement_sign(const WySigner *signer, const char *name, const char *sha256,
                        json_t *predicate)
{
    add_builder(predicate, wy_signer_history(signer));
    g_autoptr(json_t) statement =
        json_pack("{ss s[{so s{ss}}] ss so}", "_type", STATEMENT_TYPE, "subject", "name",
                  wy_json_string(name), "digest", "sha256", sha256, "predicateType", PREDICATE_TYPE,
                  "predicate", predicate);
    g_autofree char *text = wy_json_text(statement);
    g_autoptr(GString) payload = g_string_new(text);
    g_autofree char *encoded = g_base64_encode((const guchar *)payload->str, payload->len);
    g_autofree char *signature = wy_signer_sign(signer, PAYLOAD_TYPE, payload);
    g_autofree char *hint = wy_key_hint(wy_signer_key(signer));
    g_autoptr(json_t) bundle =
        json_pack("{ss s{s{ss}} s{ss ss s[{ss}]}}", "mediaType", BUNDLE_TYPE,
                  "verificationMaterial", "publicKey", "hint", hint, "dsseEnvelope", "payloadType",
                  PAYLOAD_TYPE, "payload", encoded, "signatures", "sig", signature);
    return wy_json_text(bundle);
}

static bool parse_statement(WyStatement *statement, const GString *payload)
{
    const char *type, *predicate_type;
    json_t *history;
    statement->json = wy_json_parse(payload->str, payload->len, NULL);
    if (json_unpack(statement->json, "{ss s[{ss s{ss}}!] ss s{so}}", "_type", &type, "subject",
                    "name", &statement->name, "digest", "sha256", &statement->sha256,
                    "predicateType", &predicate_type, "predicate", KEYS_MEMBER, &history) != 0 ||
        !(statement->history = wy_key_history_from_json(history)))
        return false;
    statement->predicate = json_object_get(statement->json, "predicate");
    statement->keys = wy_key_history_keys(statement->history);
    return g_str_equal(type, STATEMENT_TYPE) && g_str_equal(predicate_type, PREDICATE_TYPE) &&
           wy_hash_is_valid(statement->sha256);
}

static GString *decode(const char *encoded)
{
    gsize size;
    g_autofree guchar *bytes = g_base64_decode(encoded, &size);
    return g_string_new_len((const char *)bytes, (gssize)size);
}

WyStatement *wy_statement_read(const GString *bundle, GError **error)
{
    if (bundle->len > WY_MAX_SIGSTORE_BYTES)
        return wy_fail_null(error, WY_ERROR_INPUT, "its bundle is larger than %d MiB",
                            (int)(WY_MAX_SIGSTORE_BYTES / WY_MIB));
    const char *type, *encoded, *signature;
    g_autoptr(json_t) json = wy_json_parse(bundle->str, bundle->len, NULL);
    if (json_unpack(json, "{s{ss ss s[{ss}]}}", "dsseEnvelope", "payloadType", &type, "payload",
                    &encoded, "signatures", "sig", &signature) != 0)
        return wy_fail_null(error, WY_ERROR_INPUT, "its signature is not a Sigstore bundle");

    g_autoptr(GString) payload = decode(encoded);
    g_autoptr(WyStatement) statement = g_new0(WyStatement, 1);
    if (!g_str_equal(type, PAYLOAD_TYPE) || !parse_statement(statement, payload))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "its bundle is damaged, or was not made by wheelyard");
    if (!wy_key_verify(statement->keys->pdata[0], type, payload, signature))
        return wy_fail_null(error, WY_ERROR_INPUT, "its bundle was changed after it was signed");
    return g_steal_pointer(&statement);
}

void wy_statement_free(WyStatement *statement)
{
    json_decref(statement->json);
    g_clear_pointer(&statement->keys, g_ptr_array_unref);
    g_clear_pointer(&statement->history, g_ptr_array_unref);
    g_free(statement);
}

bool wy_statement_check_subject(const WyStatement *statement, const char *name, const char *sha256,
                                GError **error)
{
    if (!wy_equal(statement->sha256, sha256))
        return wy_fail(error, WY_ERROR_INPUT,
                       "it is not the file that was signed, whose SHA-256 is %s",
                       statement->sha256);
    g_autofree char *shown = wy_text_one_line(statement->name);
    return !name || g_str_equal(statement->name, name) ||
           wy_fail(error, WY_ERROR_INPUT, "it was signed under another name, %s", shown);
}

/* Only the newest may name a successor, since each of the others has already named its own. */
bool wy_statement_is_trusted(const WyStatement *statement, const GPtrArray *keys)
{
    return wy_strings_has(keys, statement->keys->pdata[0]) ||
           wy_key_history_descends_from(statement->history, wy_list_at(keys, 0));
}
