#include "wheelyard/source/snapshot.h"

#include "wheelyard/os/tree.h"
#include "wheelyard/source/git.h"
#include "wheelyard/source/registry.h"
#include "wheelyard/wire/http.h"

static bool holds(const char *folder, const char *name)
{
    g_autofree char *path = wy_path(folder, name);
    return wy_file_exists(path);
}

/* An earlier build's objects would pass for fresh, and everything here changes without the source.
 */
static bool is_litter(const char *root, const char *relative, const void *leave_out)
{
    g_autofree char *path = wy_path(root, relative);
    if (wy_strings_has(leave_out, path) ||
        wy_matches("(^|/)(\\.git|\\.hg|\\.svn|__pycache__|\\.DS_Store|[^/]+\\.egg-info)$",
                   relative) ||
        wy_matches("^(dist/[^/]+\\.(whl|tar\\.gz)|build/(temp|lib|bdist|scripts)[.-][^/]+)$",
                   relative))
        return true;
    if (!wy_file_is_folder(path))
        return false;
    if (holds(path, "pyvenv.cfg") || holds(path, "CACHEDIR.TAG") || holds(path, "wheelyard.db"))
        return true;
    if (!g_str_equal(relative, "build") && !g_str_equal(relative, "dist"))
        return false;

    g_autoptr(GPtrArray) names = wy_folder_list(path);
    WY_EACH (const char, name, names) {
        g_autofree char *child = g_strjoin("/", relative, name, NULL);
        if (!is_litter(root, child, leave_out))
            return false;
    }
    return true;
}

bool wy_snapshot_pack_folder(const char *folder, const char *archive, const GPtrArray *leave_out,
                             GError **error)
{
    return wy_tree_pack(folder, archive, is_litter, leave_out, error);
}

static bool from_git(WyAttempt *attempt, const char *mirrors, const char *tree, GError **error)
{
    g_autoptr(WyRevision) revision = wy_git_export(&attempt->order->source, mirrors, tree, error);
    if (!revision)
        return false;
    wy_attempt_say("at commit %s", revision->commit);
    attempt->result->revision = g_steal_pointer(&revision->commit);
    attempt->result->source_version = g_steal_pointer(&revision->version);
    return true;
}

static char *fetch_sdist(WyAttempt *attempt, GError **error)
{
    const char *sdist = attempt->order->source.sdist;
    if (wy_source_sdist_is_file(&attempt->order->source))
        return wy_attempt_input(attempt, sdist);

    g_autoptr(WyRemoteFile) file =
        wy_url_is_remote(sdist) ? wy_remote_file_at(sdist) : wy_registry_sdist(sdist, error);
    if (!file)
        return NULL;
    wy_attempt_say("fetching %s", file->filename);
    g_autofree char *path = wy_path(attempt->folder, "sdist");
    g_autofree char *sha256 = wy_http_download(file->url, path, file->sha256, error);
    if (!sha256)
        return NULL;
    attempt->result->revision = g_strdup_printf("%s#sha256=%s", file->filename, sha256);
    return g_steal_pointer(&path);
}

/* An sdist keeps everything in one folder, which then becomes the tree. */
static bool from_sdist(WyAttempt *attempt, char **tree, GError **error)
{
    g_autofree char *archive = fetch_sdist(attempt, error);
    if (!archive || !wy_tree_unpack(archive, *tree, error))
        return false;
    g_autoptr(GPtrArray) names = wy_folder_list(*tree);
    g_autofree char *inner = names->len == 1 ? wy_path(*tree, (char *)names->pdata[0]) : NULL;
    if (inner && wy_file_is_folder(inner) && !g_file_test(inner, G_FILE_TEST_IS_SYMLINK))
        wy_set(tree, inner);
    return true;
}

static bool apply_patch(const WyAttempt *attempt, const char *name, const char *tree,
                        GError **error)
{
    wy_attempt_say("applying %s", name);
    g_autofree char *patch = wy_attempt_input(attempt, name);
    g_autoptr(GPtrArray) argv =
        wy_strings_of("patch", "--strip=1", "--batch", "--forward", "--fuzz=0",
                      "--no-backup-if-mismatch", "--input", patch);
    g_autoptr(WyExit) exit =
        wy_command_run(&(WyCommand){argv, .folder = tree, .echo = true}, error);
    if (!exit || wy_exit_ok(exit))
        return exit;
    g_autofree char *why =
        wy_capture("(?m)^(.*(?:FAILED|can't find|Reversed|garbage|malformed).*)", exit->log->str);
    return wy_fail(error, WY_ERROR_INPUT, "the patch %s does not apply: %s", name,
                   why ? why : exit->log->str);
}

bool wy_snapshot_take(WyAttempt *attempt, const char *mirrors, GError **error)
{
    const WySourceSpec *source = &attempt->order->source;
    g_autofree char *tree = wy_path(attempt->folder, "tree");
    g_autofree char *packed = source->path ? wy_attempt_input(attempt, source->path) : NULL;
    if (source->git ? !from_git(attempt, mirrors, tree, error)
        : packed    ? !wy_tree_unpack(packed, tree, error)
                    : !from_sdist(attempt, &tree, error))
        return false;
    WY_EACH (const char, patch, source->patches)
        if (!apply_patch(attempt, patch, tree, error))
            return false;

    g_autofree char *project = wy_path(tree, source->subdir);
    if (!holds(project, "pyproject.toml") && !holds(project, "setup.py"))
        return wy_fail(
            error, WY_ERROR_INPUT,
            "the source has no pyproject.toml or setup.py %s%s; name its folder in source.subdir",
            source->subdir ? "in " : "at its top", source->subdir ? source->subdir : "");
    g_autofree char *archive = wy_path(attempt->folder, "snapshot.tar");
    return wy_tree_pack(tree, archive, NULL, NULL, error) &&
           wy_attempt_output(attempt, WY_BLOB_SOURCE, archive, error);
}
