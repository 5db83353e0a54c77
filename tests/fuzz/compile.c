/* What a compiler writes: an object, or else preprocessed text. */
#include "target.h"

#include "../../src/build/launcher/cache/cache.h"
#include "../../src/build/launcher/pythons/text.h"
#include "wheelyard/util/base/hash.h"

static WyOrigin origin_of(const char *path, bool is_system, const void *context)
{
    return *path == 'P' ? WY_ORIGIN_PYTHON : is_system ? WY_ORIGIN_SYSTEM : WY_ORIGIN_LIBRARY;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *object = wy_object_digest(data, size);
    g_autofree char *unordered = wy_object_unordered_digest(data, size);
    g_assert_true(wy_hash_is_valid(object) && wy_hash_is_valid(unordered));
    g_assert_true(wy_object_may_use_python(data, size) || data[0] == 0x7f);

    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(WyLexer) lexer = wy_lexer_new(text, origin_of, NULL);
    g_autofree char *digest = wy_digest_without_python(lexer);
    g_assert_true(!digest || wy_hash_is_valid(digest));
    return 0;
}
