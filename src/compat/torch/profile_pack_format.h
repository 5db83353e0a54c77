/*
 * The file, with every number a little-endian u32 unless it says otherwise:
 *
 *   magic                  8 bytes
 *   contents size, then    zstd of JSON: the list of profiles
 *   index size, then       zstd of, for each block: its size, and its first symbol as a C string
 *   blocks                 zstd of entries: a symbol as a C string, then as u16s the number of
 *                          libraries that export it and each one's place among all the pack's
 */
#pragma once

#define PACK_MAGIC "WYBOOK1\n"
#define PACK_MAGIC_BYTES 8
#define PACK_BLOCK_BYTES (24 * 1024)
#define PACK_MAX_LIBRARIES 65535
