/* Groups failed cells by their cause. */
#pragma once

#include "wheelyard/protocol/project_report.h"

typedef struct WyFailures WyFailures;

WyFailures *wy_failures_new(void);
void wy_failures_free(WyFailures *failures);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyFailures, wy_failures_free)

/* Adds those of the project's WyProjectCell that are failing. */
void wy_failures_add(WyFailures *failures, const char *project, const GPtrArray *cells);

/* Appends a WyFailureGroup for each cause, from the most common. */
void wy_failures_list(const WyFailures *failures, GPtrArray *groups);
