/* The Windows API, and what the files that use it share. */
#pragma once

#include "wheelyard/util/base/error.h"

#include <uv.h> /* it includes <windows.h>, after the socket headers that must come first */

/* Opens a file to read and write, keeping nobody else from it. */
HANDLE wy_win32_open(const char *path, DWORD creation);

/* The Job Object of a process and its descendants, made if need be. The caller closes it. */
HANDLE wy_win32_job(int pid);

/* The SID of a process's user, as text; NULL if this one may not ask. */
char *wy_win32_user(HANDLE process);
