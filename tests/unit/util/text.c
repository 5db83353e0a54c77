/* Patterns, and text for people. */
#include "wheelyard/util/base/text.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/limits.h"

static void test_classes_know_only_ascii(void)
{
    for (int byte = 1; byte <= 0xff; byte++) {
        const char text[] = {(char)byte, '\0'}, after_word[] = {'a', (char)byte, '\0'};
        bool word = g_ascii_isalnum(byte) || byte == '_';
        bool space = g_ascii_isspace(byte) || byte == '\v';
        g_assert_cmpint(wy_matches("\\w", text), ==, word);
        g_assert_cmpint(wy_matches("\\W", text), ==, !word);
        g_assert_cmpint(wy_matches("\\s", text), ==, space);
        g_assert_cmpint(wy_matches("(?i)\\S", text), ==, !space);
        g_assert_cmpint(wy_matches("[^]\\w-]", text), ==, !word && byte != ']' && byte != '-');
        g_assert_cmpint(wy_matches("\\b", text), ==, word);
        g_assert_cmpint(wy_matches("^a\\b", after_word), ==, !word);
    }
    g_assert_true(wy_matches("^\\[\\w\\\\w$", "[a\\w"));
}

static void test_no_part_of_a_password_is_shown(void)
{
    static const char *const urls[] = {"https://me:voilà@host/a@b", "https://me:p@ss@host/a@b",
                                       "https://host/a@b"};
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        g_autofree char *shown = wy_text_redact(urls[i]);
        g_assert_cmpstr(shown, ==, "https://host/a@b");
    }
}

static void test_sizes(void)
{
    static const char *const sizes[] = {"64 KiB", "10 MiB", "2.5 GiB"};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        int64_t bytes;
        g_assert_true(wy_text_parse_size(sizes[i], &bytes, NULL));
        g_autofree char *text = wy_text_size(bytes);
        g_assert_cmpstr(text, ==, sizes[i]);
    }
    g_autoptr(GError) error = NULL;
    g_assert_null(wy_file_read("/dev/zero", 64 * WY_KIB, &error));
    g_assert_cmpstr(error->message, ==, "/dev/zero is larger than the limit of 64 KiB");
}

static void test_a_pattern_with_no_group_captures_nothing(void)
{
    g_assert_null(wy_capture("^-c$", "-c"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/classes", test_classes_know_only_ascii);
    g_test_add_func("/text/passwords", test_no_part_of_a_password_is_shown);
    g_test_add_func("/text/no-group", test_a_pattern_with_no_group_captures_nothing);
    g_test_add_func("/text/sizes", test_sizes);
    return g_test_run();
}
