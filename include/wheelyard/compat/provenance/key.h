/*
 * Signing keys. They are Ed25519, whose signatures depend only on the key and the message, so a
 * statement that is signed again has the same bytes.
 *
 * A public key is one word: its DER in base64, which is also the body of its PEM. A list of public
 * keys starts with the newest.
 */
#pragma once

#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/formats/record.h"

#define WY_MAX_KEYS 256 /* in one history */
#define WY_MAX_KEY_FILE_BYTES WY_MIB

/* Public keys. */

bool wy_key_is_valid(const char *key);
/* Whether the signature, in base64, is this key's over the payload as DSSE frames it. */
bool wy_key_verify(const char *key, const char *type, const GString *payload,
                   const char *signature);
/* The SHA-256 of its DER in base64, by which Sigstore names a key. */
char *wy_key_hint(const char *key);

char *wy_keys_to_pem(const GPtrArray *keys);
/* What a person gives: a public key itself, or the path of a PEM file of them. */
GPtrArray *wy_keys_from_argument(const char *argument, GError **error);

/* A signer's history is a list of the keys that it has had, from the first on. */

typedef struct {
    char *key;
    char *endorsement; /* the previous key's signature of this one; NULL for the first */
    bool revoked;
} WyKeyEntry;
WY_DECLARE_RECORD(WyKeyEntry, wy_key_entry);

/* NULL unless the JSON is a list of valid keys, of which the last is not revoked. */
GPtrArray *wy_key_history_from_json(const json_t *json);
/* The public keys that are not revoked. */
GPtrArray *wy_key_history_keys(const GPtrArray *history);
/* Whether an unbroken line of endorsements leads from this key to the last. */
bool wy_key_history_descends_from(const GPtrArray *history, const char *key);

/*
 * A signer is a PEM file that only its owner may read. It holds the current private key and, once
 * it has been rotated, a first line with the history. Earlier private keys are not kept.
 */

typedef struct WySigner WySigner;

bool wy_signer_create(const char *path, GError **error);
WySigner *wy_signer_load(const char *path, GError **error);
void wy_signer_free(WySigner *signer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WySigner, wy_signer_free)

/* Replaces the key with one that it endorses. With `revoke`, no earlier key counts any more. */
bool wy_signer_rotate(const char *path, bool revoke, GError **error);

const GPtrArray *wy_signer_history(const WySigner *signer);
const char *wy_signer_key(const WySigner *signer);
/* The signature that wy_key_verify() takes. */
char *wy_signer_sign(const WySigner *signer, const char *type, const GString *payload);
