/* The Windows API, with UTF-8 paths and GErrors. */
#pragma once

#include "wheelyard/base/error.h"

#include <uv.h> /* it includes <windows.h>, after the socket headers that must come first */

/* The manifest makes UTF-8 this program's code page, but only wide calls take long paths. */
wchar_t *wy_win32_path(const char *path);

/* Sets "cannot VERB PATH: REASON" from GetLastError(). Returns false. */
bool wy_win32_fail(GError **error, const char *verb, const char *path);

/* The Job Object that holds a process and its descendants, made if need be; the caller closes it.
 */
HANDLE wy_win32_job(int pid);
