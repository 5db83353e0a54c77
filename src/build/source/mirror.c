#include "mirror.h"

#include "wheelyard/build/source/git.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/net/http.h"
#include "wheelyard/util/os/process.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>
#include <string.h>

#define DEFAULT_BRANCH "refs/wheelyard/HEAD"
#define HELPER_REFUSED                                                                             \
    "it is private or does not exist, and git's credential helper on the coordinator does not "    \
    "open it"
/* Before 1.11, libssh2 signs with SHA-1 for an RSA key, which GitHub and OpenSSH refuse. */
#define SSH_REFUSED                                                                                \
    "it is private or does not exist, and no key in the coordinator's ssh-agent opens it. An RSA " \
    "key may be refused here though it works with git; add an Ed25519 key"

struct WyMirror {
    char *url;
    WyLock *lock;
    git_repository *repository;
    bool asked_for_credentials;
};

/*
 * LeakSanitizer asks for this by name. libgit2 1.5 loses PCRE2's match data whenever a pattern does
 * not match, as when a new remote searches git's settings for "insteadOf". A GRegex or GMatchInfo
 * that we lose is still reported, since GLib allocates those.
 */
const char *__lsan_default_suppressions(void); // NOLINT
const char *__lsan_default_suppressions(void)  // NOLINT
{
    return "leak:libpcre2-8.so\n";
}

bool wy_git_failed(GError **error, const char *what, const char *url)
{
    const git_error *last = git_error_last();
    bool may_pass = last && (last->klass == GIT_ERROR_NET || last->klass == GIT_ERROR_OS);
    return wy_fail(error, may_pass ? WY_ERROR_FAILED : WY_ERROR_INPUT, "cannot %s %s: %s", what,
                   url, last ? last->message : "git gave no reason");
}

static bool link_tree(const char *from, const char *to)
{
    if (!wy_file_is_folder(from))
        return wy_file_link(from, to, NULL);
    g_autoptr(GPtrArray) names = wy_folder_list(from);
    if (!wy_folder_make(to, NULL))
        return false;
    WY_EACH (const char, name, names) {
        g_autofree char *inner_from = wy_path(from, name), *inner_to = wy_path(to, name);
        if (!link_tree(inner_from, inner_to))
            return false;
    }
    return true;
}

/* A source that was fetched to infer its matrix need not be fetched again. git edits no file. */
static void start_from_cache(const char *path, const char *name)
{
    g_autofree char *cache = wy_system_cache_path(WY_CACHE_MIRRORS);
    g_autofree char *cached = wy_path(cache, name);
    if (wy_file_exists(path) || !wy_file_is_folder(cached))
        return;
    g_autofree char *lock_path = g_strconcat(cached, ".lock", NULL);
    g_autofree char *partial = g_strconcat(path, ".partial", NULL);
    g_autoptr(WyLock) lock = wy_lock_take(lock_path, false, NULL);
    if (lock && link_tree(cached, partial))
        g_rename(partial, path);
    wy_tree_remove(partial);
}

static bool check_folder(const char *url, GError **error)
{
    return !g_path_is_absolute(url) || wy_file_is_folder(url) ||
           wy_fail(error, WY_ERROR_NOT_FOUND, "there is no git repository at %s", url);
}

WyMirror *wy_mirror_open(const char *mirrors, const char *url, GError **error)
{
    if (!check_folder(url, error))
        return NULL;
    g_autofree char *name = wy_hash_bytes(url, strlen(url));
    g_autofree char *path = wy_path(mirrors, name);
    g_autofree char *lock_path = g_strconcat(path, ".lock", NULL);

    g_autoptr(WyMirror) mirror = g_new0(WyMirror, 1);
    git_libgit2_init();
    if (wy_http_authorities())
        git_libgit2_opts(GIT_OPT_SET_SSL_CERT_LOCATIONS, wy_http_authorities(), NULL);
    mirror->url = g_strdup(url);
    if (!wy_folder_make(mirrors, error) || !(mirror->lock = wy_lock_take(lock_path, true, error)))
        return NULL;
    start_from_cache(path, name);
    if (git_repository_init(&mirror->repository, path, true) != 0) {
        wy_git_failed(error, "make a mirror of", url);
        return NULL;
    }
    wy_file_touch(path); /* gc removes the least recently used first */
    return g_steal_pointer(&mirror);
}

void wy_mirror_close(WyMirror *mirror)
{
    git_repository_free(mirror->repository);
    g_clear_pointer(&mirror->lock, wy_lock_release);
    g_free(mirror->url);
    g_free(mirror);
    git_libgit2_shutdown();
}

static int from_credential_helper(git_credential **credential, const char *url)
{
    g_autofree char *place = wy_text_redact(url); /* anybody can read a command line */
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_GIT);
    g_autoptr(GPtrArray) argv = wy_strings_of(
        "sh", "-c", "printf 'url=%s\\n' \"$0\" | GIT_TERMINAL_PROMPT=0 git credential fill", place);
    g_autofree char *answer = wy_command_output(&(WyCommand){argv, env, .timeout_s = 60}, NULL);
    g_autofree char *user = answer ? wy_capture("(?m)^username=(.*)", answer) : NULL;
    g_autofree char *password = answer ? wy_capture("(?m)^password=(.*)", answer) : NULL;
    return user && password ? git_credential_userpass_plaintext_new(credential, user, password)
                            : -1;
}

/* libgit2 asks again for as long as it is answered, so each fetch gets one answer. */
static int on_credentials(git_credential **credential, const char *url, const char *user,
                          unsigned kinds, void *context)
{
    WyMirror *mirror = context;
    int status = -1;
    if (kinds & GIT_CREDENTIAL_USERNAME)
        return git_credential_username_new(credential, "git");
    if (!mirror->asked_for_credentials)
        status = kinds & GIT_CREDENTIAL_SSH_KEY
                     ? git_credential_ssh_key_from_agent(credential, user)
                     : from_credential_helper(credential, url);
    mirror->asked_for_credentials = true;
    if (status != 0)
        git_error_set_str(GIT_ERROR_CALLBACK,
                          kinds & GIT_CREDENTIAL_SSH_KEY ? SSH_REFUSED : HELPER_REFUSED);
    return status;
}

static bool fetch(WyMirror *mirror, const git_strarray *refspecs, GError **error)
{
    g_autofree char *shown = wy_text_redact(mirror->url);
    fprintf(stderr, "fetching %s\n", shown);
    git_fetch_options options = GIT_FETCH_OPTIONS_INIT;
    options.prune = GIT_FETCH_PRUNE;
    /* The refspecs bring the tags, moved or not. */
    options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
    options.proxy_opts.type = GIT_PROXY_AUTO;
    options.callbacks.credentials = on_credentials;
    options.callbacks.payload = mirror;
    mirror->asked_for_credentials = false;

    g_autoptr(git_remote) remote = NULL;
    return (git_remote_create_anonymous(&remote, mirror->repository, mirror->url) == 0 &&
            git_remote_fetch(remote, refspecs, &options, NULL) == 0) ||
           wy_git_failed(error, "fetch", shown);
}

char *wy_mirror_list_remote(WyMirror *mirror, GError **error)
{
    git_remote_callbacks callbacks = GIT_REMOTE_CALLBACKS_INIT;
    git_proxy_options proxy = GIT_PROXY_OPTIONS_INIT;
    callbacks.credentials = on_credentials;
    callbacks.payload = mirror;
    proxy.type = GIT_PROXY_AUTO;

    g_autoptr(git_remote) remote = NULL;
    const git_remote_head **heads;
    size_t count;
    int made = mirror->repository
                   ? git_remote_create_anonymous(&remote, mirror->repository, mirror->url)
                   : git_remote_create_detached(&remote, mirror->url);
    if (made != 0 ||
        git_remote_connect(remote, GIT_DIRECTION_FETCH, &callbacks, &proxy, NULL) != 0 ||
        git_remote_ls(&heads, &count, remote) != 0) {
        g_autofree char *shown = wy_text_redact(mirror->url);
        wy_git_failed(error, "list the tags of", shown);
        return NULL;
    }
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        if (!g_str_has_prefix(heads[i]->name, "refs/pull/"))
            g_string_append_printf(text, "%s\t%s\n", git_oid_tostr_s(&heads[i]->oid),
                                   heads[i]->name);
    return g_string_free(text, false);
}

char *wy_mirror_list_local(const char *url, GError **error)
{
    /* libgit2 is slow to start, and a folder of recipes has many repositories. So it stays up. */
    static bool started;
    started = started || git_libgit2_init() > 0;
    return check_folder(url, error) ? wy_mirror_list_remote(&(WyMirror){(char *)url}, error) : NULL;
}

static git_object *find_commit(const WyMirror *mirror, const char *ref)
{
    static const char *const prefixes[] = {"refs/tags/", "refs/heads/", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        g_autofree char *name = g_strconcat(prefixes[i], ref, "^{commit}", NULL);
        git_object *commit;
        if (git_revparse_single(&commit, mirror->repository, name) == 0)
            return commit;
    }
    return NULL;
}

git_object *wy_mirror_resolve(WyMirror *mirror, const char *ref, GError **error)
{
    static char *usual[] = {"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"};
    static char *head[] = {"+HEAD:" DEFAULT_BRANCH};
    static char *everything[] = {"+refs/*:refs/*"};

    bool is_default = !ref || g_str_equal(ref, "HEAD");
    git_object *commit =
        !is_default && wy_matches("^[0-9a-f]{40}$", ref) ? find_commit(mirror, ref) : NULL;
    if (commit)
        return commit;
    if (!fetch(mirror, &(git_strarray){usual, G_N_ELEMENTS(usual)}, error) ||
        (is_default && !fetch(mirror, &(git_strarray){head, 1}, error)))
        return NULL;

    /* A pull request's commit is on no branch, and its ref may have moved. */
    ref = is_default ? DEFAULT_BRANCH : ref;
    commit = find_commit(mirror, ref);
    if (!is_default && (!commit || wy_matches("^(refs/)?(pull|merge-requests)/", ref))) {
        git_object_free(commit);
        if (!fetch(mirror, &(git_strarray){everything, 1}, error))
            return NULL;
        commit = find_commit(mirror, ref);
    }
    if (!commit)
        wy_error_set(error, WY_ERROR_NOT_FOUND, "%s has no tag, branch or commit \"%s\"",
                     mirror->url, is_default ? "HEAD" : ref);
    return commit;
}
