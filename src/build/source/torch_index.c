#include "torch_index.h"

#include "wheelyard/compat/sources/listing.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define VARIANT "{variant}"

struct WyTorchIndex {
    char *place;
    bool is_public;
    GHashTable *pages; /* the set of those that have been read, by their index's URL */
    GHashTable *ids;   /* the set of the builds' ids */
    GPtrArray *builds; /* sorted */
    bool has_all;
};

WyTorchIndex *wy_torch_index_new(const char *place)
{
    WyTorchIndex *index = g_new(WyTorchIndex, 1);
    *index = (WyTorchIndex){place ? g_strdup(place) : wy_torch_index_url(VARIANT), !place,
                            wy_map_new(), wy_map_new(), wy_record_list(&wy_build_config_type)};
    return index;
}

void wy_torch_index_free(WyTorchIndex *index)
{
    g_free(index->place);
    g_hash_table_unref(index->pages);
    g_hash_table_unref(index->ids);
    g_ptr_array_unref(index->builds);
    g_free(index);
}

static const char *os_of(const char *platform)
{
    if (wy_matches("^(many)?linux\\w*_x86_64", platform))
        return "linux";
    if (wy_matches("^(many)?linux\\w*_aarch64", platform))
        return "linux-aarch64";
    return g_str_equal(platform, "win_amd64") ? "windows" : NULL;
}

/*
 * PyPI's files have no label, and nor have a few of PyTorch's. Its pages also hold unlabelled
 * copies of other builds, so only the tables can say what such a file is.
 */
static char *cuda_of_unlabelled(WyBuildConfig build, const char *page_cuda)
{
    build.cuda = (char *)(page_cuda ? page_cuda : wy_torch_pypi_cuda(build.torch, build.os));
    bool is_known = build.cuda && (!page_cuda || wy_torch_was_shipped(&build, NULL) == WY_SHIPPED);
    return is_known ? g_strdup(build.cuda) : NULL;
}

static WyBuildConfig *build_of(const char *filename, const char *page_cuda)
{
    g_autoptr(GPtrArray) parts = wy_captures("^torch-(\\d+\\.\\d+\\.\\d+)(?:\\+(cu\\d+|cpu))?(?:-"
                                             "\\d\\w*)?-cp(\\d+)-(?:cp\\d+(t?)m?|none)"
                                             "-(.+)\\.whl$",
                                             filename);
    const char *os = parts ? os_of(parts->pdata[5]) : NULL;
    if (!os)
        return NULL;
    g_autofree char *python = g_strconcat(parts->pdata[3], parts->pdata[4], NULL);
    g_autoptr(WyBuildConfig) build = wy_build_config_new();
    build->os = g_strdup(os);
    if (!(build->torch = wy_parse_torch(parts->pdata[1], NULL)) ||
        !(build->python = wy_parse_python(python, NULL)))
        return NULL;
    const char *label = parts->pdata[2];
    build->cuda = *label ? wy_parse_cuda(label, NULL) : cuda_of_unlabelled(*build, page_cuda);
    return build->cuda ? g_steal_pointer(&build) : NULL;
}

static WyListing *get_listing(const WyTorchIndex *index, const char *place, GError **error)
{
    g_autofree char *path = strstr(place, "://") ? NULL : g_canonicalize_filename(place, NULL);
    g_autofree char *url = path ? g_filename_to_uri(path, NULL, error) : g_strdup(place);
    if (!url)
        return NULL;
    const WyWheelSource source = {.index = url, .named = !index->is_public};
    g_autoptr(WyListing) listing =
        wy_listing_get(&(WyListingRequest){&source, "torch", .refresh = index->is_public}, error);
    if (!listing || !listing->caveat)
        return g_steal_pointer(&listing);
    g_autofree char *cause = wy_substitute(", so a list from .*", listing->caveat, "");
    return wy_fail_null(error, WY_ERROR_FAILED, "%s", cause);
}

/* With no CUDA, it reads the page above the variants' own, where PyTorch lists every build. */
static char *place_of(const WyTorchIndex *index, const char *cuda)
{
    g_autofree char *tag = cuda ? wy_cuda_tag(cuda) : NULL;
    return cuda ? wy_replace(index->place, VARIANT, tag)
                : wy_substitute("/?\\{variant\\}", index->place, "");
}

static bool read_page(WyTorchIndex *index, const char *cuda, GError **error)
{
    g_autofree char *place = place_of(index, cuda);
    if (g_hash_table_contains(index->pages, place))
        return true;
    g_autoptr(WyListing) listing = get_listing(index, place, error);
    if (!listing) {
        g_prefix_error(error, "cannot read torch's index: ");
        return false;
    }
    wy_map_set(index->pages, place, "");

    bool has_variants = strstr(index->place, VARIANT);
    WY_EACH (const WyWheelLink, link, listing->links) {
        g_autoptr(WyBuildConfig) build = build_of(link->filename, has_variants ? cuda : NULL);
        g_autofree char *id = build ? wy_build_config_id(build) : NULL;
        if (!id || g_hash_table_contains(index->ids, id))
            continue;
        wy_map_set(index->ids, id, "");
        g_ptr_array_add(index->builds, g_steal_pointer(&build));
    }
    return true;
}

static void add_cudas(GPtrArray *cudas, const GPtrArray *builds)
{
    WY_EACH (const WyBuildConfig, build, builds)
        wy_strings_add_once(cudas, build->cuda);
}

/* A mirror need not have the page of every build, so the tables' variants are asked for too. */
static bool read_all(WyTorchIndex *index, GError **error)
{
    bool has_page_above = wy_matches("^[^{]*$|/\\{variant\\}/?(\\?|$)", index->place);
    if (has_page_above && !read_page(index, NULL, error))
        return false;
    g_autoptr(GPtrArray) cudas = wy_strings_new(), known = wy_torch_build_configs();
    add_cudas(cudas, known);
    add_cudas(cudas, index->builds);
    WY_EACH (const char, cuda, cudas)
        if (!read_page(index, cuda, error))
            return false;
    index->has_all = true;
    return true;
}

static int oldest_first(const void *a, const void *b)
{
    const WyBuildConfig *x = a, *y = b;
    const char *const parts[][2] = {
        {x->torch, y->torch}, {x->cuda, y->cuda}, {x->python, y->python}, {x->os, y->os}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (g_str_equal(parts[i][0], parts[i][1]))
            continue;
        /* "3.14t" is no version, and comes after "3.14". */
        g_autofree char *left = g_strndup(parts[i][0], strspn(parts[i][0], "0123456789."));
        g_autofree char *right = g_strndup(parts[i][1], strspn(parts[i][1], "0123456789."));
        int order = wy_version_compare(left, right);
        return order ? order : strcmp(parts[i][0], parts[i][1]);
    }
    return 0;
}

bool wy_torch_index_read(WyTorchIndex *index, const GPtrArray *cudas, bool any, GError **error)
{
    if (index->is_public && wy_equal(g_getenv("WHEELYARD_SOURCES"), "off"))
        return wy_fail(error, WY_ERROR_INPUT,
                       "open axes need an index of torch, and WHEELYARD_SOURCES turns the public "
                       "ones off; name one with --torch-index");
    guint before = index->builds->len;
    if (any && !index->has_all && !read_all(index, error))
        return false;
    WY_EACH (const char, cuda, cudas)
        if (!read_page(index, cuda, error))
            return false;
    if (index->builds->len > before)
        wy_list_sort(index->builds, oldest_first);
    return true;
}

GPtrArray *wy_torch_index_builds(const WyTorchIndex *index, const GPtrArray *cudas, bool any,
                                 GError **error)
{
    g_autoptr(GPtrArray) builds = g_ptr_array_new();
    WY_EACH (WyBuildConfig, build, index->builds)
        if (any || wy_strings_has(cudas, build->cuda))
            g_ptr_array_add(builds, build);
    if (builds->len)
        return g_steal_pointer(&builds);
    g_autofree char *shown = wy_text_redact(index->place);
    g_autofree char *named = wy_strings_join(cudas, " or ");
    return wy_fail_null(error, WY_ERROR_FAILED, "%s lists no torch%s%s", shown,
                        any ? "" : " for CUDA ", any ? "" : named);
}
