/* What users copy: lines for pip and uv that sh, cmd.exe and PowerShell read alike, and TOML. */
#pragma once

#include "wheelyard/compat/resolver/which.h"

/* The same URL, with nothing that one of those shells expands between double quotes. */
char *wy_url_for_shells(const char *url);

/* Sets `install`, `install_uv` and `pyproject`. An installed torch needs no index in a line. */
void wy_match_write_lines(WyMatch *match, bool torch_is_installed);
