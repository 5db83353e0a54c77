#include "../platform.h"

#include "wheelyard/util/os/system.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

bool wy_system_needs_variable(const char *name)
{
    return wy_matches("^(PATH|HOME|USER|LOGNAME|TMPDIR|TZ)$", name);
}

char *wy_platform_variable_name(const char *name)
{
    return g_strdup(name);
}

char *wy_environment_take_secret(const char *name)
{
    /* /proc/PID/environ shows the memory that the process started with, set or not. */
    char *value = getenv(name);
    prctl(PR_SET_DUMPABLE, 0);
    char *secret = g_strdup(value);
    if (value)
        explicit_bzero(value, strlen(value));
    g_unsetenv(name);
    return secret;
}
