#include "../platform.h"

#include "wheelyard/util/os/system.h"

bool wy_system_needs_variable(const char *name)
{
    return wy_matches("^(PATH|PATHEXT|COMSPEC|OS|TE?MP|TMPDIR|TZ|WINDIR|SYSTEM(ROOT|DRIVE)|"
                      "USER(NAME|DOMAIN|PROFILE)|HOME(DRIVE|PATH)|(LOCAL)?APPDATA|COMPUTERNAME|"
                      "PROGRAMDATA|ALLUSERSPROFILE|(COMMON)?PROGRAM(FILES|FILES\\(X86\\)|W6432)|"
                      "PROCESSOR_\\w+|NUMBER_OF_PROCESSORS|PSMODULEPATH)$",
                      name);
}

char *wy_platform_variable_name(const char *name)
{
    return g_ascii_strup(name, -1);
}

char *wy_environment_take_secret(const char *name)
{
    char *secret = g_strdup(g_getenv(name));
    g_unsetenv(name);
    return secret;
}
