/* What the fuzz targets share. Each is run by libFuzzer, or by replay.c over its corpus. */
#pragma once

#include "wheelyard/compat/verdict/verdict.h"
#include "wheelyard/util/os/tree.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The bytes as a file to read. */
FILE *fuzz_open(const uint8_t *data, size_t size);

/*
 * A checksum or a compressor would stop nearly every mutation, so some targets also take plain
 * parts, split at form feeds, and pack them themselves. Gives a list of GBytes.
 */
GPtrArray *fuzz_split(const uint8_t *data, size_t size);

/* Writes a file below a scratch folder, and gives its path. */
char *fuzz_write(const WyScratch *folder, const char *name, const char *data, size_t size);

/* Takes a manifest through JSON, a verdict and the audit. */
void fuzz_judge(const WyManifest *manifest);

/* Judges an ordinary CUDA extension on the stack. `evidence` may be NULL. */
void fuzz_judge_stack(const WyStack *stack, const WyEvidence *evidence);

/* Reads a binary, if the bytes start with `magic`, and judges it. */
void fuzz_binary(const uint8_t *data, size_t size, const char *magic, const char *name);
