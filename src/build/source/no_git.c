/* The client is built without libgit2. */
#include "wheelyard/build/source/git.h"

WyRevision *wy_git_export(const WySourceSpec *source, const char *mirrors, const char *tree,
                          GError **error)
{
    return wy_fail_null(error, WY_ERROR_INPUT,
                        "only the Linux program fetches from git; clone the repository, and name "
                        "its folder");
}

WyClone *wy_git_read_clone(const char *folder)
{
    return NULL;
}
