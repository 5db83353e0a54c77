#include "wheelyard/protocol/frame.h"

#include <string.h>

static const char *const type_names[] = {"heartbeat", "hello",   "welcome", "refuse", "start",
                                         "resume",    "drop",    "log",     "result", "want",
                                         "chunk",     "offer",   "goodbye", "get",    "put",
                                         "claim",     "release", "reply",   NULL};

static const WyField wy_message_fields[] = {
    WY_ENUM(WyMessage, type, type_names),
    WY_FIELD(WyMessage, protocol),
    WY_FIELD(WyMessage, attempt),
    WY_FIELD(WyMessage, offset),
    WY_FIELD(WyMessage, size),
    WY_FIELD(WyMessage, request),
    WY_FIELD(WyMessage, farm),
    WY_FIELD(WyMessage, sha256),
    WY_FIELD(WyMessage, text),
    WY_FIELD(WyMessage, token),
    WY_FIELD(WyMessage, final),
    WY_FIELD(WyMessage, held),
    WY_RECORD(WyMessage, offer, wy_capabilities_type),
    WY_RECORD(WyMessage, order, wy_job_spec_type),
    WY_RECORD(WyMessage, result, wy_result_type),
    {0},
};
WY_DEFINE_RECORD(WyMessage, wy_message);

/* In network byte order, and followed by that much JSON and that much payload. */
typedef struct {
    uint32_t json_size, payload_size;
} Header;

GString *wy_frame_encode(const WyMessage *message)
{
    g_autoptr(json_t) json = json_object();
    for (const WyField *field = wy_message_fields; field->name; field++) {
        if (field->kind == WY_FIELD_STRINGS && !WY_FIELD_IN(GPtrArray *, message, field))
            continue;
        g_autoptr(json_t) value = wy_field_to_json(field, message);
        if (!json_is_null(value) && !json_is_false(value) &&
            !(json_is_integer(value) && json_integer_value(value) == 0))
            json_object_set(json, field->name, value);
    }
    g_autofree char *text = wy_json_text(json);
    Header header = {g_htonl((uint32_t)strlen(text)), g_htonl((uint32_t)message->payload_size)};
    GString *frame = g_string_append(g_string_new_len((const char *)&header, sizeof header), text);
    return g_string_append_len(frame, message->payload, (gssize)message->payload_size);
}

WyMessage *wy_frame_decode(const char *data, size_t size, size_t *used, GError **error)
{
    Header header;
    if (size < sizeof header)
        return NULL;
    memcpy(&header, data, sizeof header);
    size_t json_size = g_ntohl(header.json_size), payload_size = g_ntohl(header.payload_size);
    if (json_size > WY_MAX_FRAME_BYTES || payload_size > WY_MAX_FRAME_BYTES)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "a frame is past the limit, or is not wheelyard's");
    if (size - sizeof header < json_size + payload_size)
        return NULL;

    g_autoptr(json_t) json = wy_json_parse(data + sizeof header, json_size, error);
    g_autoptr(WyMessage) message = json ? wy_record_from_json(&wy_message_type, json, error) : NULL;
    if (!message)
        return NULL;
    if (message->offset < 0 || message->offset > WY_MAX_BLOB_BYTES ||
        message->size > WY_MAX_BLOB_BYTES)
        return wy_fail_null(error, WY_ERROR_INPUT, "a frame's offset or size is out of range");
    message->payload = data + sizeof header + json_size;
    message->payload_size = payload_size;
    *used = sizeof header + json_size + payload_size;
    return g_steal_pointer(&message);
}
