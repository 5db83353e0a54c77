/* SHA-256, which names every blob, wheel and profile. */
#pragma once

#include "wheelyard/util/base/error.h"

typedef struct WyHash WyHash;

WyHash *wy_hash_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyHash, g_free)

void wy_hash_add(WyHash *hash, const void *data, size_t size);
/* The same, as a WySink. */
bool wy_hash_sink(const void *data, size_t size, void *hash, GError **error);
/* With its terminator, so that two texts cannot run together. */
void wy_hash_add_text(WyHash *hash, const char *text);

/* Each ends the hash: in lower-case hex, or as a wheel's RECORD spells it ("sha256=..."). */
char *wy_hash_hex(WyHash *hash);
char *wy_hash_record(WyHash *hash);

char *wy_hash_bytes(const void *data, size_t size);
char *wy_hash_file(const char *path, GError **error);

/* Whether the text is a digest in hex, and therefore safe as a file name. */
bool wy_hash_is_valid(const char *text);
