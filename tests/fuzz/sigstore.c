/* Takes a Sigstore bundle, a statement after a space, or else a key file or a linker's map. */
#include "target.h"

#include "wheelyard/compat/provenance/link_map.h"
#include "wheelyard/compat/provenance/statement.h"
#include "wheelyard/util/base/hash.h"

static void read_bundle(const GString *bundle)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WyStatement) statement = wy_statement_read(bundle, &error);
    g_assert_true(!statement != !error);
    if (!statement)
        return;
    g_assert_true(wy_hash_is_valid(statement->sha256));
    g_assert_true(wy_statement_is_trusted(statement, statement->keys));
    g_autoptr(GPtrArray) none = wy_strings_new();
    g_assert_false(wy_statement_is_trusted(statement, none));
}

/* Base64 would stop nearly every mutation of a statement, so this puts it in its envelope. */
static void read_statement(const char *data, size_t size)
{
    g_autofree char *payload = g_base64_encode((const guchar *)data, size);
    g_autoptr(GString) bundle = g_string_new(NULL);
    g_string_printf(bundle,
                    "{\"dsseEnvelope\":{\"payloadType\":\"application/vnd.in-toto+json\","
                    "\"payload\":\"%s\",\"signatures\":[{\"sig\":\"AAAA\"}]}}",
                    payload);
    read_bundle(bundle);

    g_autoptr(json_t) json = wy_json_parse(data, size, NULL);
    g_autoptr(GPtrArray) history = wy_key_history_from_json(
        json_object_get(json_object_get(json, "predicate"), "wheelyard_keys"));
    if (history)
        g_assert_false(wy_key_history_descends_from(history, "no key"));
}

/* As a private key, as public keys and as a linker's map. */
static void read_file(const char *data, size_t size)
{
    g_autoptr(WyScratch) root = wy_scratch_new(NULL);
    g_autofree char *path = fuzz_write(root, "link-maps/input", data, size);
    g_autoptr(WySigner) signer = wy_signer_load(path, NULL);
    g_assert_true(!signer || wy_key_is_valid(wy_signer_key(signer)));
    g_autoptr(GPtrArray) keys = wy_keys_from_argument(path, NULL);
    g_assert_true(!keys || wy_key_is_valid(keys->pdata[0]));
    g_autoptr(GHashTable) links = wy_map_new();
    wy_link_maps_read(root, links);
    g_assert_true(g_hash_table_contains(links, "input"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    if (*text->str == '{')
        read_bundle(text);
    else if (*text->str == ' ')
        read_statement(text->str, text->len);
    else
        read_file(text->str, text->len);
    return 0;
}
