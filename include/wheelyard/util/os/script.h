/* How a script is run, by the ending of its name. */
#pragma once

#include "wheelyard/util/base/list.h"

/* .py runs in `python`, and the rest in bash; but Windows runs .bat, .cmd and .ps1 itself. */
GPtrArray *wy_script_command(const char *path, const char *python);
