/*
 * What the resolver reads: the listed wheels, which are those that were published or imported, with
 * their manifests and smoke tests. wy_store_catalog() implements it over a state folder.
 */
#pragma once

#include "wheelyard/compat/verdict/verdict.h"
#include "wheelyard/compat/wheel/name.h"

typedef struct {
    int64_t id;
    char *project;
    char *version;           /* without its local label */
    int64_t build;           /* the number in its build tag; 0 for none */
    char *tags;              /* "python-abi-platform", as in its file name */
    char *torch_pin;         /* a specifier; "" admits any torch */
    char *requires_python;   /* set only in a channel's list */
    char *filename, *sha256; /* NULL until it is stamped */
    int64_t size;
    char *metadata;        /* the sha256 of its METADATA */
    char *origin;          /* the URL of one that was imported */
    WyBuildConfig *target; /* what it was built or tested for */
    char *channel;
    char *stamp_key;
    char *audited, *smoked; /* the sha256 that passed each */
    WyEvidence *evidence;
    int64_t published_at;
    char *yanked;         /* the reason, which may be empty; NULL if it is not yanked */
    GPtrArray *ruled_out; /* see wy_catalog_ruled_out() */
} WyWheel;
WY_DECLARE_RECORD(WyWheel, wy_wheel);

/* Sets project, version, build and tags. */
void wy_wheel_set_name(WyWheel *wheel, const WyWheelName *name);

/*
 * The wheel's cached verdicts: the key of each profile in the atlas that it cannot load on, and the
 * key of NULL. The resolver skips a wheel that has the key of the user's torch without reading its
 * manifest. A key includes the id of the verdict's rules, so keys made by other rules match
 * nothing.
 */
GPtrArray *wy_catalog_ruled_out(const WyManifest *manifest);
char *wy_cached_verdict_key(const WyProfile *profile);

/* A smoke test that a wheel failed by its own fault. */
typedef struct {
    char *torch, *cuda, *python;
    char *reason;
} WyFailedTest;
WY_DECLARE_RECORD(WyFailedTest, wy_failed_test);

typedef struct {
    const char *project;
    const GPtrArray *tags, *pins; /* NULL for any */
    const char *not_ruled_out;    /* a cached verdict's key, or NULL */
    int64_t limit;                /* 0 for none */
} WyCatalogFilter;

/* The caller frees every result. A lookup that finds nothing gives NULL, or an empty list. */
typedef struct WyCatalog WyCatalog;
struct WyCatalog {
    void *context;

    /* The distinct values among the listed wheels, yanked or not. */
    GPtrArray *(*projects)(const WyCatalog *catalog);
    GPtrArray *(*tags)(const WyCatalog *catalog, const char *project);
    GPtrArray *(*torch_pins)(const WyCatalog *catalog, const char *project);
    /* The ids (int64_t) of the wheels that pass: the newest version first, then the highest id. */
    GArray *(*find)(const WyCatalog *catalog, const WyCatalogFilter *filter);

    WyWheel *(*wheel)(const WyCatalog *catalog, int64_t id);
    WyManifest *(*manifest)(const WyCatalog *catalog, int64_t id);
    /* The manifest without its binaries, which is far quicker to read. */
    WyManifest *(*summary)(const WyCatalog *catalog, int64_t id);
    /* Where a published wheel is on this machine. */
    char *(*path)(const WyCatalog *catalog, const WyWheel *wheel);

    /* The wheel's smoke tests on one minor version of Python. A failure outlasts a later pass. */
    WyEvidence *(*passed_test)(const WyCatalog *catalog, int64_t id, const char *python);
    GPtrArray *(*failed_tests)(const WyCatalog *catalog, int64_t id, const char *python);
    /* WyWheel: the catalog's other wheels that were installed for the test in its evidence. */
    GPtrArray *(*tested_with)(const WyCatalog *catalog, const WyWheel *wheel);
};
