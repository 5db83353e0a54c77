#include "platform.h"

#include "wheelyard/util/base/limits.h"

#include <glib/gstdio.h>
#include <string.h>

/* How long to keep reading after the exit, in case a stray grandchild holds the pipes open. */
#define DRAIN_MS 1000

typedef struct {
    const WyCommand *command;
    WyExit *exit;
    uv_process_t process;
    WyProcessGroup *group;
    uv_pipe_t out, err;
    uv_timer_t timer;
    int open_pipes;
    bool exited;
    char buffer[64 * WY_KIB];
} Run;

static void close_handle(uv_handle_t *handle, void *unused)
{
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void finish(uv_loop_t *loop)
{
    uv_walk(loop, close_handle, NULL);
}

static void on_allocate(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer)
{
    Run *run = handle->loop->data;
    *buffer = uv_buf_init(run->buffer, sizeof run->buffer);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    Run *run = stream->loop->data;
    if (size < 0) {
        uv_read_stop(stream);
        if (--run->open_pipes == 0 && run->exited)
            finish(stream->loop);
        return;
    }
    if (run->command->echo)
        fwrite(buffer->base, 1, (size_t)size, stderr);

    for (ssize_t i = 0; i < size; i++)
        if (buffer->base[i] == '\0')
            buffer->base[i] = ' ';
    GString *out = run->exit->out, *log = run->exit->log;
    if (stream == (uv_stream_t *)&run->out && out->len < WY_MAX_JSON_BYTES)
        g_string_append_len(out, buffer->base, size);
    g_string_append_len(log, buffer->base, size);
    if (log->len > 2 * WY_MAX_OUTPUT_BYTES)
        g_string_erase(log, 0, (gssize)(log->len - WY_MAX_OUTPUT_BYTES));
}

static void on_timer(uv_timer_t *timer)
{
    Run *run = timer->loop->data;
    if (run->exited) {
        finish(timer->loop);
        return;
    }
    run->exit->timed_out = true;
    wy_process_kill_descendants(run->process.pid);
    uv_process_kill(&run->process, SIGKILL);
}

static void on_process_exit(uv_process_t *process, int64_t status, int signal)
{
    Run *run = process->loop->data;
    run->exited = true;
    run->exit->status = status;
    g_autofree char *crash = wy_platform_crash(status, signal);
    run->exit->signal = crash && !signal ? SIGABRT : signal;
    uv_timer_start(&run->timer, on_timer, run->open_pipes ? DRAIN_MS : 0, 0);
}

GStrv wy_command_argv(const GPtrArray *words)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    WY_EACH (const char, word, words)
        g_strv_builder_add(argv, word);
    return g_strv_builder_end(argv);
}

GStrv wy_command_environ(const WyCommand *command)
{
    g_autoptr(GHashTable) env =
        command->env ? g_hash_table_ref(command->env) : wy_environment_current();
    g_autoptr(GPtrArray) names = wy_map_keys(env);
    g_autoptr(GPtrArray) pairs = wy_strings_new();
    WY_EACH (const char, name, names)
        wy_strings_addf(pairs, "%s=%s", name, (char *)g_hash_table_lookup(env, name));
    return wy_command_argv(pairs);
}

static int start(uv_loop_t *loop, Run *run)
{
    const WyCommand *command = run->command;
    uv_pipe_init(loop, &run->out, 0);
    uv_pipe_init(loop, &run->err, 0);
    uv_timer_init(loop, &run->timer);

    /* Real pipes, because a build script that writes to /dev/stdout cannot open a socket. */
    uv_file out[2], err[2];
    int problem = uv_pipe(out, UV_NONBLOCK_PIPE, 0);
    if (problem || (problem = uv_pipe(err, UV_NONBLOCK_PIPE, 0)))
        return problem;
    uv_pipe_open(&run->out, out[0]);
    uv_pipe_open(&run->err, err[0]);

    g_auto(GStrv) argv = wy_command_argv(command->argv);
    g_auto(GStrv) env = wy_command_environ(command);
    uv_stdio_container_t stdio[] = {
        {.flags = UV_IGNORE},
        {.flags = UV_INHERIT_FD, .data.fd = out[1]},
        {.flags = UV_INHERIT_FD, .data.fd = err[1]},
    };
    uv_process_options_t options = {
        .exit_cb = on_process_exit,
        .file = argv[0],
        .args = argv,
        .env = env,
        .cwd = command->folder,
        .stdio_count = G_N_ELEMENTS(stdio),
        .stdio = stdio,
    };
    problem = uv_spawn(loop, &run->process, &options);
    g_close(out[1], NULL);
    g_close(err[1], NULL);
    if (problem)
        return problem;

    run->group = wy_process_group_create(&run->process);
    run->open_pipes = 2;
    uv_read_start((uv_stream_t *)&run->out, on_allocate, on_read);
    uv_read_start((uv_stream_t *)&run->err, on_allocate, on_read);
    if (command->timeout_s)
        uv_timer_start(&run->timer, on_timer, (uint64_t)command->timeout_s * 1000, 0);
    return 0;
}

static void drop_carriage_returns(GString *text)
{
    size_t length = 0;
    for (size_t i = 0; i < text->len; i++)
        if (text->str[i] != '\r' || text->str[i + 1] != '\n')
            text->str[length++] = text->str[i];
    g_string_truncate(text, length);
}

WyExit *wy_command_run(const WyCommand *command, GError **error)
{
    if (command->echo) {
        g_autofree char *line = wy_text_shell_line(command->argv);
        g_autofree char *shown = wy_text_redact(line);
        fprintf(stderr, "$ %s\n", shown);
    }
    g_autoptr(WyExit) exit = g_new0(WyExit, 1);
    exit->out = g_string_new(NULL);
    exit->log = g_string_new(NULL);
    g_autofree Run *run = g_new0(Run, 1);
    run->command = command;
    run->exit = exit;

    uv_loop_t loop;
    int problem = uv_loop_init(&loop);
    if (!problem) {
        loop.data = run;
        if ((problem = start(&loop, run)))
            finish(&loop);
        uv_run(&loop, UV_RUN_DEFAULT);
        uv_loop_close(&loop);
        wy_process_group_release(run->group);
    }
    if (problem)
        return wy_fail_null(error, WY_ERROR_FAILED, "cannot run %s: %s",
                            (char *)command->argv->pdata[0], uv_strerror(problem));
    drop_carriage_returns(exit->out);
    drop_carriage_returns(exit->log);
    return g_steal_pointer(&exit);
}

void wy_exit_free(WyExit *exit)
{
    g_string_free(exit->out, true);
    g_string_free(exit->log, true);
    g_free(exit);
}

bool wy_exit_ok(const WyExit *exit)
{
    return exit->status == 0 && exit->signal == 0 && !exit->timed_out;
}

char *wy_exit_describe(const WyExit *exit)
{
    if (exit->timed_out)
        return g_strdup("timed out");
    g_autofree char *crash = wy_platform_crash(exit->status, exit->signal);
    if (crash)
        return g_strdup_printf("crashed: %s", crash);
    return g_strdup_printf("exited with status %d", (int)exit->status);
}

char *wy_command_output(const WyCommand *command, GError **error)
{
    g_autoptr(WyExit) exit = wy_command_run(command, error);
    if (!exit)
        return NULL;
    if (wy_exit_ok(exit))
        return g_strstrip(g_strdup(exit->out->str));

    g_autofree char *program = g_path_get_basename(command->argv->pdata[0]);
    g_autofree char *how = wy_exit_describe(exit);
    const char *end = exit->log->str + exit->log->len - MIN(exit->log->len, WY_MAX_LINE_BYTES);
    const char *complaint = g_strrstr(end, "error: ");
    if (!complaint)
        complaint = end + strlen(end) - MIN(strlen(end), WY_MAX_REASON_CHARS * 3 / 4);
    g_autofree char *words = wy_text_one_line(complaint);
    return wy_fail_null(error, WY_ERROR_FAILED, "%s %s%s%s", program, how, *words ? ": " : "",
                        words);
}
