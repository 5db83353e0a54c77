#include "wheelyard/build/runner/saved_workspace.h"

#include "wheelyard/util/os/tree.h"

static void keep_failures(const char *project, guint count, const char *before)
{
    g_autoptr(WyJobSpec) spec = wy_job_spec_new();
    g_autoptr(GHashTable) env = wy_map_new();
    g_autofree char *work = wy_system_cache_path("work");
    spec->project = g_strdup(project);
    spec->stage = WY_STAGE_BUILD;
    spec->recipe.build.before = g_strdup(before);
    spec->target = (WyBuildConfig){g_strdup("2.13.0"), g_strdup("13.0"), NULL, g_strdup("linux")};
    for (guint i = 0; i < count; i++) {
        wy_setf(&spec->target.python, "3.%u", i);
        g_assert_true(wy_folder_make(work, NULL));
        wy_saved_workspace_save(spec, "it broke", work, work, env);
    }
}

static void only_the_newest_stay_and_few_with_a_copy_of_torch(void)
{
    g_autoptr(WyScratch) cache = wy_scratch_new(NULL);
    g_setenv("WHEELYARD_CACHE", cache, true);
    keep_failures("linked", WY_MAX_SAVED_FAILURES + 3, NULL);
    keep_failures("copied", 5, "edit-torch.sh");

    g_autoptr(GPtrArray) all = wy_saved_workspace_list();
    g_assert_cmpuint(all->len, ==, WY_MAX_SAVED_FAILURES);
    g_assert_cmpstr(((WySavedWorkspace *)all->pdata[0])->cell, ==, "torch2.13.0-cu130-py3.4-linux");
    WY_EACH (const WySavedWorkspace, saved, all)
        g_assert_cmpstr(saved->project, ==,
                        saved_index < WY_MAX_SAVED_COPIES ? "copied" : "linked");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/saved_workspace/limits", only_the_newest_stay_and_few_with_a_copy_of_torch);
    return g_test_run();
}
