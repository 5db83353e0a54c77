/* The command that shows and changes the projects' settings. */
#pragma once

#include "wheelyard/cli/common/cli.h"

WyCliRun wy_cli_project;
