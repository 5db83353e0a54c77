#include "wheelyard/protocol/secrets.h"

#include <string.h>

static void test_what_counts_as_a_secret(void)
{
    static const struct {
        const char *name, *value;
        bool is_secret;
    } cases[] = {
        {"MODE", "Release", false},
        {"ARCHS", "8.0;9.0a;12.0+PTX", false},
        {"KERNEL", "{dtype}_{head_dim}", false},
        {"CFLAGS", "-O3 -std=c++17 --use-fast-math -DNDEBUG", false},
        {"CXX", "x86_64-linux-gnu-g++-12", false},
        {"MIRROR", "https://example.org/whl/cu130?v=2", false},
        {"MODE", "hunter2", true},
        {"MODE", "123456789", true},
        {"MODE", "open the gate", true},
        {"CFLAGS", "-O3 -DSEED=a1b2c3d4", true},
        {"CXX", "wrapper --login=a1b2c3d4 g++", true},
        {"DB_PASSWORD", "cat", true},
        {"MIRROR", "https://me:blue@example.org/", true},
        {"MIRROR", "https://example.org/a1b2c3d4e5f6g7/simple", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (wy_secrets_in(cases[i].name, cases[i].value) != cases[i].is_secret)
            g_error("%s=%s is misjudged", cases[i].name, cases[i].value);
}

static void test_masking(void)
{
    static const struct {
        const char *value, *text, *masked;
    } cases[] = {
        {"a1b2c3", "a1b2c3a1b2c3 a1b2 x", "************ a1b2 x"},
        {"a1b2c3", "it ends in a1b2", "it ends in ****"},
        {"first1line\nsecond2line", "'first1line\\nsecond2line'", "'**********\\n***********'"},
        {"http://me:p%40ss@host/", "with p@ss at host", "with **** at host"},
        {"", "at http://me:p@ss@host/a@b?k=v&l: 404", "at http://*******@host/a@b?*****: 404"},
        {"", "is it http://host/? or ://", "is it http://host/? or ://"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) secrets = wy_strings_new();
        g_autofree char *text = g_strdup(cases[i].text);
        wy_secrets_add(secrets, "ANY", cases[i].value);
        wy_secrets_mask(secrets, text, strlen(text));
        g_assert_cmpstr(text, ==, cases[i].masked);
    }
}

static void test_a_reason_that_was_cut_inside_a_secret(void)
{
    g_autofree char *filler = g_strnfill(WY_MAX_REASON_CHARS - 10, '-');
    g_autoptr(GPtrArray) secrets = wy_strings_of("a1b2c3d4e5f6g7");
    g_autoptr(WyResult) result = wy_result_new();
    wy_result_set_fault(result, WY_FAULT_PACKAGE, "%sa1b2c3d4e5f6g7", filler);
    wy_secrets_mask_result(secrets, result);
    g_assert_cmpstr(result->reason + strlen(filler), ==, "*******...");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/secrets/what-counts", test_what_counts_as_a_secret);
    g_test_add_func("/secrets/masking", test_masking);
    g_test_add_func("/secrets/cut-reason", test_a_reason_that_was_cut_inside_a_secret);
    return g_test_run();
}
