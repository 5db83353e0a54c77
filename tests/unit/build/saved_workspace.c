#include "wheelyard/build/runner/saved_workspace.h"

#include "wheelyard/util/os/tree.h"

static void keep_failures(const char *project, guint count, const char *before)
{
    g_autoptr(WyOrder) order = wy_order_new();
    g_autoptr(GHashTable) env = wy_map_new();
    g_autofree char *work = wy_system_cache_path("work");
    order->project = g_strdup(project);
    order->stage = WY_STAGE_BUILD;
    order->recipe.build.before = g_strdup(before);
    order->target = (WyTarget){g_strdup("2.13.0"), g_strdup("13.0"), NULL, g_strdup("linux")};
    for (guint i = 0; i < count; i++) {
        wy_setf(&order->target.python, "3.%u", i);
        g_assert_true(wy_folder_make(work, NULL));
        wy_kept_save(order, "it broke", work, work, env);
    }
}

static void only_the_newest_stay_and_few_with_a_copy_of_torch(void)
{
    g_autoptr(WyScratch) cache = wy_scratch_new(NULL);
    g_setenv("WHEELYARD_CACHE", cache, true);
    keep_failures("linked", WY_MAX_KEPT_FAILURES + 3, NULL);
    keep_failures("copied", 5, "edit-torch.sh");

    g_autoptr(GPtrArray) all = wy_kept_list();
    g_assert_cmpuint(all->len, ==, WY_MAX_KEPT_FAILURES);
    g_assert_cmpstr(((WyKept *)all->pdata[0])->cell, ==, "torch2.13.0-cu130-py3.4-linux");
    WY_EACH (const WyKept, kept, all)
        g_assert_cmpstr(kept->project, ==, kept_index < WY_MAX_KEPT_COPIES ? "copied" : "linked");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/kept/limits", only_the_newest_stay_and_few_with_a_copy_of_torch);
    return g_test_run();
}
