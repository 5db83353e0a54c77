#include "wheelyard/os/usage.h"

#include "win32.h"

#include <winioctl.h>

#define TICKS_PER_MS 10000

/* The attempt's Job Object keeps the accounts. */
void wy_usage_watch(void)
{
}

WyUsage wy_usage_so_far(void)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION memory = {0};
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION time = {0};
    HANDLE job = wy_win32_job(uv_os_getpid());
    QueryInformationJobObject(job, JobObjectExtendedLimitInformation, &memory, sizeof memory, NULL);
    QueryInformationJobObject(job, JobObjectBasicAccountingInformation, &time, sizeof time, NULL);
    CloseHandle(job);
    return (WyUsage){(int64_t)memory.PeakJobMemoryUsed,
                     (time.TotalUserTime.QuadPart + time.TotalKernelTime.QuadPart) / TICKS_PER_MS};
}

/* Windows kills nothing for want of memory: the allocation fails, and the compiler says so. */
int64_t wy_usage_memory_kills(void)
{
    return 0;
}

int wy_usage_cores(void)
{
    return (int)g_get_num_processors();
}

void wy_file_discard(const char *path, int64_t offset, int64_t size)
{
    FILE_ZERO_DATA_INFORMATION range = {{.QuadPart = offset}, {.QuadPart = offset + size}};
    DWORD unused;
    HANDLE file = wy_win32_open(path, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE)
        return;
    if (DeviceIoControl(file, FSCTL_SET_SPARSE, NULL, 0, NULL, 0, &unused, NULL))
        DeviceIoControl(file, FSCTL_SET_ZERO_DATA, &range, sizeof range, NULL, 0, &unused, NULL);
    CloseHandle(file);
}

char *wy_system_glibc(void)
{
    return NULL;
}

char *wy_environment_take_secret(const char *name)
{
    char *secret = g_strdup(g_getenv(name));
    g_unsetenv(name);
    return secret;
}
