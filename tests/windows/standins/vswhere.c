/* Prints the vswhere.json beside it, but only if it is asked for all that the real one needs. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

int main(void)
{
    if (!strstr(GetCommandLineA(), "-products * -prerelease -format json -utf8"))
        return ERROR_INVALID_PARAMETER;

    wchar_t path[MAX_PATH + sizeof "json"];
    GetModuleFileNameW(NULL, path, MAX_PATH);
    wcscpy(wcsrchr(path, L'.'), L".json");
    FILE *recorded = _wfopen(path, L"rb");
    if (!recorded)
        return ERROR_FILE_NOT_FOUND;
    for (int byte; (byte = getc(recorded)) != EOF;)
        putchar(byte);
    return 0;
}
