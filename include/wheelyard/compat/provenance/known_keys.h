/*
 * The keys that a user trusts for each site. They are in the default state folder, because a cache
 * may be emptied at any time.
 */
#pragma once

#include "wheelyard/compat/provenance/statement.h"

#define WY_KNOWN_KEYS_FOLDER "known-keys"
/* The one name under which data bundles go, wherever they come from. */
#define WY_DATA_SITE "data"

typedef struct {
    char *site;      /* its address, in one spelling and with no scheme or password */
    GPtrArray *keys; /* none if it is not known */
} WyKnownSite;
WY_DECLARE_RECORD(WyKnownSite, wy_known_site);

/* A record that cannot be read is an error, since taking it for none would trust anybody. */
WyKnownSite *wy_known_site_load(const char *address, GError **error);
bool wy_known_site_save(const WyKnownSite *known, GError **error);
bool wy_known_site_forget(const char *address, GError **error);
/* All that can be read, by name. */
GPtrArray *wy_known_sites(void);

/*
 * Fails unless the site's keys vouch for the statement. A site with no keys takes the statement's,
 * and so does one whose key has been rotated. Either is saved, and said on standard error.
 */
bool wy_known_site_accept(WyKnownSite *known, const WyStatement *statement, GError **error);
/* The error for something from a known site that has no signature. Returns false. */
bool wy_known_site_refuse_unsigned(const WyKnownSite *known, GError **error);
