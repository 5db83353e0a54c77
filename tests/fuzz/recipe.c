/*
 * Takes a matrix with open axes and a repository's list of refs, and perhaps a file that the matrix
 * extends, with form feeds between them.
 */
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

/* What it inherits, once written out, has to read as a matrix again. */
static WyMatrix *load_extending(const char *own, const char *base, GError **error)
{
    g_autoptr(WyScratch) folder = wy_scratch_new(NULL);
    g_autofree char *text = g_strconcat("extends: shared/base.yaml\n", own, NULL);
    g_autofree char *path = fuzz_write(folder, "recipe.yaml", text, strlen(text));
    g_free(fuzz_write(folder, "shared/base.yaml", base, strlen(base)));
    WyMatrix *matrix = wy_matrix_load(path, error);
    if (!matrix)
        return NULL;
    const char *whole = wy_matrix_text(matrix);
    g_autoptr(WyMatrix) again = wy_matrix_parse("recipe.yaml", whole, strlen(whole), error);
    g_assert_no_error(*error);
    g_assert_nonnull(again);
    return matrix;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GPtrArray) parts = wy_captures("(?s)^([^\\f]*)\\f?([^\\f]*)\\f?(.*)", text);
    const char *own = parts->pdata[1], *refs = parts->pdata[2], *base = parts->pdata[3];
    /* A fuzzer must not have other files read. */
    bool extends = *base && !wy_matches("(?i)extends", text);
    g_autoptr(GError) error = NULL;
    g_autoptr(WyMatrix) matrix = extends ? load_extending(own, base, &error)
                                         : wy_matrix_parse("recipe.yaml", own, strlen(own), &error);
    g_assert_true(!matrix != !error);

    const char *ref = matrix ? wy_matrix_source(matrix)->ref : NULL;
    g_autoptr(WyFixed) fixed = wy_fixed_new();
    fixed->ref = choose_tag(refs, ref ? ref : "*");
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
