#include "wheelyard/util/os/script.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/text.h"

/* The bash.exe on PATH is often WSL's, which would run the script in another system. */
static char *find_bash(void)
{
    g_autofree char *git = g_find_program_in_path("git");
    g_autofree char *bash = git ? g_canonicalize_filename("../../bin/bash.exe", git) : NULL;
    return bash && wy_file_exists(bash) ? g_steal_pointer(&bash) : g_strdup("bash");
}

GPtrArray *wy_script_command(const char *path, const char *python)
{
    if (wy_matches("(?i)\\.py$", path))
        return wy_strings_of(python, path);
    if (wy_matches("(?i)\\.(bat|cmd)$", path))
        return wy_strings_of("cmd", "/d", "/c", "call", path);
    if (wy_matches("(?i)\\.ps1$", path))
        return wy_strings_of("powershell", "-NoProfile", "-NonInteractive", "-ExecutionPolicy",
                             "Bypass", "-File", path);
    g_autofree char *bash = find_bash();
    return wy_strings_of(bash, "-e", path);
}
