/* Child processes. Whatever is stopped here is stopped with everything that it started. */
#pragma once

#include "wheelyard/util/os/environment.h"

#include <uv.h>

/* A command that is run to its end. The caller waits, so this is not for an event loop. */
typedef struct {
    const GPtrArray *argv;
    GHashTable *env;    /* the whole environment; NULL is wy_environment_current() */
    const char *folder; /* NULL stays here */
    int64_t timeout_s;  /* 0 waits for ever */
    bool echo;          /* show the command and its output on standard error */
} WyCommand;

typedef struct {
    int64_t status; /* the exit status, if no signal ended it */
    int signal;     /* on Windows, SIGABRT stands for any exception */
    bool timed_out;
    GString *out; /* standard output, up to WY_MAX_JSON_BYTES */
    GString *log; /* the end of both outputs, in the order they came */
} WyExit;

/* An error means that the command could not be started. */
WyExit *wy_command_run(const WyCommand *command, GError **error);
void wy_exit_free(WyExit *exit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyExit, wy_exit_free)

bool wy_exit_ok(const WyExit *exit);
/* "exited with status 1", "crashed: Segmentation fault" or "timed out". */
char *wy_exit_describe(const WyExit *exit);

/* The trimmed standard output of a command that must succeed. The error quotes its last words. */
char *wy_command_output(const WyCommand *command, GError **error);

/* A child on an event loop, in a session of its own, with its output appended to a file. */
typedef struct WyChild WyChild;

/* `how` is NULL after a clean exit. The child is freed once this returns. */
typedef void (*WyChildExited)(const char *how, void *context);

/* Takes a command's words and variables. Fails at once, or calls back exactly once. */
WyChild *wy_child_start(uv_loop_t *loop, const WyCommand *command, const char *log_path,
                        WyChildExited exited, void *context, GError **error);
/* The callback still follows. */
void wy_child_kill(WyChild *child);

/* For the program that wy_child_start() runs: if the parent dies, end with every descendant. */
void wy_process_follow_parent(void);

/* Kills everything that the process started. A child of ours is frozen, for the caller to kill. */
void wy_process_kill_descendants(int pid);
