#include "wheelyard/util/os/usage.h"

#include "win32.h"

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

int64_t wy_usage_limit_memory(int64_t bytes)
{
    return bytes;
}
