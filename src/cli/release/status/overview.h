/* The farm, or one project, as a person reads it. */
#pragma once

#include "wheelyard/protocol/project_report.h"

void wy_overview_print_farm(const WyFarmReport *farm);
void wy_overview_print_project(const WyProjectReport *project);

/* A line on the time that compiling took and the cache saved, if there was any. */
void wy_overview_print_compiles(const WyCompiles *compiles);
