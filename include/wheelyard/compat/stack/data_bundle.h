/*
 * A data bundle is one file that holds all of data/. It starts with three lines:
 *
 *   wheelyard-data 1                                     its format
 *   {"version": ..., "files": [{name, size, sha256}]}    its contents
 *   {"sha256": ..., "sigstore": {...}}                   of the two lines above, with their ends
 *
 * The files follow, in that order. The first two lines thus vouch for every byte. "sigstore" is the
 * bundle that signs them, and may be absent. Other members of the third line are ignored.
 */
#pragma once

#include "wheelyard/util/formats/record.h"

/* Goes up whenever a program that reads the last one could not read data/, as for a new key. */
#define WY_DATA_FORMAT 1

typedef struct {
    char *name, *sha256;
    int64_t size;
    const char *data; /* inside the bundle's bytes */
} WyDataFile;
WY_DECLARE_RECORD(WyDataFile, wy_bundled_file);

typedef struct {
    char *version;    /* when it was made, as "2026-12-30T07:18:02Z", which sorts as text */
    GPtrArray *files; /* WyDataFile */
    char *sha256;     /* that of the third line */
    char *sigstore;   /* likewise, as text, and not yet checked; or NULL */
} WyDataBundle;
WY_DECLARE_RECORD(WyDataBundle, wy_data_bundle);

/* Checks the format and every hash. The bytes must outlive the bundle. */
WyDataBundle *wy_data_bundle_parse(const GString *bytes, GError **error);
/* NULL if the bundle has no such file. */
const WyDataFile *wy_data_bundle_file(const WyDataBundle *bundle, const char *name);

/* The bytes of a new bundle of these files of a folder. */
GString *wy_data_bundle_pack(const char *folder, const GPtrArray *names, GError **error);
/* Puts a Sigstore bundle, as one line, into those bytes. Their files then lie elsewhere. */
void wy_data_bundle_add_signature(GString *bytes, const char *sigstore);
