/* Sources in git, through bare mirrors that only ever fetch what is new. */
#pragma once

#include "wheelyard/matrix/recipe.h"

/* In the cache: the mirrors of commands that have no state folder. */
#define WY_CACHE_MIRRORS "mirrors"

typedef struct {
    char *commit;
    char *version; /* from the nearest tag, as setuptools-scm would want it */
} WyRevision;
WY_DECLARE_RECORD(WyRevision, wy_revision);

/*
 * Writes the files of `source->ref`, and of its submodules at any depth, into the new folder
 * `tree`. libgit2 has no timeout, so call this only in a child that can be killed.
 */
WyRevision *wy_git_export(const WySourceSpec *source, const char *mirrors, const char *tree,
                          GError **error);

#define WY_GIT_LIST_TIMEOUT_S 120

/* The text for wy_refs_parse(). A remote repository is asked by a child, within the timeout. */
char *wy_git_list_refs(const char *url, GError **error);
/* That child's side. It is `wheelyard refs`, with the URL in this variable. */
#define WY_GIT_URL_VARIABLE "WHEELYARD_GIT_URL"
char *wy_git_list_refs_here(const char *url, GError **error);

/* A working copy. */
typedef struct {
    char *url; /* origin's, less any credentials; NULL if there is none, or it lacks the commit */
    char *ref; /* the commit that is checked out, or a tag of it */
    char *version;
    bool modified, has_untracked, has_empty_submodule;
} WyClone;
WY_DECLARE_RECORD(WyClone, wy_clone);

/* NULL unless the folder is the top of one. */
WyClone *wy_git_read_clone(const char *folder);
