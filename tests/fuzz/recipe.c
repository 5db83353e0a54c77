/* Takes a matrix with open axes, then a form feed, and then a repository's list of refs. */
#include "target.h"

#include "wheelyard/build/source/refs.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/matrix/fixed.h"

#include <string.h>

#define BUILDS_TAKEN 40

static const GPtrArray *newest_builds(void)
{
    static GPtrArray *builds;
    if (!builds) {
        builds = wy_torch_build_configs();
        g_ptr_array_remove_range(builds, 0, builds->len - BUILDS_TAKEN);
    }
    return builds;
}

static char *choose_tag(const char *listing, const char *pattern)
{
    g_autoptr(GHashTable) refs = wy_refs_parse(listing);
    char *tag = wy_refs_newest_tag(refs, pattern);
    g_autofree char *version = tag ? wy_tag_version(tag) : NULL;
    g_assert_true(!tag || (version && wy_refs_has_tag(refs, tag) && wy_refs_commit(refs, tag)));
    return tag;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    size_t length = strcspn(text, "\f");
    g_autoptr(GError) error = NULL;
    g_autoptr(WyMatrix) matrix = wy_matrix_parse("recipe.yaml", text, length, &error);
    g_assert_true(!matrix != !error);

    const char *ref = matrix ? wy_matrix_source(matrix)->ref : NULL;
    g_autoptr(WyFixed) fixed = wy_fixed_new();
    fixed->ref = choose_tag(text + length, ref ? ref : "*");
    if (!matrix)
        return 0;
    wy_matrix_choose_builds(matrix, newest_builds(), fixed);
    g_assert_true(wy_matrix_fix(matrix, fixed, NULL));

    /* The coordinator sees only the chosen builds, and must choose all of them again. */
    g_autoptr(WyFixed) again = wy_fixed_new();
    wy_matrix_choose_builds(matrix, fixed->builds, again);
    g_assert_cmpuint(again->builds->len, ==, fixed->builds->len);

    g_autoptr(GPtrArray) only = wy_strings_new(), plan = wy_matrix_plan(matrix, only, &error);
    g_assert_true(!plan != !error);
    return 0;
}
