/* What differs between operating systems, apart from child processes. */
#pragma once

#include "wheelyard/util/base/error.h"

#include <stdint.h>

/* Prepares a program: call it first in main(). */
void wy_system_init(void);

/* This machine as a cell names it: "linux", "linux-aarch64" or "windows". */
const char *wy_system_os(void);
/* "2.36"; NULL where the C library is not glibc. */
char *wy_system_glibc(void);
/* The bytes of memory that this process may use: the machine's, or its control group's. */
int64_t wy_system_usable_memory(void);

/* Whether the system's own programs rely on this variable, so that every child must have it. */
bool wy_system_needs_variable(const char *name);
/* Removes a variable, and closes this process's memory to the user's others. Returns its value. */
char *wy_environment_take_secret(const char *name);

/* Makes this process, and those that it starts, keep their temporary files in the folder. */
void wy_system_use_temporary(const char *folder);

/* For a worker, before it asks for any path: puts the cache where compilers can work. */
bool wy_system_prepare_to_build(GError **error);

/* The path of the running program. */
const char *wy_system_program(void);

/* A path under wheelyard's cache folder: WHEELYARD_CACHE, or else where the system keeps such. */
char *wy_system_cache_path(const char *name);

/* The default state folder: WHEELYARD_STATE, or else likewise. */
char *wy_system_state_path(void);

/* A path under the prefix where this program is installed; for one in build/, under the clone. */
char *wy_system_installed_path(const char *name);

/*
 * A program that wheelyard runs, such as ccache: on PATH, in libexec/wheelyard, beside this one
 * (where pip puts it), or where scripts/setup put it. NULL if there is none.
 */
char *wy_system_find_tool(const char *name);
char *wy_system_find_uv(GError **error);

/* The matrix file of the example that comes with the programs. */
char *wy_system_find_example(GError **error);

/*
 * The file of the certificate authorities that this machine trusts, or else the one installed with
 * this program. NULL leaves the choice to the TLS library.
 */
const char *wy_system_authorities(void);

/* The folders where NVIDIA's installer has put toolkits, and the one that it made the default. */
GPtrArray *wy_system_toolkit_places(void);

/* The programs of a virtual environment, and its interpreter. */
char *wy_system_venv_programs(const char *venv);
char *wy_system_venv_python(const char *venv);

/* What the user's Python may be called on PATH, the likeliest first; then NULL. */
extern const char *const wy_system_python_names[];

/* Whether standard error is a terminal that can redraw, and its size if so. */
bool wy_system_terminal(int *columns, int *rows);
bool wy_system_stdin_is_terminal(void);

/* A lock between processes. It ends with its holder, however that ends. */
typedef struct WyLock WyLock;
/* Without `wait`, a held lock is the error WY_ERROR_BUSY. */
WyLock *wy_lock_take(const char *path, bool wait, GError **error);
/* Waits for a lock that others may share, and that keeps wy_lock_take() out. */
WyLock *wy_lock_share(const char *path, GError **error);
void wy_lock_release(WyLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyLock, wy_lock_release)

/* Syncs a file, renames it, and syncs the folder: once this returns, a power cut cannot undo it. */
bool wy_file_commit(const char *from, const char *to, GError **error);

/* Give a file a second name, replacing whatever had it. */
bool wy_file_link(const char *existing, const char *name, GError **error);
bool wy_file_symlink(const char *target, const char *name, GError **error);
/* Frees the disk under a part of a file, which then reads as zeros. It may do nothing. */
void wy_file_discard(const char *path, int64_t offset, int64_t size);
