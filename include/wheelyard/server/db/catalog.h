/* The rows of wheels and their manifests. A lookup that finds nothing gives NULL. */
#pragma once

#include "wheelyard/compat/verdict/verdict.h"
#include "wheelyard/compat/wheel/name.h"
#include "wheelyard/server/db/store.h"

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
    char *metadata; /* the sha256 of its METADATA */
    char *origin;   /* the URL of one that was imported */
    WyBuildConfig *target;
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
 * A mark for each profile of the atlas that the wheel cannot load on. `which` then need not read
 * the manifests of those that have the mark of the user's torch. Marks name the rules that made
 * them, so those of other rules match nothing. One more mark names the rules alone.
 */
GPtrArray *wy_catalog_ruled_out(const WyManifest *manifest);
char *wy_cached_verdict_key(const WyProfile *profile);

/* The first wheel after this id that is on offer or held, and has marks of other rules; or 0. */
int64_t wy_store_next_stale(WyStore *store, int64_t after);
void wy_store_set_cached_verdicts(WyStore *store, int64_t wheel, const GPtrArray *marks);

void wy_store_add_wheel(WyStore *store, WyWheel *wheel);
void wy_store_save_wheel(WyStore *store, const WyWheel *wheel);
/* Stores the manifest, and sets the wheel's torch_pin from it. The caller saves the wheel. */
void wy_store_set_manifest(WyStore *store, WyWheel *wheel, const WyManifest *manifest);

WyWheel *wy_store_wheel(WyStore *store, int64_t id);
WyWheel *wy_store_wheel_by_sha256(WyStore *store, const char *sha256);
WyWheel *wy_store_wheel_by_stamp_key(WyStore *store, const char *key);
WyWheel *wy_store_wheel_in_channel(WyStore *store, const char *channel, const char *filename);
GPtrArray *wy_store_wheels_of_version(WyStore *store, const char *project, const char *version);

/* The wheels of its version, channel and variant: all that an installer could take in its place. */
GPtrArray *wy_store_siblings(WyStore *store, const WyWheel *wheel);

/* A wheel that serves several Pythons has evidence for each one that it passed on. */
void wy_store_add_test(WyStore *store, const WyWheel *wheel);
WyEvidence *wy_store_test(WyStore *store, int64_t wheel, const char *python);
/* The farm's other wheels that the test behind its evidence was given. */
GPtrArray *wy_store_tested_with(WyStore *store, const WyWheel *wheel);

/* A smoke test that a wheel failed by its own fault. */
typedef struct {
    char *torch, *cuda, *python;
    char *reason;
} WyFailedTest;
WY_DECLARE_RECORD(WyFailedTest, wy_failed_test);

void wy_store_add_failed_test(WyStore *store, int64_t wheel, const WyBuildConfig *config,
                              const char *reason);
/* Those on one Python, even if a later test has passed there. */
GPtrArray *wy_store_failed_tests(WyStore *store, int64_t wheel, const char *python);

WyManifest *wy_store_manifest(WyStore *store, int64_t wheel);
/* The manifest less its binaries, which is far quicker to read. */
WyManifest *wy_store_manifest_summary(WyStore *store, int64_t wheel);

/* Where a published wheel is under its own name. */
char *wy_store_wheel_path(const WyStore *store, const WyWheel *wheel);

/* What is published. */
GPtrArray *wy_store_channels(WyStore *store);
GPtrArray *wy_store_channel_projects(WyStore *store, const char *channel);
GPtrArray *wy_store_channel_wheels(WyStore *store, const char *channel, const char *project);

/* What is on offer: published or imported, yanked or not. */
GPtrArray *wy_store_listed_projects(WyStore *store);
GPtrArray *wy_store_listed_tags(WyStore *store, const char *project);
GPtrArray *wy_store_listed_pins(WyStore *store, const char *project);

typedef struct {
    const char *project;
    const GPtrArray *tags, *pins; /* NULL for any */
    const char *not_ruled_out;    /* a mark, or NULL */
    int64_t limit;                /* 0 for none */
} WyListedFilter;

/* The ids of the wheels that pass, from the newest version down. */
GArray *wy_store_listed(WyStore *store, const WyListedFilter *filter);
