/* How a script is run, by the ending of its name. */
#pragma once

#include "wheelyard/base/list.h"

/* .py runs in `python`; on Windows, .bat and .cmd in cmd and .ps1 in PowerShell; the rest in bash.
 */
GPtrArray *wy_script_command(const char *path, const char *python);
