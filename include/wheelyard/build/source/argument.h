/* A source as a person names it on a command line, with its files at hand to be read. */
#pragma once

#include "wheelyard/matrix/init.h"

typedef struct {
    WySourceSpec spec; /* pinned to the files that were read; its paths are absolute */
    char *root;        /* where those are */
    char *version;     /* what git describes a folder as; or NULL */
    char *scratch;
} WyOpenSource;

/* False for what can only be a matrix file, whether or not it exists. */
bool wy_argument_is_source(const char *argument);

/* Whether a clone's own files are wanted, or the commit that they came from. */
typedef enum { WY_CLONE_AS_FILES, WY_CLONE_AS_COMMIT } WyCloneRule;

/*
 * Takes a folder, an sdist or its URL, a requirement, or a git URL. That may end in "@REF" and
 * "#subdirectory=DIR", as pip's do, or be the address of a branch, tag or commit on a forge.
 * `ref` and `subdir` may be NULL.
 */
WyOpenSource *wy_source_open(const char *argument, const char *ref, const char *subdir,
                             WyCloneRule rule, GError **error);
void wy_source_close(WyOpenSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyOpenSource, wy_source_close)
