/* Starts the real compiler. */
#include "private.h"

#include <string.h>

#define MAX_WINDOWS_LINE 30000 /* its limit is 32,767 characters, with the quotation marks */

static int status_of(int64_t status, int signal)
{
    return signal ? 128 + signal : (int)status;
}

static void on_exit_of(uv_process_t *process, int64_t status, int signal)
{
    *(int *)process->data = status_of(status, signal);
    uv_close((uv_handle_t *)process, NULL);
}

int wy_run_inheriting(const GPtrArray *words, GError **error)
{
    g_autofree char **argv = g_new0(char *, words->len + 1);
    memcpy(argv, words->pdata, words->len * sizeof *argv);
    uv_stdio_container_t stdio[3];
    for (int fd = 0; fd < 3; fd++)
        stdio[fd] = (uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = fd};
    const uv_process_options_t options = {
        .exit_cb = on_exit_of, .file = argv[0], .args = argv, .stdio_count = 3, .stdio = stdio};

    int status = WY_CANNOT_RUN;
    uv_process_t process = {.data = &status};
    int problem = uv_spawn(uv_default_loop(), &process, &options);
    if (problem) {
        wy_error_set(error, WY_ERROR_FAILED, "cannot run %s: %s", argv[0], uv_strerror(problem));
        uv_close((uv_handle_t *)&process, NULL);
    }
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    return status;
}

/* The words that start the command as it now is. */
static GPtrArray *line_of(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                          const char *scratch, GError **error)
{
    g_autoptr(GPtrArray) argv = wy_compiler_command_argv(command);
    g_autofree char *line = wy_strings_join(argv, "\"\" ");
    g_autofree char *path = wy_path(scratch, "options.rsp");
    if (G_DIR_SEPARATOR == '\\' && strlen(line) > MAX_WINDOWS_LINE)
        return wy_response_pack(command->driver, argv, path, error);
    wy_compile_cache_wrap(plan, command, argv, scratch);
    return g_steal_pointer(&argv);
}

int wy_compiler_run(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                    const char *scratch, GError **error)
{
    g_autoptr(GPtrArray) argv = line_of(plan, command, scratch, error);
    return argv ? wy_run_inheriting(argv, error) : WY_CANNOT_RUN;
}

WyExit *wy_compiler_try(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                        const char *scratch, GError **error)
{
    g_autoptr(GPtrArray) argv = line_of(plan, command, scratch, error);
    return argv ? wy_command_run(&(WyCommand){argv}, error) : NULL;
}

int wy_compiler_show(const WyExit *exit)
{
    if (!exit)
        return WY_CANNOT_RUN;
    fputs(exit->log->str, stderr);
    return status_of(exit->status, exit->signal);
}
