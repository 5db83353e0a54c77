#include "wheelyard/build/source/upstream.h"

#include "torch_index.h"
#include "wheelyard/build/source/git.h"
#include "wheelyard/build/source/refs.h"
#include "wheelyard/build/source/registry.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

struct WyUpstream {
    WyTorchIndex *index;
    GHashTable *refs; /* by URL */
};

WyUpstream *wy_upstream_new(const char *torch_index)
{
    const char *place = torch_index ? torch_index : g_getenv(WY_TORCH_INDEX_VARIABLE);
    WyUpstream *upstream = g_new(WyUpstream, 1);
    upstream->index = wy_torch_index_new(place && *place ? place : NULL);
    upstream->refs =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    return upstream;
}

void wy_upstream_free(WyUpstream *upstream)
{
    wy_torch_index_free(upstream->index);
    g_hash_table_unref(upstream->refs);
    g_free(upstream);
}

bool wy_upstream_read_index(WyUpstream *upstream, const WyMatrix *matrix, GError **error)
{
    bool any;
    g_autoptr(GPtrArray) cudas = wy_matrix_open_cudas(matrix, &any);
    return (!any && cudas->len == 0) || wy_torch_index_read(upstream->index, cudas, any, error);
}

static bool fix_axes(WyUpstream *upstream, const WyMatrix *matrix, WyFixed *fixed, GError **error)
{
    bool any;
    g_autoptr(GPtrArray) cudas = wy_matrix_open_cudas(matrix, &any);
    if (!any && cudas->len == 0)
        return true;
    g_autoptr(GPtrArray) builds = wy_torch_index_read(upstream->index, cudas, any, error)
                                      ? wy_torch_index_builds(upstream->index, cudas, any, error)
                                      : NULL;
    if (builds)
        wy_matrix_choose_builds(matrix, builds, fixed);
    return builds;
}

static GHashTable *refs_of(WyUpstream *upstream, const WyMatrix *matrix, GError **error)
{
    const WySourceSpec *source = wy_matrix_source(matrix);
    g_autofree char *folder = g_path_get_dirname(wy_matrix_files(matrix)->pdata[0]);
    g_autofree char *url = wy_source_git_is_local(source)
                               ? g_canonicalize_filename(source->git, folder)
                               : g_strdup(source->git);
    if (!g_hash_table_contains(upstream->refs, url)) {
        g_autofree char *text = wy_git_list_refs(url, error);
        if (!text)
            return NULL;
        g_hash_table_insert(upstream->refs, g_strdup(url), wy_refs_parse(text));
    }
    return g_hash_table_lookup(upstream->refs, url);
}

static bool fix_ref(WyUpstream *upstream, const WyMatrix *matrix, WyFixed *fixed, GError **error)
{
    const WySourceSpec *source = wy_matrix_source(matrix);
    if (source->ref && wy_matches("^[0-9a-f]{40}$", source->ref))
        return true;
    GHashTable *refs = refs_of(upstream, matrix, error);
    if (!refs)
        return false;
    if (wy_ref_is_pattern(source->ref) && !(fixed->ref = wy_refs_newest_tag(refs, source->ref))) {
        g_autofree char *shown = wy_text_redact(source->git);
        return wy_fail(error, WY_ERROR_NOT_FOUND,
                       "%s has no tag that matches \"%s\" and ends in a version", shown,
                       source->ref);
    }
    const char *ref = fixed->ref ? fixed->ref : source->ref;
    fixed->commit = g_strdup(wy_refs_commit(refs, ref));
    fixed->version = wy_refs_has_tag(refs, ref) ? wy_tag_version(ref) : NULL;
    return true;
}

static bool fix_sdist(const WySourceSpec *source, WyFixed *fixed, GError **error)
{
    bool is_archive = wy_source_sdist_is_file(source) || strstr(source->sdist, "://");
    fixed->version = wy_sdist_version(source->sdist);
    if (is_archive || fixed->version)
        return true;
    g_autoptr(WyRemoteFile) file = wy_registry_sdist(source->sdist, error);
    g_autoptr(WyRequirement) requirement = wy_requirement_parse(source->sdist);
    if (file && (fixed->version = wy_sdist_version(file->filename)))
        fixed->sdist = g_strdup_printf("%s==%s", requirement->name, fixed->version);
    return file;
}

bool wy_upstream_fix(WyUpstream *upstream, WyMatrix *matrix, WyFixDepth depth, GError **error)
{
    const WySourceSpec *source = wy_matrix_source(matrix);
    bool exact = depth == WY_FIX_EXACT;
    g_autoptr(WyFixed) fixed = wy_fixed_new();
    if (source->git && (exact || wy_ref_is_pattern(source->ref)) &&
        !fix_ref(upstream, matrix, fixed, error))
        return false;
    if (source->sdist && exact && !fix_sdist(source, fixed, error))
        return false;
    return fix_axes(upstream, matrix, fixed, error) && wy_matrix_fix(matrix, fixed, error);
}
