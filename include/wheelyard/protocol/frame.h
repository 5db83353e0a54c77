/* The messages between a coordinator and a worker, and their framing. See
 * docs/reference/protocol.md. */
#pragma once

#include "wheelyard/protocol/capabilities.h"

#define WY_PROTOCOL_VERSION 3
/* A worker that announces this takes no part in the farm's compile cache. */
#define WY_PROTOCOL_WITHOUT_CACHE 2

typedef enum {
    WY_MESSAGE_HEARTBEAT,
    WY_MESSAGE_HELLO,   /* worker: protocol, token, offer, farm, held */
    WY_MESSAGE_WELCOME, /* coordinator: farm */
    WY_MESSAGE_REFUSE,  /* coordinator: text; final if trying again cannot help */
    WY_MESSAGE_START,   /* coordinator: attempt, order */
    WY_MESSAGE_RESUME,  /* coordinator: attempt, and the offset that its log has reached */
    WY_MESSAGE_DROP,    /* coordinator: attempt. Acknowledges a result, or cancels */
    WY_MESSAGE_LOG,     /* worker: attempt, offset, payload */
    WY_MESSAGE_RESULT,  /* worker: attempt, result */
    WY_MESSAGE_WANT,    /* either: attempt, sha256, offset */
    WY_MESSAGE_CHUNK,   /* either: the same, with the blob's size, or -1 if it is gone; payload */
    WY_MESSAGE_CAPABILITIES, /* worker: offer, when that has changed */
    WY_MESSAGE_GOODBYE,      /* worker: it is stopping, and its unfinished attempts with it */

    /* The farm's compile cache. Each names its attempt and its `request`, and sha256 is a key. */
    WY_MESSAGE_GET,     /* worker: sha256, offset, and the size of the part that it wants */
    WY_MESSAGE_PUT,     /* worker: sha256, offset, the entry's size; payload */
    WY_MESSAGE_CLAIM,   /* worker: sha256 of a compile, the toolchain as text, files as size */
    WY_MESSAGE_RELEASE, /* worker: the compile that it claimed has ended. This has no reply */
    WY_MESSAGE_REPLY,   /* coordinator: size, which is -1 for no; sha256, offset, payload */
} WyMessageType;

typedef struct {
    WyMessageType type;
    int64_t protocol, attempt, offset, size;
    int64_t request; /* a worker's number for one series of questions to the cache */
    char *farm;      /* identifies a state folder; attempts' numbers are unique only within one */
    char *sha256, *text, *token;
    bool final;
    GPtrArray *held;       /* the attempts that a worker still has, in decimal */
    WyCapabilities *offer; /* the worker's capabilities */
    WyJobSpec *order;      /* the job spec */
    WyResult *result;

    /* The message does not own these bytes, and they are not part of its JSON. */
    const char *payload;
    size_t payload_size;
} WyMessage;
WY_DECLARE_RECORD(WyMessage, wy_message);

/* A message on the stack may leave every field that it does not use as zero. */
GString *wy_frame_encode(const WyMessage *message);

/*
 * Decodes the frame at the start of `data`, and sets `used` to its length. Until a whole frame is
 * there it gives NULL and no error. The message's payload points into `data`.
 */
WyMessage *wy_frame_decode(const char *data, size_t size, size_t *used, GError **error);
