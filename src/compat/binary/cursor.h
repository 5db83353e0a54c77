/*
 * The only way that the readers touch a file: bounded views over a small page cache.
 *
 * A read outside its view gives zero and marks the whole source as failed, so a reader can go
 * straight down a structure and ask once, in each loop, whether things are still sound.
 */
#pragma once

#include "wheelyard/compat/binary/binary.h"

typedef struct WySource WySource;

WySource *wy_source_new(FILE *file);
void wy_source_free(WySource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WySource, wy_source_free)

/* The first thing that went wrong, or NULL. */
const char *wy_source_problem(const WySource *source);

typedef struct {
    WySource *source;
    uint64_t start, size;
} WyCursor;

WyCursor wy_cursor_whole(WySource *source);
WyCursor wy_cursor_view(WyCursor cursor, uint64_t at, uint64_t size);
/* From `at` to the end. */
WyCursor wy_cursor_rest(WyCursor cursor, uint64_t at);

bool wy_cursor_ok(WyCursor cursor);
/* Fails the source with a static message unless the condition holds. Returns wy_cursor_ok(). */
bool wy_cursor_expect(WyCursor cursor, bool condition, const char *problem);

/* Little-endian numbers. */
uint8_t wy_cursor_u8(WyCursor cursor, uint64_t at);
uint16_t wy_cursor_u16(WyCursor cursor, uint64_t at);
uint32_t wy_cursor_u32(WyCursor cursor, uint64_t at);
uint64_t wy_cursor_u64(WyCursor cursor, uint64_t at);

/* A copy of a C string, never NULL. All of a source's strings share WY_MAX_NAMES_BYTES. */
char *wy_cursor_string(WyCursor cursor, uint64_t at);

/* Whether these bytes are there. Running past the view's end is no failure. */
bool wy_cursor_has(WyCursor cursor, uint64_t at, const char *bytes, size_t size);

/* Moves the cursor past the next place where the text occurs. False if there is none. */
bool wy_cursor_seek(WyCursor *cursor, const char *text);

/* The readers. Each reports through the cursor. */
void wy_elf_read(WyCursor file, unsigned parts, WyBinary *binary);
void wy_pe_read(WyCursor file, unsigned parts, WyBinary *binary);
void wy_fatbin_read(WyCursor section, WyBinary *binary);
void wy_assertions_read(WyCursor constants, GPtrArray *places);

/* The GNU hash table, by which the loader finds one symbol without reading the others. */
typedef struct {
    WyCursor table, symbols, strings;
} WyElfHash;

/* False if the file is not ELF, or has no such table. */
bool wy_elf_find_hash(WyCursor file, WyElfHash *hash);
bool wy_elf_hash_has(const WyElfHash *hash, const char *symbol);
