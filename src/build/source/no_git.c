/* The client is built without libgit2. */
#include "wheelyard/build/source/git.h"

#include "wheelyard/util/os/process.h"
#include "wheelyard/util/os/system.h"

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

char *wy_git_list_refs(const char *url, GError **error)
{
    g_autofree char *git = wy_system_find_tool("git");
    if (!git)
        return wy_fail_null(error, WY_ERROR_FAILED,
                            "git is not installed; install it to look up a repository's tags");
    g_autoptr(GPtrArray) argv = wy_strings_of(git, "ls-remote", "--", url);
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_GIT);
    wy_map_set(env, "GIT_TERMINAL_PROMPT", "0");
    return wy_command_output(&(WyCommand){argv, env, .timeout_s = WY_GIT_LIST_TIMEOUT_S}, error);
}
