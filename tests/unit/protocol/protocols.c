/* Frames, and the headers that HTTP clients send. */
#include "wheelyard/protocol/frame.h"
#include "wheelyard/server/catalog/simple.h"
#include "wheelyard/server/http/server.h"

static void test_a_frame_waits_until_it_is_whole(void)
{
    g_autoptr(GString) frame = wy_frame_encode(
        &(WyMessage){WY_MESSAGE_LOG, .attempt = 7, .payload = "a\0b", .payload_size = 3});
    g_autoptr(GError) error = NULL;
    size_t used = 0;
    for (size_t size = 0; size < frame->len; size++)
        g_assert_null(wy_frame_decode(frame->str, size, &used, &error));
    g_autoptr(WyMessage) message = wy_frame_decode(frame->str, frame->len, &used, &error);
    g_assert_no_error(error);
    g_assert_cmpint(message->attempt, ==, 7);
    g_assert_cmpmem(message->payload, message->payload_size, "a\0b", 3);
    g_assert_cmpuint(used, ==, frame->len);

    g_assert_null(wy_frame_decode("GET / HTTP/1.1", 14, &used, &error));
    g_assert_error(error, WY_ERROR, WY_ERROR_INPUT);
}

static void test_accept(void)
{
#define SIMPLE "application/vnd.pypi.simple."
    static const struct {
        const char *header;
        WySimpleFormat format;
    } cases[] = {
        {NULL, WY_SIMPLE_HTML},
        {"*/*", WY_SIMPLE_HTML},
        {SIMPLE "v1+json, " SIMPLE "v1+html; q=0.1, text/html; q=0.01", WY_SIMPLE_V1_JSON},
        {"text/html, " SIMPLE "latest+json", WY_SIMPLE_V1_JSON},
        {SIMPLE "v1+json;q=0.2, " SIMPLE "latest+html", WY_SIMPLE_V1_HTML},
        {"*/*, text/html;q=0", WY_SIMPLE_V1_HTML},
        {"image/png", WY_SIMPLE_UNACCEPTABLE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpint(wy_simple_negotiate(cases[i].header), ==, cases[i].format);
}

static void test_ranges_of_a_hundred_bytes(void)
{
    static const struct {
        const char *header;
        int64_t start, length; /* a length of 0 cannot be met */
    } cases[] = {
        {NULL, 0, 100},
        {"bytes=0-0", 0, 1},
        {"bytes=90-", 90, 10},
        {"bytes=-10", 90, 10},
        {"bytes=-500", 0, 100},
        {"bytes=100-", 0, 0},
        {"bytes=-0", 0, 0},
        {"bytes=9-3", 0, 100},
        {"bytes=1-2,5-6", 0, 100},
        {"bytes=5-99999999999999999999", 5, 95},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t start, length;
        bool met = wy_range_parse(cases[i].header, 100, &start, &length);
        g_assert_cmpint(met ? start : 0, ==, cases[i].start);
        g_assert_cmpint(met ? length : 0, ==, cases[i].length);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/frame/waits-until-whole", test_a_frame_waits_until_it_is_whole);
    g_test_add_func("/http/accept", test_accept);
    g_test_add_func("/http/ranges", test_ranges_of_a_hundred_bytes);
    return g_test_run();
}
