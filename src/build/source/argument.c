#include "wheelyard/build/source/argument.h"

#include "wheelyard/build/source/folder.h"
#include "wheelyard/build/source/git.h"
#include "wheelyard/build/source/registry.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/net/http.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#define ARCHIVE "(?i)\\.(tar(\\.(gz|bz2|xz|zst))?|tgz|zip)([?#].*)?$"
#define WITHOUT_SCHEME "^(github\\.com|gitlab\\.com|codeberg\\.org|bitbucket\\.org)/"
#define URL "://|^[\\w.-]+@[\\w.-]+:|" WITHOUT_SCHEME

static const WyField open_source_fields[] = {
    WY_STRUCT(WyOpenSource, spec, wy_source_spec_type),
    WY_FIELD(WyOpenSource, root),
    WY_FIELD(WyOpenSource, version),
    WY_FIELD(WyOpenSource, scratch),
    {0},
};
static const WyRecordType open_source_type = {sizeof(WyOpenSource), open_source_fields};

void wy_source_close(WyOpenSource *source)
{
    g_clear_pointer(&source->scratch, wy_scratch_free);
    wy_record_free(&open_source_type, source);
}

static bool is_requirement(const char *argument)
{
    g_autoptr(WyRequirement) requirement = wy_requirement_parse(argument);
    return requirement && !wy_matches("(?i)[/\\\\@]|\\.(ya?ml|json|whl)$", argument);
}

static bool is_repository(const char *folder)
{
    g_autofree char *head = wy_path(folder, "HEAD");
    g_autofree char *objects = wy_path(folder, "objects");
    return wy_file_exists(head) && wy_file_is_folder(objects);
}

bool wy_argument_is_source(const char *argument)
{
    if (wy_file_is_folder(argument) || wy_matches(ARCHIVE, argument))
        return true;
    return !wy_file_exists(argument) && (wy_matches(URL, argument) || is_requirement(argument));
}

static void set_unless_given(char **field, const char *found)
{
    if (!*field && found && *found)
        *field = g_strdup(found);
}

static void parse_git_url(WySourceSpec *spec, const char *argument)
{
    g_autofree char *full = wy_substitute(WITHOUT_SCHEME, argument, "https://\\0");
    g_autoptr(GPtrArray) parts = wy_captures(
        "(?s)^(?:git\\+)?((?:\\w+://[^/]*|[^/:]*:)?[^@#]*)(?:@([^#]*))?(?:#(.*))?$", full);
    g_autoptr(GPtrArray) page = wy_captures(
        "^(https?://[^/]+/[^/]+/.+?)(?:/-)?/(?:tree|commit|releases/tag|tags)/([^/]+)/?(.*)",
        parts->pdata[1]);
    g_autofree char *subdir = wy_capture("(?:^|&)subdirectory=([^&]+)", parts->pdata[3]);
    spec->git = g_strdup(page ? page->pdata[1] : parts->pdata[1]);
    set_unless_given(&spec->ref, page ? page->pdata[2] : parts->pdata[2]);
    set_unless_given(&spec->subdir, page ? page->pdata[3] : subdir);
}

static bool fetch_git(WyOpenSource *source, GError **error)
{
    WySourceSpec *spec = &source->spec;
    g_autofree char *mirrors = wy_system_cache_path(WY_CACHE_MIRRORS);
    g_autoptr(WyRevision) revision = wy_git_export(spec, mirrors, source->root, error);
    if (revision)
        set_unless_given(&spec->ref, revision->commit);
    return revision;
}

static bool fetch_sdist(WyOpenSource *source, GError **error)
{
    WySourceSpec *spec = &source->spec;
    if (wy_source_sdist_is_file(spec))
        return wy_source_unpack_sdist(spec->sdist, &source->root, error);

    bool is_url = wy_url_is_remote(spec->sdist);
    g_autoptr(WyRemoteFile) file =
        is_url ? wy_remote_file_at(spec->sdist) : wy_registry_sdist(spec->sdist, error);
    if (!file)
        return false;
    fprintf(stderr, "fetching %s\n", file->filename);
    g_autofree char *archive = wy_path(source->scratch, "sdist");
    g_autofree char *sha256 = wy_http_download(file->url, archive, file->sha256, error);

    g_autoptr(WyRequirement) requirement = is_url ? NULL : wy_requirement_parse(spec->sdist);
    g_autofree char *version = wy_sdist_version(file->filename);
    if (requirement && version)
        wy_setf(&spec->sdist, "%s==%s", requirement->name, version);
    return sha256 && wy_source_unpack_sdist(archive, &source->root, error);
}

/* A commit stands for the files only if they are the same. It also brings what submodules lack. */
static void take_folder(WyOpenSource *source, WyCloneRule rule)
{
    g_autoptr(WyClone) clone = wy_git_read_clone(source->root);
    bool as_commit =
        clone && clone->url && !clone->modified &&
        (rule == WY_CLONE_AS_COMMIT || (clone->has_empty_submodule && !clone->has_untracked));
    if (as_commit) {
        bool is_local = wy_source_git_is_local(&(WySourceSpec){.git = clone->url});
        source->spec.git =
            is_local ? g_canonicalize_filename(clone->url, source->root) : g_strdup(clone->url);
        source->spec.ref = g_strdup(clone->ref);
    } else {
        source->spec.path = g_strdup(source->root);
        source->version = clone ? g_strdup(clone->version) : NULL;
    }
}

static void classify(WySourceSpec *spec, const char *argument)
{
    bool is_url = !wy_file_exists(argument) && wy_matches(URL, argument);
    if (wy_file_is_folder(argument))
        spec->git = g_canonicalize_filename(argument, NULL);
    else if (wy_matches(ARCHIVE, argument))
        spec->sdist = is_url ? g_strdup(argument) : g_canonicalize_filename(argument, NULL);
    else if (is_url)
        parse_git_url(spec, argument);
    else
        spec->sdist = g_strdup(argument);
}

/* A matrix's own checks, before anything is fetched or printed. */
static bool check_spec(WySourceSpec *spec, GError **error)
{
    if (spec->ref && spec->sdist)
        return wy_fail(error, WY_ERROR_INPUT, "--ref goes with git; remove it");
    for (const WyField *field = wy_source_spec_type.fields; field->name; field++) {
        char **value = field->kind == WY_FIELD_STRING ? &WY_FIELD_IN(char *, spec, field) : NULL;
        if (!value || !*value || !field->parse)
            continue;
        wy_take(value, field->parse(*value, error));
        if (!*value)
            return false;
    }
    return true;
}

WyOpenSource *wy_source_open(const char *argument, const char *ref, const char *subdir,
                             WyCloneRule rule, GError **error)
{
    if (!wy_argument_is_source(argument))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "%s is not a folder, a git URL, an sdist or a requirement", argument);
    g_autoptr(WyOpenSource) source = wy_record_new(&open_source_type);
    WySourceSpec *spec = &source->spec;
    spec->ref = g_strdup(ref);
    spec->subdir = g_strdup(subdir);
    if (wy_file_is_folder(argument) && !ref && !is_repository(argument)) {
        source->root = g_canonicalize_filename(argument, NULL);
        take_folder(source, rule);
        return check_spec(spec, error) ? g_steal_pointer(&source) : NULL;
    }

    classify(spec, argument);
    if (!check_spec(spec, error) || !(source->scratch = wy_scratch_new(error)))
        return NULL;
    source->root = wy_path(source->scratch, "tree");
    bool fetched = spec->git ? fetch_git(source, error) : fetch_sdist(source, error);
    return fetched ? g_steal_pointer(&source) : NULL;
}
