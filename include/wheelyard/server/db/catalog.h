/* The rows of wheels and their manifests. A lookup that finds nothing gives NULL. */
#pragma once

#include "wheelyard/compat/resolver/catalog.h"
#include "wheelyard/server/db/store.h"

/* The store's listed wheels, for the resolver. It is valid while the store is open. */
WyCatalog wy_store_catalog(WyStore *store);

/* The first listed or held wheel after this id whose cached verdicts are stale; or 0. */
int64_t wy_store_next_stale(WyStore *store, int64_t after);
void wy_store_set_cached_verdicts(WyStore *store, int64_t wheel, const GPtrArray *keys);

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

void wy_store_add_failed_test(WyStore *store, int64_t wheel, const WyBuildConfig *config,
                              const char *reason);
/* The Pythons on which it has passed or failed. */
GPtrArray *wy_store_tested_pythons(WyStore *store, int64_t wheel);

WyManifest *wy_store_manifest(WyStore *store, int64_t wheel);
/* The same, as the one line of JSON that is stored. */
char *wy_store_manifest_text(WyStore *store, int64_t wheel);
/* The manifest less its binaries, which is far quicker to read. */
WyManifest *wy_store_manifest_summary(WyStore *store, int64_t wheel);

/* Where a published wheel is under its own name. */
char *wy_store_wheel_path(const WyStore *store, const WyWheel *wheel);

/* What is published. */
GPtrArray *wy_store_channels(WyStore *store);
GPtrArray *wy_store_channel_projects(WyStore *store, const char *channel);
GPtrArray *wy_store_channel_wheels(WyStore *store, const char *channel, const char *project);

/* The projects with listed wheels: published or imported, yanked or not. */
GPtrArray *wy_store_listed_projects(WyStore *store);
/* The imported wheels that are in no channel, with only their projects and origins. */
GPtrArray *wy_store_unpublished_imports(WyStore *store);
