/* What the portable files of this folder need of each platform. */
#pragma once

#include "wheelyard/util/os/process.h"

/* A command's words and variables, as libuv takes them. */
GStrv wy_command_argv(const GPtrArray *words);
GStrv wy_command_environ(const WyCommand *command);

/* How wy_child_start() sets its child apart, so that Ctrl-C does not reach it. */
extern const unsigned wy_platform_child_flags;

/* What lets wy_process_kill_descendants() find those of a child; held until the child is done. */
typedef void WyProcessGroup;
WyProcessGroup *wy_process_group_create(const uv_process_t *child);
void wy_process_group_release(WyProcessGroup *group);

/* What ended a process, such as "Segmentation fault"; NULL if it exited by itself. */
char *wy_platform_crash(int64_t status, int signal);

/* The folders of wheelyard's cache and state, where the user has named none. */
char *wy_platform_cache_folder(void);
char *wy_platform_state_folder(void);

/* The one spelling of a variable's name. */
char *wy_platform_variable_name(const char *name);

/* A name for the same file that no limit on the length of a path applies to. */
char *wy_platform_long_path(const char *path);

typedef struct {
    const char *bad_names; /* a pattern for names that would leave the folder, or name no file */
    const char *complaint; /* about such a name */
    const char *read_options, *write_options; /* for libarchive */
    bool links;                               /* anybody may make a symbolic link */
} WyArchiveRules;
extern const WyArchiveRules wy_platform_archives;
