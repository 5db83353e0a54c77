#include "private.h"

#include <string.h>

static const WyField wy_launcher_plan_fields[] = {
    WY_FIELD(WyLauncherPlan, root),
    WY_FIELD(WyLauncherPlan, compilers),
    WY_FIELD(WyLauncherPlan, places),
    WY_FIELD(WyLauncherPlan, recording),
    WY_FIELD(WyLauncherPlan, gpu_archs),
    WY_FIELD(WyLauncherPlan, adjusts_archs),
    WY_FIELD(WyLauncherPlan, local_gpu),
    WY_FIELD(WyLauncherPlan, cxx_standard),
    WY_FIELD(WyLauncherPlan, usual_cxx_standard),
    WY_FIELD(WyLauncherPlan, ccache),
    WY_FIELD(WyLauncherPlan, cache),
    WY_STRUCT(WyLauncherPlan, sharing, wy_sharing_type),
    WY_FIELD(WyLauncherPlan, takes_seed),
    WY_FIELD(WyLauncherPlan, maps_paths),
    WY_FIELD(WyLauncherPlan, identities),
    WY_FIELD(WyLauncherPlan, headers),
    {0},
};
WY_DEFINE_RECORD(WyLauncherPlan, wy_launcher_plan);

WyLauncherPlan *wy_launcher_plan_load(const char *root, GError **error)
{
    g_autofree char *path = wy_path(root, WY_LAUNCHER_PLAN);
    WyLauncherPlan *plan = wy_record_load(&wy_launcher_plan_type, path, error);
    if (plan)
        wy_set(&plan->root, root);
    return plan;
}

bool wy_launcher_plan_save(const WyLauncherPlan *plan, GError **error)
{
    g_autofree char *path = wy_path(plan->root, WY_LAUNCHER_PLAN);
    return wy_record_save(&wy_launcher_plan_type, plan, path, error);
}

char *wy_real_path(const char *path)
{
    uv_fs_t request;
    bool found = uv_fs_realpath(NULL, &request, path, NULL) == 0;
    char *real = found ? g_strdup(request.ptr) : g_canonicalize_filename(path, NULL);
    uv_fs_req_cleanup(&request);
    return real;
}

bool wy_path_is_in(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return g_str_has_prefix(path, folder) && (!path[length] || G_IS_DIR_SEPARATOR(path[length]));
}

char *wy_path_from(const char *folder, const char *path)
{
    g_autofree char *plain = g_canonicalize_filename(path, NULL);
    g_auto(GStrv) from = g_strsplit(folder, G_DIR_SEPARATOR_S, -1);
    g_auto(GStrv) to = g_strsplit(plain, G_DIR_SEPARATOR_S, -1);
    size_t shared = 0;
    while (from[shared] && wy_equal(from[shared], to[shared]))
        shared++;
    g_autoptr(GPtrArray) steps = wy_strings_new();
    for (size_t i = shared; from[i]; i++)
        wy_strings_add(steps, "..");
    wy_strings_add_all(steps, (const char *const *)to + shared);
    return steps->len ? wy_strings_join(steps, "/") : g_strdup(".");
}
