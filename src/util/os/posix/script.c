#include "wheelyard/util/os/script.h"

GPtrArray *wy_script_command(const char *path, const char *python)
{
    return g_str_has_suffix(path, ".py") ? wy_strings_of(python, path)
                                         : wy_strings_of("bash", "-e", path);
}
