/* A fetch in this process, where a build with sanitizers also checks what it leaves behind. */
#include "wheelyard/build/source/git.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/os/tree.h"

#include <git2.h>

static void test_an_empty_repository_says_so(void)
{
    g_autoptr(WyScratch) folder = wy_scratch_new(NULL);
    g_autofree char *mirrors = wy_path(folder, "mirrors");
    g_autofree char *tree = wy_path(folder, "tree");
    g_autoptr(WySourceSpec) source = wy_source_spec_new();
    source->git = wy_path(folder, "empty.git");
    source->ref = g_strdup("main");

    git_repository *empty;
    git_libgit2_init();
    g_assert_cmpint(git_repository_init(&empty, source->git, true), ==, 0);
    git_repository_free(empty);
    git_libgit2_shutdown();

    g_autoptr(GError) error = NULL;
    g_assert_null(wy_git_export(source, mirrors, tree, &error));
    g_assert_error(error, WY_ERROR, WY_ERROR_NOT_FOUND);
    g_assert_true(g_str_has_suffix(error->message, "has no tag, branch or commit \"main\""));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mirror/an-empty-repository-says-so", test_an_empty_repository_says_so);
    return g_test_run();
}
