#include "wheelyard/compat/provenance/key.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/text_file.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>

/* The first 16 characters are the DER that names the algorithm. */
#define PUBLIC_KEY "MCowBQYDK2VwAyEA[A-Za-z0-9+/]{43}="
#define SIGNATURE_BYTES 64
#define ENDORSEMENT_TYPE "application/vnd.wheelyard.next-key"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)

struct WySigner {
    EVP_PKEY *private_key;
    GPtrArray *history;
};

static const WyField wy_key_entry_fields[] = {
    WY_FIELD(WyKeyEntry, key),
    WY_FIELD(WyKeyEntry, endorsement),
    WY_FIELD(WyKeyEntry, revoked),
    {0},
};
WY_DEFINE_RECORD(WyKeyEntry, wy_key_entry);

/* DSSE signs the type too, so that no signature can pass for one of another kind. */
static GString *message_of(const char *type, const GString *payload)
{
    GString *message = g_string_new(NULL);
    g_string_printf(message, "DSSEv1 %zu %s %zu ", strlen(type), type, payload->len);
    return g_string_append_len(message, payload->str, (gssize)payload->len);
}

/* Public keys. */

bool wy_key_is_valid(const char *key)
{
    return key && wy_matches("^" PUBLIC_KEY "\\z", key);
}

bool wy_key_verify(const char *key, const char *type, const GString *payload, const char *signature)
{
    if (!wy_key_is_valid(key) || !signature)
        return false;
    gsize der_size, size;
    g_autofree guchar *der = g_base64_decode(key, &der_size);
    g_autofree guchar *bytes = g_base64_decode(signature, &size);
    g_autoptr(EVP_PKEY) public_key = d2i_PUBKEY(NULL, &(const guchar *){der}, (long)der_size);
    g_autoptr(EVP_MD_CTX) context = EVP_MD_CTX_new();
    g_autoptr(GString) message = message_of(type, payload);
    bool verified =
        public_key && EVP_DigestVerifyInit(context, NULL, NULL, NULL, public_key) == 1 &&
        EVP_DigestVerify(context, bytes, size, (const guchar *)message->str, message->len) == 1;
    ERR_clear_error(); /* or the next TLS call of this thread would report it */
    return verified;
}

char *wy_key_hint(const char *key)
{
    gsize size;
    g_autofree guchar *der = g_base64_decode(key, &size);
    guchar digest[SHA256_DIGEST_LENGTH];
    return g_base64_encode(SHA256(der, size, digest), sizeof digest);
}

char *wy_keys_to_pem(const GPtrArray *keys)
{
    GString *pem = g_string_new(NULL);
    WY_EACH (const char, key, keys)
        g_string_append_printf(pem, "-----BEGIN PUBLIC KEY-----\n%s\n-----END PUBLIC KEY-----\n",
                               key);
    return g_string_free(pem, false);
}

GPtrArray *wy_keys_from_argument(const char *argument, GError **error)
{
    if (wy_key_is_valid(argument))
        return wy_strings_of(argument);
    g_autoptr(GString) text = wy_text_file_read(argument, argument, WY_MAX_KEY_FILE_BYTES, error);
    if (!text)
        return NULL;
    g_autoptr(GPtrArray) keys = wy_capture_all("(?m)^\\s*(" PUBLIC_KEY ")\\s*$", text->str);
    if (keys->len == 0)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "%s holds no Ed25519 public key; `wheelyard key show` prints a farm's",
                            argument);
    return g_steal_pointer(&keys);
}

/* Histories. */

static WyKeyEntry *last_of(const GPtrArray *history)
{
    return history->pdata[history->len - 1];
}

GPtrArray *wy_key_history_from_json(const json_t *json)
{
    size_t count = json_array_size(json);
    if (count == 0 || count > WY_MAX_KEYS)
        return NULL;
    g_autoptr(GPtrArray) history = wy_record_list(&wy_key_entry_type);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(WyKeyEntry) entry =
            wy_record_from_json(&wy_key_entry_type, json_array_get(json, i), NULL);
        if (!entry || !wy_key_is_valid(entry->key))
            return NULL;
        g_ptr_array_add(history, g_steal_pointer(&entry));
    }
    return last_of(history)->revoked ? NULL : g_steal_pointer(&history);
}

GPtrArray *wy_key_history_keys(const GPtrArray *history)
{
    GPtrArray *keys = wy_strings_new();
    WY_EACH (const WyKeyEntry, entry, history)
        if (!entry->revoked)
            g_ptr_array_insert(keys, 0, g_strdup(entry->key));
    return keys;
}

bool wy_key_history_descends_from(const GPtrArray *history, const char *key)
{
    for (guint i = history->len - 1;; i--) {
        const WyKeyEntry *entry = history->pdata[i];
        if (wy_equal(entry->key, key))
            return true;
        const WyKeyEntry *previous = i > 0 ? history->pdata[i - 1] : NULL;
        g_autoptr(GString) endorsed = g_string_new(entry->key);
        if (!previous ||
            !wy_key_verify(previous->key, ENDORSEMENT_TYPE, endorsed, entry->endorsement))
            return false;
    }
}

/* Signers. */

static WyKeyEntry *entry_of(const EVP_PKEY *private_key)
{
    guchar *der = NULL;
    int size = i2d_PUBKEY(private_key, &der);
    WyKeyEntry *entry = wy_key_entry_new();
    entry->key = g_base64_encode(der, (gsize)MAX(size, 0));
    OPENSSL_free(der);
    return entry;
}

static EVP_PKEY *generate(GError **error)
{
    EVP_PKEY *private_key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    return private_key ? private_key
                       : wy_fail_null(error, WY_ERROR_FAILED, "OpenSSL cannot make an Ed25519 key");
}

/* PEM allows text before a key, so other programs can still read the file. */
static bool save(const char *path, const EVP_PKEY *private_key, const GPtrArray *history,
                 GError **error)
{
    g_autoptr(BIO) pem = BIO_new(BIO_s_mem());
    if (history) {
        g_autoptr(json_t) json = wy_records_to_json(&wy_key_entry_type, history);
        g_autofree char *line = wy_json_text(json);
        BIO_printf(pem, "%s\n", line);
    }
    if (!PEM_write_bio_PrivateKey(pem, private_key, NULL, NULL, 0, NULL, NULL))
        return wy_fail(error, WY_ERROR_FAILED, "OpenSSL cannot write the key for %s", path);
    char *text;
    long size = BIO_get_mem_data(pem, &text);
    return g_file_set_contents_full(path, text, size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, error);
}

bool wy_signer_create(const char *path, GError **error)
{
    g_autoptr(EVP_PKEY) private_key = generate(error);
    return private_key && save(path, private_key, NULL, error);
}

static GPtrArray *read_history(const char *text, const EVP_PKEY *private_key)
{
    g_autoptr(WyKeyEntry) own = entry_of(private_key);
    g_autoptr(json_t) json = *text == '['
                                 ? wy_json_parse(text, strcspn(text, "\n"), NULL)
                                 : json_pack("[o]", wy_record_to_json(&wy_key_entry_type, own));
    g_autoptr(GPtrArray) history = wy_key_history_from_json(json);
    return history && g_str_equal(last_of(history)->key, own->key) ? g_steal_pointer(&history)
                                                                   : NULL;
}

WySigner *wy_signer_load(const char *path, GError **error)
{
    g_autoptr(GString) text = wy_text_file_read(path, path, WY_MAX_KEY_FILE_BYTES, error);
    if (!text)
        return NULL;
    /* With no passphrase at all, OpenSSL would ask for one at the terminal. */
    g_autoptr(BIO) pem = BIO_new_mem_buf(text->str, (int)text->len);
    g_autoptr(EVP_PKEY) private_key = PEM_read_bio_PrivateKey(pem, NULL, NULL, (char *)"");
    ERR_clear_error();
    GPtrArray *history = private_key ? read_history(text->str, private_key) : NULL;
    if (!history)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "%s is damaged, or is not an Ed25519 private key in PEM with no "
                            "passphrase",
                            path);
    WySigner *signer = g_new(WySigner, 1);
    *signer = (WySigner){g_steal_pointer(&private_key), history};
    return signer;
}

void wy_signer_free(WySigner *signer)
{
    EVP_PKEY_free(signer->private_key);
    g_ptr_array_unref(signer->history);
    g_free(signer);
}

bool wy_signer_rotate(const char *path, bool revoke, GError **error)
{
    g_autoptr(WySigner) old = wy_signer_load(path, error);
    g_autoptr(EVP_PKEY) private_key = old ? generate(error) : NULL;
    if (!private_key)
        return false;
    if (old->history->len == WY_MAX_KEYS)
        return wy_fail(error, WY_ERROR_INPUT, "a signer can have at most %d keys", WY_MAX_KEYS);

    WY_EACH (WyKeyEntry, earlier, old->history)
        earlier->revoked |= revoke;
    WyKeyEntry *entry = entry_of(private_key);
    g_autoptr(GString) endorsed = g_string_new(entry->key);
    entry->endorsement = wy_signer_sign(old, ENDORSEMENT_TYPE, endorsed);
    g_ptr_array_add(old->history, entry);
    return save(path, private_key, old->history, error);
}

const GPtrArray *wy_signer_history(const WySigner *signer)
{
    return signer->history;
}

const char *wy_signer_key(const WySigner *signer)
{
    return last_of(signer->history)->key;
}

char *wy_signer_sign(const WySigner *signer, const char *type, const GString *payload)
{
    g_autoptr(EVP_MD_CTX) context = EVP_MD_CTX_new();
    g_autoptr(GString) message = message_of(type, payload);
    guchar signature[SIGNATURE_BYTES];
    size_t size = sizeof signature;
    /* With a key that has loaded, only a lack of memory can make this fail. */
    if (EVP_DigestSignInit(context, NULL, NULL, NULL, signer->private_key) != 1 ||
        EVP_DigestSign(context, signature, &size, (const guchar *)message->str, message->len) != 1)
        g_error("OpenSSL cannot sign");
    return g_base64_encode(signature, size);
}
