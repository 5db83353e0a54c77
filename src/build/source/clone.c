/* What a working copy says of where its files came from. */
#include "wheelyard/build/source/git.h"

#include "mirror.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference_iterator, git_reference_iterator_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_status_list, git_status_list_free)

static void read_status(WyClone *clone, git_repository *repository)
{
    git_status_options options = GIT_STATUS_OPTIONS_INIT;
    options.flags = GIT_STATUS_OPT_INCLUDE_UNTRACKED;
    g_autoptr(git_status_list) list = NULL;
    clone->modified = git_status_list_new(&list, repository, &options) != 0;
    for (size_t i = 0; list && i < git_status_list_entrycount(list); i++) {
        bool is_new = git_status_byindex(list, i)->status == GIT_STATUS_WT_NEW;
        clone->has_untracked |= is_new;
        clone->modified |= !is_new;
    }
}

/* Sets `ref` to a tag of the commit if it has one. Returns whether origin may have the commit. */
static bool read_references(WyClone *clone, git_repository *repository, const git_oid *head)
{
    g_autoptr(git_reference_iterator) all = NULL;
    bool is_tracked = false, is_pushed = false;
    git_reference *next;
    git_reference_iterator_new(&all, repository);
    while (all && git_reference_next(&next, all) == 0) {
        g_autoptr(git_reference) reference = next;
        g_autoptr(git_object) commit = NULL;
        if (git_reference_peel(&commit, reference, GIT_OBJECT_COMMIT) != 0)
            continue;
        bool is_head = git_oid_equal(git_object_id(commit), head);
        if (is_head && git_reference_is_tag(reference))
            wy_set(&clone->ref, git_reference_shorthand(reference));
        if (is_pushed || !g_str_has_prefix(git_reference_name(reference), "refs/remotes/origin/"))
            continue;
        is_tracked = true;
        is_pushed =
            is_head || git_graph_descendant_of(repository, git_object_id(commit), head) == 1;
    }
    return is_pushed || !is_tracked;
}

static int note_if_empty(git_submodule *submodule, const char *name, void *clone)
{
    ((WyClone *)clone)->has_empty_submodule |= !git_submodule_wd_id(submodule);
    return 0;
}

static bool read_clone(WyClone *clone, const char *folder)
{
    g_autoptr(git_repository) repository = NULL;
    g_autoptr(git_object) head = NULL;
    if (git_repository_open_ext(&repository, folder, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) != 0 ||
        git_revparse_single(&head, repository, "HEAD^{commit}") != 0)
        return false;
    clone->ref = g_strdup(git_oid_tostr_s(git_object_id(head)));
    clone->version = wy_git_describe(head, NULL);
    read_status(clone, repository);
    git_submodule_foreach(repository, note_if_empty, clone);

    g_autoptr(git_remote) origin = NULL;
    if (read_references(clone, repository, git_object_id(head)) &&
        git_remote_lookup(&origin, repository, "origin") == 0 && git_remote_url(origin))
        clone->url = wy_substitute("(?i)^(https?://)[^/]*@", git_remote_url(origin), "\\1");
    return true;
}

WyClone *wy_git_read_clone(const char *folder)
{
    g_autoptr(WyClone) clone = wy_clone_new();
    git_libgit2_init();
    bool found = read_clone(clone, folder);
    git_libgit2_shutdown();
    return found ? g_steal_pointer(&clone) : NULL;
}
