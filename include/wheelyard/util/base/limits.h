/* The limits on outside input, checked before memory is spent. See docs/reference/limits.md. */
#pragma once

#include <stdint.h>

#define WY_KIB INT64_C(1024)
#define WY_MIB (1024 * WY_KIB)
#define WY_GIB (1024 * WY_MIB)

/* Matrices and configurations. */
#define WY_MAX_YAML_BYTES WY_MIB
#define WY_MAX_YAML_DEPTH 32
#define WY_MAX_YAML_WEIGHT (4 * WY_MIB) /* nodes plus bytes of text, with aliases expanded */
#define WY_MAX_CELLS 100000
#define WY_MAX_AXIS_VALUES 1000
#define WY_MAX_RULES 1000 /* exclude rules, and overrides */

/* Sources. */
#define WY_MAX_TREE_BYTES (16 * WY_GIB)
#define WY_MAX_TREE_ENTRIES 1000000
#define WY_MAX_SUBMODULE_DEPTH 16

/* Wheels and binaries. */
#define WY_MAX_WHEEL_MEMBERS 200000
#define WY_MAX_WHEEL_BYTES (64 * WY_GIB) /* unpacked */
#define WY_MAX_WHEEL_RATIO 200           /* unpacked to packed, once past WY_MAX_BOMB_BYTES */
#define WY_MAX_BOMB_BYTES (256 * WY_MIB)
#define WY_MAX_METADATA_BYTES (32 * WY_MIB) /* each of METADATA, WHEEL and RECORD */
#define WY_MAX_NAMES_BYTES (128 * WY_MIB)   /* all the names in one binary */
#define WY_MAX_SYMBOLS 2000000
#define WY_MAX_LIBRARIES 4096 /* needed libraries, or symbol versions, of one binary */
#define WY_MAX_GPU_ARCHS 256

/* Text from people and programs. */
#define WY_MAX_PASTE_BYTES (10 * WY_MIB)
#define WY_MAX_LINE_BYTES 8192 /* how much is read on either side of an error in a long line */
#define WY_MAX_REASON_CHARS 400
#define WY_MAX_OUTPUT_BYTES WY_MIB /* the end of a child's output that is kept in memory */
#define WY_MAX_JSON_BYTES (64 * WY_MIB)

/* Public sources. */
#define WY_MAX_LINKS 100000      /* of one listing */
#define WY_MAX_RELEASE_PAGES 10  /* of one repository, with 100 releases each */
#define WY_MAX_TRIES 12          /* wheels that are downloaded for one project, */
#define WY_MAX_TRIES_OF_SOURCE 5 /* from one source, */
#define WY_MAX_FAR_TRIES 3       /* and besides those, with names for another stack */
#define WY_MAX_LABEL_PATTERN 200
#define WY_MAX_DOWNLOADS_BYTES (20 * WY_GIB) /* in the cache; the wheels used longest ago go */

/* The network. */
#define WY_MAX_FRAME_BYTES (4 * WY_MIB)
#define WY_MAX_HELLO_BYTES (128 * WY_KIB) /* all that is read of a peer that is not yet known */
#define WY_MAX_UNAUTHENTICATED 1024       /* such peers at once; the oldest makes room */
#define WY_MAX_CHUNK_BYTES WY_MIB
#define WY_MAX_BLOB_BYTES (32 * WY_GIB)
#define WY_MAX_REQUEST_BYTES (16 * WY_MIB)
#define WY_MAX_PAGE_BYTES (64 * WY_MIB) /* a reply that a client holds in memory */
#define WY_MAX_LOG_HEAD_BYTES (32 * WY_MIB)
#define WY_MAX_LOG_TAIL_BYTES WY_MIB
