/*
 * What is published, failing, building and missing. These only read.
 *
 * A project's cells are those that its recipe wants, and any others that a release has run. The
 * newest run of a cell decides its state, so a failure counts until a later run replaces it. That
 * of a cell which no recipe wants also ends when it is dismissed, or when its release expires.
 */
#pragma once

#include "wheelyard/protocol/project_report.h"
#include "wheelyard/server/db/store.h"

/* NULL if there is no project of this normalised name. */
WyProjectReport *wy_project_status(WyStore *store, const char *name);

WyFarmReport *wy_farm_status(WyStore *store);

/* A WyFailureGroup for each cause in one of the project's releases, from the most common. */
GPtrArray *wy_release_failures(WyStore *store, const char *project, int64_t release);
