#include "wheelyard/util/net/token.h"

#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/text.h"

#include <string.h>
#include <uv.h>

#define SECRET_BYTES 24

/* Base64 that is safe in a URL and in a shell. */
static char *to_word(const char *base64)
{
    char *word = g_strndup(base64, strcspn(base64, "="));
    return g_strdelimit(g_strdelimit(word, "+", '-'), "/", '_');
}

char *wy_token_new(const char *pin, GError **error)
{
    guchar bytes[SECRET_BYTES];
    if (uv_random(NULL, NULL, bytes, sizeof bytes, 0, NULL) != 0)
        return wy_fail_null(error, WY_ERROR_FAILED, "the system gives no random bytes for a token");
    g_autofree char *base64 = g_base64_encode(bytes, sizeof bytes);
    g_autofree char *secret = to_word(base64);
    g_autofree char *key = pin ? to_word(pin) : NULL;
    return g_strconcat("wy_", secret, key ? "." : NULL, key, NULL);
}

char *wy_token_pin(const char *token)
{
    g_autofree char *word = token ? wy_capture("^wy_[\\w-]+\\.([\\w-]{43})$", token) : NULL;
    return word ? g_strconcat(g_strdelimit(g_strdelimit(word, "-", '+'), "_", '/'), "=", NULL)
                : NULL;
}

char *wy_token_hash(const char *token)
{
    return wy_hash_bytes(token, strcspn(token, "."));
}
