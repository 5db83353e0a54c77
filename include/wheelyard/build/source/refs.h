/* A repository's branches and tags, as `git ls-remote` prints them. */
#pragma once

#include "wheelyard/util/base/text.h"

#define WY_MAX_REFS 200000

/* From full names, and "HEAD", to commits. Other kinds of ref, and other lines, are passed over. */
GHashTable *wy_refs_parse(const char *text);

/*
 * The commit of a tag or else a branch or, with NULL, of the default branch. NULL if there is none.
 */
const char *wy_refs_commit(GHashTable *refs, const char *name);
bool wy_refs_has_tag(GHashTable *refs, const char *name);

/*
 * Of the tags that match a pattern with *, ? and [a-z], the one with the highest version; or NULL.
 * A pre-release is taken only if nothing else matches.
 */
char *wy_refs_newest_tag(GHashTable *refs, const char *pattern);

/* "v1.2.0" and "fused-ops-1.2.0" give "1.2.0". NULL if the name does not end in a version. */
char *wy_tag_version(const char *tag);
