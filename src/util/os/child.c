#include "platform.h"

#include "wheelyard/util/base/file.h"

struct WyChild {
    uv_process_t process;
    uv_pipe_t lifeline; /* the child's standard input: it closes when this process dies */
    WyProcessGroup *group;
    int open_handles;
    WyChildExited exited;
    void *context;
};

static void on_closed(uv_handle_t *handle)
{
    WyChild *child = handle->data;
    if (--child->open_handles == 0)
        g_free(child);
}

static void close_child(WyChild *child)
{
    child->open_handles = 2;
    child->process.data = child->lifeline.data = child;
    uv_close((uv_handle_t *)&child->process, on_closed);
    uv_close((uv_handle_t *)&child->lifeline, on_closed);
}

static void on_process_exit(uv_process_t *process, int64_t status, int signal)
{
    WyChild *child = process->data;
    WyExit exit = {.status = status, .signal = signal};
    g_autofree char *how = wy_exit_ok(&exit) ? NULL : wy_exit_describe(&exit);
    if (how)
        wy_process_kill_descendants(process->pid);
    wy_process_group_release(child->group);
    child->exited(how, child->context);
    close_child(child);
}

WyChild *wy_child_start(uv_loop_t *loop, const WyCommand *command, const char *log_path,
                        WyChildExited exited, void *context, GError **error)
{
    g_autoptr(FILE) log = wy_file_open(log_path, "ab", error);
    if (!log)
        return NULL;

    WyChild *child = g_new0(WyChild, 1);
    child->exited = exited;
    child->context = context;
    uv_pipe_init(loop, &child->lifeline, 0);

    g_auto(GStrv) args = wy_command_argv(command->argv);
    g_auto(GStrv) env = wy_command_environ(command);
    uv_stdio_container_t stdio[] = {
        {.flags = UV_CREATE_PIPE | UV_READABLE_PIPE,
         .data.stream = (uv_stream_t *)&child->lifeline},
        {.flags = UV_INHERIT_FD, .data.fd = fileno(log)},
        {.flags = UV_INHERIT_FD, .data.fd = fileno(log)},
    };
    uv_process_options_t options = {
        .exit_cb = on_process_exit,
        .file = args[0],
        .args = args,
        .env = env,
        .flags = wy_platform_child_flags,
        .stdio_count = G_N_ELEMENTS(stdio),
        .stdio = stdio,
    };
    int problem = uv_spawn(loop, &child->process, &options);
    if (problem) {
        close_child(child);
        return wy_fail_null(error, WY_ERROR_FAILED, "cannot run %s: %s", args[0],
                            uv_strerror(problem));
    }
    child->group = wy_process_group_create(&child->process);
    child->process.data = child;
    return child;
}

void wy_child_kill(WyChild *child)
{
    wy_process_kill_descendants(child->process.pid);
    uv_process_kill(&child->process, SIGKILL);
}
