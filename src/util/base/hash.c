#include "wheelyard/util/base/hash.h"

#include "wheelyard/util/base/file.h"

#include <openssl/sha.h>
#include <string.h>

/* The EVP interface would load OpenSSL's providers first, which takes longer than a `check`. */
struct WyHash {
    SHA256_CTX context;
};

WyHash *wy_hash_new(void)
{
    WyHash *hash = g_new(WyHash, 1);
    SHA256_Init(&hash->context);
    return hash;
}

void wy_hash_add(WyHash *hash, const void *data, size_t size)
{
    SHA256_Update(&hash->context, data, size);
}

void wy_hash_add_text(WyHash *hash, const char *text)
{
    wy_hash_add(hash, text, strlen(text) + 1);
}

char *wy_hash_hex(WyHash *hash)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256_Final(digest, &hash->context);
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < sizeof digest; i++)
        g_string_append_printf(hex, "%02x", digest[i]);
    return g_string_free(hex, false);
}

char *wy_hash_record(WyHash *hash)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256_Final(digest, &hash->context);
    g_autofree char *encoded = g_base64_encode(digest, sizeof digest);
    g_strdelimit(g_strdelimit(encoded, "+", '-'), "/", '_');
    encoded[strcspn(encoded, "=")] = '\0';
    return g_strconcat("sha256=", encoded, NULL);
}

char *wy_hash_bytes(const void *data, size_t size)
{
    g_autoptr(WyHash) hash = wy_hash_new();
    wy_hash_add(hash, data, size);
    return wy_hash_hex(hash);
}

bool wy_hash_sink(const void *data, size_t size, void *hash, GError **error)
{
    wy_hash_add(hash, data, size);
    return true;
}

char *wy_hash_file(const char *path, GError **error)
{
    g_autoptr(WyHash) hash = wy_hash_new();
    return wy_file_stream(path, wy_hash_sink, hash, error) ? wy_hash_hex(hash) : NULL;
}

bool wy_hash_is_valid(const char *text)
{
    return text && strlen(text) == 64 && strspn(text, "0123456789abcdef") == 64;
}
