#include "smoke_windows.h"

#include "wheelyard/compat/doctor/windows_loader.h"
#include "wheelyard/compat/stack/libraries.h"

static bool is_of_toolkit(const char *folder)
{
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names)
        if (wy_matches("(?i)^nvcc\\.exe$", name) ||
            (wy_binary_is_library_name(name) && wy_library_kind(name) == WY_LIBRARY_NVIDIA))
            return true;
    return false;
}

void wy_windows_hide_toolkits(WyStageContext *context)
{
    g_autoptr(GPtrArray) names = wy_map_keys(context->env);
    WY_EACH (const char, name, names)
        if (wy_matches("(?i)^CUDA_(HOME|PATH\\w*)$", name))
            g_hash_table_remove(context->env, name);

    g_autoptr(GPtrArray) folders = wy_strings_split(g_hash_table_lookup(context->env, "PATH"), ";");
    g_autoptr(GPtrArray) remaining = wy_strings_new();
    WY_EACH (const char, folder, folders)
        if (wy_matches("(?i)\\\\system32\\\\?$", folder) || !is_of_toolkit(folder))
            wy_strings_add(remaining, folder);
    g_hash_table_replace(context->env, g_strdup("PATH"), wy_strings_join(remaining, ";"));
}

void wy_windows_explain_failure(WyStageContext *context, const char *what, const WyManifest *wheel)
{
    g_autofree char *path = wy_stage_path(context, "load.json");
    g_autoptr(WyLoad) load = wy_record_load(&wy_load_type, path, NULL);
    g_autofree char *cause = load ? wy_load_explain(load, wheel) : NULL;
    if (cause)
        wy_result_set_fault(context->result, WY_FAULT_PACKAGE, "%s failed: DLL load failed: %s",
                            what, cause);
}
