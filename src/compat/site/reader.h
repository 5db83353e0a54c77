/* What the files of this folder share. */
#pragma once

#include "wheelyard/compat/site/format.h"
#include "wheelyard/util/net/http.h"

/* files.c: a site's files. The first failure is kept, and from then on every read gives NULL. */

typedef struct {
    char *url; /* with no final slash, and perhaps with a password */
    WyHttpSession *session;
    int64_t room; /* what is left of WY_MAX_SITE_QUERY_BYTES */
    GError *failure;
} WySiteFiles;

/* Fetches it anew, past any cache on the way, and sets no failure. */
WySiteRoot *wy_site_files_root(WySiteFiles *files, GError **error);
/* Likewise. */
GString *wy_site_files_bundle(WySiteFiles *files, const char *sha256, GError **error);
/* The bytes that have this sha256, which may be NULL or malformed. */
GString *wy_site_files_bytes(WySiteFiles *files, const char *sha256, const char *suffix);
void *wy_site_files_record(WySiteFiles *files, const char *sha256, const WyRecordType *type);
/* Sets the failure, for a file that is whole but makes no sense. Returns NULL. */
void *wy_site_files_reject(WySiteFiles *files, const char *sha256);

/* catalog.c: the resolver's interface. It has no `path`. */

typedef WyCatalog WySiteCatalog;

/* The arguments outlive it. */
WySiteCatalog *wy_site_catalog_new(WySiteFiles *files, const WySiteIndex *index);
void wy_site_catalog_free(WySiteCatalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WySiteCatalog, wy_site_catalog_free)

/* Of a wheel that the catalog has given out: where it is, or NULL if the site holds it. */
const char *wy_site_catalog_url(const WySiteCatalog *catalog, const char *sha256);

/* profiles.c */

typedef struct {
    WySiteFiles *files;
    GPtrArray *unread; /* WySiteProfile */
} WySiteProfiles;

/* A WyProfileSupplier, whose context is a WySiteProfiles. */
void wy_site_profiles_supply(WyProfileSet *profile_set, const WyStack *stack, const char *platform,
                             void *context);
