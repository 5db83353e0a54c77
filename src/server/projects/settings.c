#include "wheelyard/server/projects/settings.h"

#include "wheelyard/server/db/db.h"

GPtrArray *wy_project_names(WyStore *store)
{
    return wy_db_strings(store, "project_names", NULL);
}

WyProjectSettings *wy_project_load_settings(WyStore *store, const char *name)
{
    return wy_db_record(store, "project_settings", WY_NAME(name), &wy_project_settings_type);
}

bool wy_project_save_settings(WyStore *store, const char *name, const WyProjectSettings *settings,
                              GError **error)
{
    if (settings->share < 1 || settings->share > WY_MAX_PROJECT_SHARE)
        return wy_fail(error, WY_ERROR_INPUT, "a project's share is a number from 1 to %d",
                       WY_MAX_PROJECT_SHARE);
    if (settings->keep < 0 || settings->keep > G_MAXUINT)
        return wy_fail(error, WY_ERROR_INPUT, "keep is out of range");
    json_t *row = wy_record_to_json(&wy_project_settings_type, settings);
    json_object_set_new(row, "name", json_string(name));
    wy_db_run(store, "save_project_settings", row);
    return true;
}

bool wy_projects_have_retention(WyStore *store)
{
    return wy_db_int(store, "any_project_has_retention", NULL);
}

void wy_project_dismiss_failures(WyStore *store, const char *name)
{
    wy_db_run(store, "dismiss_failures", WY_NAME(name));
}
