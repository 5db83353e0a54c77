/* Takes a stream of frames, or plain parts: a frame's JSON, then its payload, and so on. */
#include "target.h"

#include "wheelyard/protocol/frame.h"

static GString *pack(const GPtrArray *parts)
{
    GString *stream = g_string_new(NULL);
    for (guint i = 0; i < parts->len; i += 2) {
        size_t json_size, payload_size = 0;
        const char *json = g_bytes_get_data(parts->pdata[i], &json_size);
        const char *payload =
            i + 1 < parts->len ? g_bytes_get_data(parts->pdata[i + 1], &payload_size) : NULL;
        uint32_t header[] = {g_htonl(json_size), g_htonl(payload_size)};
        g_string_append_len(stream, (const char *)header, sizeof header);
        g_string_append_len(stream, json, (gssize)json_size);
        g_string_append_len(stream, payload, (gssize)payload_size);
    }
    return stream;
}

static void assert_round_trip(const WyMessage *message)
{
    g_autoptr(GString) frame = wy_frame_encode(message);
    size_t used = 0;
    g_autoptr(WyMessage) again = wy_frame_decode(frame->str, frame->len, &used, NULL);
    g_assert_nonnull(again);
    g_assert_cmpuint(used, ==, frame->len);
    g_assert_cmpmem(again->payload, again->payload_size, message->payload, message->payload_size);

    g_autofree char *sent = wy_record_to_text(&wy_message_type, message);
    g_autofree char *received = wy_record_to_text(&wy_message_type, again);
    g_assert_cmpstr(received, ==, sent);
}

/* As the scheduler weighs it. */
static void weigh_offer(const WyCapabilities *capabilities)
{
    g_autoptr(WyGpuCode) code = wy_gpu_code_new();
    wy_strings_add(code->cubin, "8.0");
    const WyBuildConfig config = {"2.13.0", "13.0", "3.12", "linux"};
    const WyJobRequirements demands[] = {
        {WY_STAGE_BUILD, config, .glibc = "2.28"},
        {WY_STAGE_SMOKE, config, .gpu = true, .gpu_code = code, .glibc = "2.28"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(demands); i++) {
        g_autofree char *lack = wy_capabilities_describe_lack(capabilities, &demands[i]);
        g_assert_true(g_str_has_prefix(lack, "no worker"));
        g_assert_cmpint(wy_capabilities_fit(capabilities, &demands[i]), <=, WY_BEST_FIT);
    }
}

static void read_stream(const char *data, size_t size)
{
    for (size_t used = 0;; data += used, size -= used) {
        g_autoptr(GError) error = NULL;
        g_autoptr(WyMessage) message = wy_frame_decode(data, size, &used, &error);
        if (!message)
            return;
        g_assert_cmpuint(used, <=, size);
        g_assert_true(message->payload + message->payload_size == data + used);
        g_assert_null(wy_frame_decode(data, used - 1, &(size_t){0}, &error));
        g_assert_no_error(error);

        assert_round_trip(message);
        if (message->offer)
            weigh_offer(message->offer);
        g_autoptr(WyStack) anywhere = wy_stack_new();
        if (message->result)
            fuzz_judge_stack(anywhere, message->result->evidence);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0 && *data == '{') {
        g_autoptr(GPtrArray) parts = fuzz_split(data, size);
        g_autoptr(GString) stream = pack(parts);
        read_stream(stream->str, stream->len);
    } else {
        read_stream((const char *)data, size);
    }
    return 0;
}
