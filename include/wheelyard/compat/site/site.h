/* Asks a static site's catalog what one would ask a coordinator, and reads only what that takes. */
#pragma once

#include "wheelyard/compat/resolver/which.h"

typedef struct WySite WySite;

/*
 * Reads the root of the catalog at an http, https or file URL. The error is WY_ERROR_NOT_FOUND if
 * the server answers with anything else, as a coordinator does.
 */
WySite *wy_site_open(const char *url, GError **error);
void wy_site_free(WySite *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WySite, wy_site_free)

/*
 * wy_which(), with the site as the query's base URL. The profiles that only the site has join the
 * set as they are needed. If the site is replaced meanwhile, this starts again.
 */
WyAnswer *wy_site_which(WySite *site, WyProfileSet *profile_set, const WyQuery *query,
                        const WyStack *stack, GError **error);

/* The projects that have imported wheels which are in no channel; none if that cannot be read. */
GPtrArray *wy_site_imported_projects(WySite *site);

/* The public keys that the site says it signs with; none if it is not signed. */
const GPtrArray *wy_site_signing_keys(const WySite *site);
/* The Sigstore bundle of the wheel with this hash. WY_ERROR_NOT_FOUND means that it has none. */
GString *wy_site_bundle(WySite *site, const char *sha256, GError **error);
