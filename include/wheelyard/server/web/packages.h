/*
 * The packages as users see them, on the coordinator and on a static site alike.
 *
 * `links` is NULL for all the listed wheels. For a static site it maps the sha256 of each wheel
 * that is there to its URL, and the others are left out.
 */
#pragma once

#include "wheelyard/server/db/store.h"
#include "wheelyard/util/formats/record.h"

typedef struct {
    char *project;
    char *version;        /* the newest, preferring one that is not yanked */
    int64_t wheels;       /* that are not yanked */
    GPtrArray *torches;   /* the versions of torch that those are published for */
    int64_t published_at; /* of the latest; 0 if all were only imported */

    /* What the newest published wheel says of itself. Each may be NULL. */
    char *summary, *license;
    char *upstream; /* an http or https URL with no credentials */
} WyPackageCard;
WY_DECLARE_RECORD(WyPackageCard, wy_package_card);

/* By name. With a `project`, only that one. */
GPtrArray *wy_package_cards(WyStore *store, const char *project, GHashTable *links);

typedef struct {
    char *wheel, *sha256, *version;
    char *url; /* relative to the front page, unless it is absolute; NULL if only imported */
    int64_t size, published_at;
    char *yanked;
    char *torch, *cuda, *os, *torch_source, *variant; /* NULL if only imported */
    GPtrArray *pythons;                               /* those on which it passed its test */
    GPtrArray *preferred_on; /* those of them on which installers take it before any other */
    char *superseded_by;     /* if there are none: the file that they take instead */
} WyPackageWheel;
WY_DECLARE_RECORD(WyPackageWheel, wy_package_wheel);

/* From the newest version down. */
GPtrArray *wy_package_wheels(WyStore *store, const char *project, GHashTable *links);
