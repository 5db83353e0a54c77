/* TLS between two buffers, and tokens. */
#include "wheelyard/util/net/tls.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/net/token.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>

static WyIdentity *identity_in(const char *folder, const char *name)
{
    g_autofree char *path = wy_path(folder, name);
    return wy_identity_open(path, NULL);
}

/* A byte at a time, as a network may. Returns what the server was told. */
static GString *converse(const WyIdentity *identity, const char *pin, GError **error)
{
    WyTls *sides[] = {wy_tls_connect(pin), wy_tls_accept(identity)};
    GString *heard = g_string_new(NULL);
    wy_tls_send(sides[0], "secret", 6);
    for (int turn = 0; turn < 4 && !*error; turn++) {
        g_autoptr(GString) bytes = wy_tls_take_output(sides[turn % 2]);
        g_assert_null(bytes ? memmem(bytes->str, bytes->len, "secret", 6) : NULL);
        for (size_t i = 0; bytes && i < bytes->len && !*error; i++)
            wy_tls_receive(sides[1 - turn % 2], bytes->str + i, 1, heard, error);
    }
    wy_tls_free(sides[0]);
    wy_tls_free(sides[1]);
    return heard;
}

static void test_only_the_pinned_key_is_told_anything(void)
{
    g_autoptr(WyScratch) folder = wy_scratch_new(NULL);
    g_autoptr(WyIdentity) ours = identity_in(folder, "ours");
    g_autoptr(WyIdentity) again = identity_in(folder, "ours");
    g_autoptr(WyIdentity) theirs = identity_in(folder, "theirs");
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) told = converse(again, wy_identity_pin(ours), &error);
    g_assert_no_error(error);
    g_assert_cmpstr(told->str, ==, "secret");

    g_autoptr(GString) leaked = converse(theirs, wy_identity_pin(ours), &error);
    g_assert_error(error, WY_ERROR, WY_ERROR_DENIED);
    g_assert_cmpstr(leaked->str, ==, "");
}

static void test_a_token_carries_its_pin(void)
{
    const char *pin = "ab+/cdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNO=";
    g_autofree char *token = wy_token_new(pin, NULL);
    g_autofree char *bare = wy_token_new(NULL, NULL);
    g_autofree char *carried = wy_token_pin(token);
    g_assert_cmpstr(carried, ==, pin);
    g_assert_null(wy_token_pin(bare));
    g_assert_null(strpbrk(token, "+/= "));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tls/pin", test_only_the_pinned_key_is_told_anything);
    g_test_add_func("/tls/token", test_a_token_carries_its_pin);
    return g_test_run();
}
