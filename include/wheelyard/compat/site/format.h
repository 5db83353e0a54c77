/*
 * The catalog of a static site. docs/reference/catalog.md describes it.
 *
 * Only the root file ever changes. Every other is named by its sha256 and written before the file
 * that names it, so whoever starts from one root reads one state of the catalog.
 */
#pragma once

#include "wheelyard/compat/resolver/catalog.h"
#include "wheelyard/util/base/limits.h"

#define WY_SITE_FORMAT 1
#define WY_SITE_ROOT_FILE "catalog.json"
#define WY_SITE_FOLDER "catalog/"
#define WY_SITE_PACKED_SUFFIX ".zst"
#define WY_SITE_PROFILE_SUFFIX ".book"

#define WY_MAX_SITE_FILE_BYTES (128 * WY_MIB)  /* unpacked */
#define WY_MAX_SITE_QUERY_BYTES (512 * WY_MIB) /* all that one query keeps of a site's files */

typedef struct {
    int64_t wheelyard_catalog; /* the format */
    char *index;               /* the sha256 of a WySiteIndex */
    GPtrArray *signing_keys;   /* none if the site is not signed */
} WySiteRoot;
WY_DECLARE_RECORD(WySiteRoot, wy_site_root);

/* A profile that the farm has and the atlas lacks. */
typedef struct {
    char *torch, *cuda, *os;
    bool official;
    char *file; /* the sha256 of its pack */
} WySiteProfile;
WY_DECLARE_RECORD(WySiteProfile, wy_site_profile);

typedef struct {
    GHashTable *projects; /* each name, to the sha256 of a WySiteProject */
    GPtrArray *imported;  /* the projects that have wheels in no channel */
    GPtrArray *profiles;  /* WySiteProfile */
} WySiteIndex;
WY_DECLARE_RECORD(WySiteIndex, wy_site_index);

/* Wheels that any query takes or leaves together. */
typedef struct {
    char *tags, *torch_pin;
    char *file; /* the sha256 of a WySiteShard */
} WySiteGroup;
WY_DECLARE_RECORD(WySiteGroup, wy_site_group);

typedef struct {
    int64_t id;
    int64_t group, ruled_out; /* places in the project's lists */
} WySiteRow;
WY_DECLARE_RECORD(WySiteRow, wy_site_row);

typedef struct {
    GPtrArray *wheels;    /* WySiteRow: the newest version first, then the highest id */
    GPtrArray *groups;    /* WySiteGroup */
    GPtrArray *ruled_out; /* each is a wheel's cached verdicts, with spaces between */
} WySiteProject;
WY_DECLARE_RECORD(WySiteProject, wy_site_project);

/* A wheel's smoke tests on one minor version of Python. */
typedef struct {
    char *python;
    WyEvidence *passed;
    GPtrArray *failed;      /* WyFailedTest */
    GPtrArray *tested_with; /* WyWheel, with only its id, its names and `published_at` */
} WySiteTests;
WY_DECLARE_RECORD(WySiteTests, wy_site_tests);

typedef struct {
    WyWheel *wheel;
    char *url; /* of a published wheel that the site does not hold itself */
    WyManifest *summary;
    GPtrArray *tests; /* WySiteTests */
} WySiteEntry;
WY_DECLARE_RECORD(WySiteEntry, wy_site_entry);

typedef struct {
    GPtrArray *entries; /* WySiteEntry */
    char *manifests;    /* the sha256 of a file with one line for each entry */
} WySiteShard;
WY_DECLARE_RECORD(WySiteShard, wy_site_shard);

/*
 * The path of the list that has this hash, which changes in place. It is a JSON object from each
 * wheel's hash to the path of its Sigstore bundle or, if the site does not hold the wheel, to the
 * bundle itself. A file for each would make a site of many imports slow to write.
 */
char *wy_site_proofs_path(const char *sha256);

/* Zstandard. Unpacking gives NULL for what is damaged, or larger than WY_MAX_SITE_FILE_BYTES. */
GString *wy_site_pack(const char *text);
GString *wy_site_unpack(const GString *packed);
