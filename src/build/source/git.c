#include "wheelyard/build/source/git.h"

#include "mirror.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/process.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, git_config_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config_iterator, git_config_iterator_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_describe_result, git_describe_result_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_buf, git_buf_dispose)

typedef struct {
    const char *url;
    const char *folder;
    GHashTable *submodules; /* path to commit */
} Checkout;

static bool write_blob(const git_blob *blob, git_filemode_t mode, const char *path, GError **error)
{
    const char *data = git_blob_rawcontent(blob);
    size_t size = git_blob_rawsize(blob);
    if (mode == GIT_FILEMODE_LINK) {
        g_autofree char *target = g_strndup(data, size);
        return wy_file_symlink(target, path, error);
    }
    g_autoptr(FILE) file = wy_file_open(path, "wbx", error);
    return file && wy_file_sink(data, size, file, error) &&
           (mode != GIT_FILEMODE_BLOB_EXECUTABLE || g_chmod(path, 0755) == 0 ||
            wy_fail_errno(error, "write", path));
}

static bool write_tree(const Checkout *checkout, const git_tree *tree, const char *prefix,
                       GError **error)
{
    for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        const char *name = git_tree_entry_name(entry);
        g_autofree char *relative = g_build_path("/", prefix, name, NULL);
        g_autofree char *path = wy_path(checkout->folder, relative);
        if (wy_matches("/|^\\.\\.?$", name) || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            return wy_fail(error, WY_ERROR_INPUT, "%s holds the unsafe path %s", checkout->url,
                           relative);

        git_filemode_t mode = git_tree_entry_filemode(entry);
        g_autoptr(git_object) object = NULL;
        if (mode == GIT_FILEMODE_COMMIT)
            wy_map_set(checkout->submodules, relative, git_oid_tostr_s(git_tree_entry_id(entry)));
        else if (git_tree_entry_to_object(&object, git_tree_owner(tree), entry) != 0)
            return wy_git_failed(error, "read", checkout->url);

        bool is_folder = mode == GIT_FILEMODE_COMMIT || mode == GIT_FILEMODE_TREE;
        if (is_folder ? !wy_folder_make(path, error)
                      : !write_blob((git_blob *)object, mode, path, error))
            return false;
        if (mode == GIT_FILEMODE_TREE && !write_tree(checkout, (git_tree *)object, relative, error))
            return false;
    }
    return true;
}

char *wy_git_describe(git_object *commit, const char *ref)
{
    git_describe_options options = GIT_DESCRIBE_OPTIONS_INIT;
    options.describe_strategy = GIT_DESCRIBE_TAGS;
    options.pattern = "*[0-9].[0-9]*";
    g_autoptr(git_describe_result) result = NULL;
    g_auto(git_buf) name = {0};
    if (git_describe_commit(&result, commit, &options) == 0)
        git_describe_format(&name, result, NULL);

    WyVersion version;
    g_autofree char *text =
        wy_substitute("^\\D*(.*?)(?:(-\\d+)-g[0-9a-f]+)?$", name.ptr ? name.ptr : "", "\\1\\2");
    bool found =
        (wy_version_parse(ref, &version) && version.parts > 1) || wy_version_parse(text, &version);
    return found ? wy_version_format(&version) : g_strdup("0.1.dev0");
}

static WyRevision *check_out(const Checkout *checkout, const char *mirrors, const char *ref,
                             GError **error)
{
    g_autoptr(WyMirror) mirror = wy_mirror_open(mirrors, checkout->url, error);
    g_autoptr(git_object) commit = mirror ? wy_mirror_resolve(mirror, ref, error) : NULL;
    g_autoptr(git_object) tree = NULL;
    if (!commit || !wy_folder_make(checkout->folder, error))
        return NULL;
    if (git_object_peel(&tree, commit, GIT_OBJECT_TREE) != 0) {
        wy_git_failed(error, "read", checkout->url);
        return NULL;
    }
    if (!write_tree(checkout, (git_tree *)tree, "", error))
        return NULL;

    WyRevision *revision = wy_revision_new();
    revision->commit = g_strdup(git_oid_tostr_s(git_object_id(commit)));
    revision->version = wy_git_describe(commit, ref);
    return revision;
}

/* A URL that starts with ./ or ../ continues the URL of the repository that names it. */
static char *absolute_url(const char *url, const char *parent)
{
    if (!wy_matches("^\\.\\.?/", url))
        return g_strdup(url);
    g_autofree char *base = wy_substitute("/*$", parent, "");
    for (; wy_matches("^\\.\\.?/", url); url = strchr(url, '/') + 1)
        if (url[1] == '.')
            wy_take(&base, wy_substitute("/?[^/:]*$", base, ""));
    return g_strconcat(base, g_str_has_suffix(base, ":") ? "" : "/", url, NULL);
}

/* Maps each submodule's path to its URL, as .gitmodules gives them. */
static GHashTable *read_gitmodules(const Checkout *checkout)
{
    GHashTable *urls = wy_map_new();
    g_autofree char *path = wy_path(checkout->folder, ".gitmodules");
    git_libgit2_init();
    {
        g_autoptr(git_config) config = NULL;
        g_autoptr(git_config_iterator) paths = NULL;
        git_config_entry *entry;
        if (git_config_open_ondisk(&config, path) == 0)
            git_config_iterator_glob_new(&paths, config, "^submodule\\..*\\.path$");
        while (paths && git_config_next(&entry, paths) == 0) {
            g_autofree char *key = wy_substitute("path$", entry->name, "url");
            g_auto(git_buf) url = {0};
            if (entry->value && git_config_get_string_buf(&url, config, key) == 0)
                g_hash_table_replace(urls, wy_substitute("/+$", entry->value, ""),
                                     absolute_url(url.ptr, checkout->url));
        }
    }
    git_libgit2_shutdown();
    return urls;
}

static bool is_on_this_disk(const char *url)
{
    return wy_source_git_is_local(&(WySourceSpec){.git = (char *)url}) ||
           wy_matches("(?i)^file:", url);
}

/* `wanted` chooses among this repository's submodules; theirs are all taken. */
static WyRevision *export(const char *url, const char *ref, const char *folder,
                          const GPtrArray *wanted, const char *mirrors, int depth, GError **error)
{
    if (depth > WY_MAX_SUBMODULE_DEPTH)
        return wy_fail_null(error, WY_ERROR_INPUT, "submodules nest more than %d deep",
                            WY_MAX_SUBMODULE_DEPTH);
    g_autoptr(GHashTable) submodules = wy_map_new();
    const Checkout checkout = {url, folder, submodules};
    g_autoptr(WyRevision) revision = check_out(&checkout, mirrors, ref, error);
    if (!revision)
        return NULL;

    g_autoptr(GHashTable) urls = read_gitmodules(&checkout);
    g_autoptr(GPtrArray) paths = wy_map_keys(submodules);
    WY_EACH (const char, path, paths) {
        const char *inner_url = g_hash_table_lookup(urls, path);
        if (!inner_url ||
            (wanted && !wy_strings_has(wanted, "all") && !wy_strings_match(wanted, path)))
            continue;
        /* As in git itself. The disk holds the mirrors of every other project. */
        if (is_on_this_disk(inner_url) && !is_on_this_disk(url))
            return wy_fail_null(error, WY_ERROR_INPUT,
                                "submodule %s: a remote repository cannot name a local one; "
                                "leave it out with source.submodules",
                                path);
        g_autofree char *inner_folder = wy_path(folder, path);
        g_autoptr(WyRevision) inner = export(inner_url, g_hash_table_lookup(submodules, path),
                                             inner_folder, NULL, mirrors, depth + 1, error);
        if (!inner) {
            g_prefix_error(error, "submodule %s: ", path);
            return NULL;
        }
    }
    return g_steal_pointer(&revision);
}

WyRevision *wy_git_export(const WySourceSpec *source, const char *mirrors, const char *tree,
                          GError **error)
{
    return export(source->git, source->ref, tree, source->submodules, mirrors, 0, error);
}

char *wy_git_list_refs_here(const char *url, GError **error)
{
    /*
     * libgit2 applies the user's settings, such as insteadOf, only to a remote of some repository.
     */
    g_autoptr(WyScratch) mirrors = wy_scratch_new(error);
    g_autoptr(WyMirror) mirror = mirrors ? wy_mirror_open(mirrors, url, error) : NULL;
    return mirror ? wy_mirror_list_remote(mirror, error) : NULL;
}

char *wy_git_list_refs(const char *url, GError **error)
{
    if (is_on_this_disk(url))
        return wy_mirror_list_local(url, error);
    /* Anybody can read a command line, and the URL's query may be a token. */
    g_autoptr(GPtrArray) argv = wy_strings_of(wy_system_program(), "refs");
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_SELF | WY_FOR_GIT);
    wy_map_set(env, WY_GIT_URL_VARIABLE, url);
    g_autoptr(WyExit) exit =
        wy_command_run(&(WyCommand){argv, env, .timeout_s = WY_GIT_LIST_TIMEOUT_S}, error);
    if (!exit || wy_exit_ok(exit))
        return exit ? g_strdup(exit->out->str) : NULL;
    g_autofree char *said = wy_capture("(?m)^wheelyard: (.*)", exit->log->str);
    g_autofree char *shown = wy_text_redact(url), *how = wy_exit_describe(exit);
    if (said)
        return wy_fail_null(error, WY_ERROR_FAILED, "%s", said);
    return wy_fail_null(error, WY_ERROR_FAILED, "listing the tags of %s %s", shown, how);
}
