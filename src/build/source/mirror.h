#pragma once

#include "wheelyard/util/base/text.h"

#include <git2.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_repository, git_repository_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_remote, git_remote_free)

typedef struct WyMirror WyMirror;

/* Opens, or makes, the mirror of a URL. Other processes wait for it until it is closed. */
WyMirror *wy_mirror_open(const char *mirrors, const char *url, GError **error);
void wy_mirror_close(WyMirror *mirror);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyMirror, wy_mirror_close)

/* The commit that a tag, branch or hash names now; with no ref, the default branch's. */
git_object *wy_mirror_resolve(WyMirror *mirror, const char *ref, GError **error);

/* The refs that the remote has now, as `git ls-remote` prints them. Nothing is fetched. */
char *wy_mirror_list_remote(WyMirror *mirror, GError **error);
/* The same for a repository on this disk, which needs no mirror. */
char *wy_mirror_list_local(const char *url, GError **error);

/* "v1.2.0" is 1.2.0, and three commits later it is 1.2.0.post3. `ref` may be NULL. */
char *wy_git_describe(git_object *commit, const char *ref);

/* Sets an error from libgit2's last. */
bool wy_git_failed(GError **error, const char *what, const char *url);
