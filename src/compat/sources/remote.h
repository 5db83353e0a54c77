/* Reading listings from their hosts. */
#pragma once

#include "wheelyard/compat/sources/listing.h"
#include "wheelyard/util/net/http.h"

/* A public URL as the mirror serves it, and back. With no mirror, each is a copy. */
char *wy_mirror_url(const char *url);
char *wy_mirror_origin(const char *url);

/* A GET, which is repeated if the host asks for a short wait. It gives 304 if `etag` is current. */
WyHttpReply *wy_remote_get(WyHttpRequest request, const char *etag, GError **error);
/* Sets the error for a reply that is of no use. */
void wy_remote_refused(const WyHttpReply *reply, GError **error);

/* Takes the link, and adds it if it names a wheel of the project, or of any if that is NULL. */
void wy_wheel_links_add(GPtrArray *links, WyWheelLink *link, const char *project);
/* Adds those of a page in HTML or JSON. With `mirrored`, the page came from the mirror. */
void wy_wheel_links_add_page(GPtrArray *links, const WyHttpReply *page, const char *project,
                             bool mirrored);
/* The URL of a project's page on an index. */
char *wy_index_page_url(const char *index, const char *project);

/* Each brings a listing up to date, or leaves it as it was and fails. */
bool wy_page_update(WyListing *listing, const char *url, const char *project, bool is_public,
                    GError **error);
bool wy_github_update(WyListing *listing, const char *repository, const char *project,
                      GError **error);
