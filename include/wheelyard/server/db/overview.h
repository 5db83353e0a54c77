/* The farm at a glance. These only read. */
#pragma once

#include "wheelyard/server/db/catalog.h"

typedef struct {
    int64_t release;
    char *project, *revision;
    int64_t created_at;
    int64_t queued, running, published, held, failed, cancelled, skipped; /* its cells, by state */
} WyReleaseTally;
WY_DECLARE_RECORD(WyReleaseTally, wy_release_tally);

/* One page of them from the newest, and how many there are. With no project, those of all. */
GPtrArray *wy_store_release_tallies(WyStore *store, const char *project, int64_t offset,
                                    int64_t limit, int64_t *total);

/* The wheels that are listed and not yanked. */
typedef struct {
    char *project;
    char *version; /* the newest */
    int64_t wheels;
} WyProjectTally;
WY_DECLARE_RECORD(WyProjectTally, wy_project_tally);

GPtrArray *wy_store_project_tallies(WyStore *store);

/* Each WyBuildConfig that a published wheel was made for. */
GPtrArray *wy_store_published_build_configs(WyStore *store);

/* The names of a project's published variants. */
GPtrArray *wy_store_published_variants(WyStore *store, const char *project);

/* The listed WyWheel whose file names hold `text`, from the newest version down. */
GPtrArray *wy_store_search_wheels(WyStore *store, const char *project, const char *text,
                                  int64_t limit);

/* A number that grows with every change that can alter a channel's page. */
int64_t wy_store_channel_generation(WyStore *store);
