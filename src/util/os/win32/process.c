/*
 * Each child is put in a Job Object named after it, which whatever it starts then joins. libuv
 * cannot start a process suspended, so a grandchild could be born before that. The child that runs
 * an attempt therefore also joins its job by itself, before it starts anything: whatever slips out
 * of a command's job is still in the attempt's.
 */
#include "../platform.h"
#include "win32.h"

/* Closing a job would end its processes with status 0, as if they had succeeded. */
#define KILLED_STATUS 137
#define MEMBERS_AT_ONCE 256
#define DEATH_WAIT_MS 5000
#define FIRST_EXCEPTION 0x80000000
#define LAST_EXCEPTION 0xefffffff

/* A detached child has no console, so each compiler that it ran would open a window. */
const unsigned wy_platform_child_flags = 0;

HANDLE wy_win32_job(int pid)
{
    g_autofree char *name = g_strdup_printf("wheelyard-%d", pid);
    return CreateJobObjectA(NULL, name);
}

WyProcessGroup *wy_process_group_create(const uv_process_t *child)
{
    HANDLE job = wy_win32_job(child->pid);
    AssignProcessToJobObject(job, child->process_handle);
    return job;
}

void wy_process_group_release(WyProcessGroup *group)
{
    if (group)
        CloseHandle(group);
}

/* libuv ends a child when its parent dies. That closes the last handle, which ends the rest. */
void wy_process_follow_parent(void)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    };
    HANDLE job = wy_win32_job(uv_os_getpid());
    if (!SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits) ||
        !AssignProcessToJobObject(job, GetCurrentProcess()))
        g_error("cannot enter a Job Object: %s", g_win32_error_message((int)GetLastError()));
    SetConsoleCtrlHandler(NULL, TRUE); /* Ctrl-C is for the parent to act on */
}

/* It waits, because a file cannot be removed until the last process that has it open is gone. */
static bool kill_member(HANDLE job, DWORD pid)
{
    HANDLE process = OpenProcess(
        PROCESS_TERMINATE | PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, FALSE, pid);
    BOOL is_member = FALSE; /* the id may have passed to another process */
    if (!process)
        return false;
    bool killed = IsProcessInJob(process, job, &is_member) && is_member &&
                  TerminateProcess(process, KILLED_STATUS) &&
                  WaitForSingleObject(process, DEATH_WAIT_MS) == WAIT_OBJECT_0;
    CloseHandle(process);
    return killed;
}

/* Returns whether it killed any, which may have started another meanwhile. */
static bool kill_others(HANDLE job)
{
    struct {
        JOBOBJECT_BASIC_PROCESS_ID_LIST head;
        ULONG_PTR rest[MEMBERS_AT_ONCE];
    } list = {0};
    QueryInformationJobObject(job, JobObjectBasicProcessIdList, &list, sizeof list, NULL);
    const ULONG_PTR *members =
        (void *)((char *)&list + offsetof(JOBOBJECT_BASIC_PROCESS_ID_LIST, ProcessIdList));
    bool killed = false;
    for (DWORD i = 0; i < list.head.NumberOfProcessIdsInList; i++)
        if (members[i] != GetCurrentProcessId())
            killed |= kill_member(job, (DWORD)members[i]);
    return killed;
}

void wy_process_kill_descendants(int pid)
{
    HANDLE job = wy_win32_job(pid);
    if (pid != uv_os_getpid())
        TerminateJobObject(job, KILLED_STATUS);
    else
        while (kill_others(job))
            continue;
    CloseHandle(job);
}

/* A process that an exception ends has the exception's code as its status. */
char *wy_platform_crash(int64_t status, int signal)
{
    static const struct {
        uint32_t code;
        const char *meaning;
    } exceptions[] = {
        {0xc0000005, "access violation"},
        {0xc0000017, "out of memory"},
        {0xc000001d, "illegal instruction"},
        {0xc000007b, "a DLL is damaged or is for another CPU"},
        {0xc0000094, "division by zero"},
        {0xc00000fd, "stack overflow"},
        {0xc0000135, "a DLL was not found"},
        {0xc0000139, "a DLL lacks a procedure"},
        {0xc0000142, "a DLL failed to initialise"},
        {0xc0000374, "heap corruption"},
        {0xc0000409, "aborted"},
        {0xe06d7363, "uncaught C++ exception"},
    };
    uint32_t code = (uint32_t)status;
    for (size_t i = 0; i < G_N_ELEMENTS(exceptions); i++)
        if (exceptions[i].code == code)
            return g_strdup_printf("%s (0x%08X)", exceptions[i].meaning, code);
    if (code >= FIRST_EXCEPTION && code <= LAST_EXCEPTION)
        return g_strdup_printf("exception 0x%08X", code);
    return signal ? g_strdup("killed") : NULL;
}
