/* The projects' records. One appears with a project's first release, wheel or recipe. */
#pragma once

#include "wheelyard/protocol/project_report.h"
#include "wheelyard/server/db/store.h"

GPtrArray *wy_project_names(WyStore *store);

/* NULL if there is no project of this normalised name. */
WyProjectSettings *wy_project_load_settings(WyStore *store, const char *name);
/* Fails, with nothing changed, if a setting is out of range. */
bool wy_project_save_settings(WyStore *store, const char *name, const WyProjectSettings *settings,
                              GError **error);

/* Whether any project has a `keep` of its own, which asks for gc. */
bool wy_projects_have_retention(WyStore *store);

/* Its failed and cancelled cells stop counting, apart from those that a recipe wants. */
void wy_project_dismiss_failures(WyStore *store, const char *name);
