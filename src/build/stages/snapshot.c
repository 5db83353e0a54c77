#include "wheelyard/build/stages/stages.h"

#include "wheelyard/build/source/folder.h"
#include "wheelyard/build/source/git.h"
#include "wheelyard/build/source/registry.h"
#include "wheelyard/util/base/text_file.h"
#include "wheelyard/util/net/http.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#define MAX_PATCH_BYTES (256 * WY_MIB)

static bool from_git(WyAttempt *attempt, const char *mirrors, const char *tree, GError **error)
{
    g_autoptr(WyRevision) revision = wy_git_export(&attempt->spec->source, mirrors, tree, error);
    if (!revision)
        return false;
    wy_attempt_say("at commit %s", revision->commit);
    attempt->result->revision = g_steal_pointer(&revision->commit);
    attempt->result->source_version = g_steal_pointer(&revision->version);
    return true;
}

static char *fetch_sdist(WyAttempt *attempt, GError **error)
{
    const char *sdist = attempt->spec->source.sdist;
    if (wy_source_sdist_is_file(&attempt->spec->source))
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

static bool from_sdist(WyAttempt *attempt, char **tree, GError **error)
{
    g_autofree char *archive = fetch_sdist(attempt, error);
    return archive && wy_source_unpack_sdist(archive, tree, error);
}

static bool apply_patch(const WyAttempt *attempt, const char *name, const char *tree,
                        GError **error)
{
    wy_attempt_say("applying %s", name);
    g_autofree char *program = wy_system_find_tool("patch");
    if (!program)
        return wy_fail(error, WY_ERROR_FAILED,
                       "patch is not installed; install it to apply source.patches");
    /* Behind a byte order mark, patch would miss the first header. */
    g_autofree char *saved = wy_attempt_input(attempt, name);
    g_autofree char *patch = wy_path(attempt->folder, "patch");
    g_autoptr(GString) text = wy_text_file_read(saved, name, MAX_PATCH_BYTES, error);
    if (!text || !wy_file_write(patch, text->str, -1, error))
        return false;
    g_autoptr(GPtrArray) argv =
        wy_strings_of(program, "--strip=1", "--batch", "--forward", "--fuzz=0",
                      "--no-backup-if-mismatch", "--input", patch);
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_SYSTEM);
    g_autoptr(WyExit) exit = wy_command_run(&(WyCommand){argv, env, tree, .echo = true}, error);
    if (!exit || wy_exit_ok(exit))
        return exit;
    g_autofree char *why =
        wy_capture("(?m)^(.*(?:FAILED|can't find|Reversed|garbage|malformed).*)", exit->log->str);
    return wy_fail(error, WY_ERROR_INPUT, "the patch %s does not apply: %s", name,
                   why ? why : exit->log->str);
}

/* Cells with patches of their own get a snapshot of their own, so no worker needs `patch`. */
static bool output_patched(WyAttempt *attempt, const char *snapshot, const char *set,
                           GError **error)
{
    g_autofree char *tree = wy_path(attempt->folder, "patched");
    g_autofree char *archive = wy_path(attempt->folder, "patched.tar");
    g_autofree char *name = g_strconcat(WY_BLOB_SOURCE, set, NULL);
    g_auto(GStrv) patches = g_strsplit(set + 1, "\n", 0);
    wy_tree_remove(tree);
    if (!wy_tree_unpack(snapshot, tree, error))
        return false;
    for (char **patch = patches; *patch; patch++)
        if (!apply_patch(attempt, *patch, tree, error))
            return false;
    return wy_tree_pack(tree, archive, NULL, NULL, error) &&
           wy_attempt_output(attempt, name, archive, error);
}

bool wy_stage_snapshot(WyAttempt *attempt, const char *mirrors, GError **error)
{
    const WySourceSpec *source = &attempt->spec->source;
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
    g_autoptr(GPtrArray) names = wy_folder_list(project);
    if (!wy_strings_has(names, "pyproject.toml") && !wy_strings_has(names, "setup.py"))
        return wy_fail(
            error, WY_ERROR_INPUT,
            "the source has no pyproject.toml or setup.py %s%s; name its folder in source.subdir",
            source->subdir ? "in " : "at its top", source->subdir ? source->subdir : "");
    g_autofree char *archive = wy_path(attempt->folder, "snapshot.tar");
    if (!wy_tree_pack(tree, archive, NULL, NULL, error))
        return false;
    WY_EACH (const char, set, source->patch_sets)
        if (!output_patched(attempt, archive, set, error))
            return false;
    return wy_attempt_output(attempt, WY_BLOB_SOURCE, archive, error);
}
