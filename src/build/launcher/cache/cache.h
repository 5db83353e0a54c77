/* The parts of the compile cache that ccache cannot do. */
#pragma once

#include "../private.h"

/* identity.c */

/* Notes the identities of the plan's compilers. `env` is the stage's. */
void wy_identity_note(WyLauncherPlan *plan, GHashTable *env);
/* This process's variables that change what a compiler makes. */
GHashTable *wy_identity_variables(void);
/* A hash of those, of the programs and of the project's generation. `host` may be NULL. */
char *wy_identity_of(const WyLauncherPlan *plan, const char *program, const char *host);

/* repeatable.c */

/* Notes which of its options the plan's compilers have. */
void wy_repeatable_note(WyLauncherPlan *plan, GHashTable *env);
/* For the names that nvcc generates. It differs between files, and between variants of one. */
char *wy_repeatable_seed(const WyLauncherPlan *plan, const WyCompilerCommand *command);
/* Adds options with which the code is the same on every run and every worker. */
void wy_repeatable_make(const WyLauncherPlan *plan, WyCompilerCommand *command, const char *seed);

/* object.c: what is in an object file. */

/* A hash of all that goes into a linked library, other than debug information. */
char *wy_object_digest(const void *data, size_t size);
/*
 * The same where functions and data may lie in any order. It holds the GPU code, and each one's
 * bytes and the global symbols that it refers to, but not the local ones.
 */
char *wy_object_unordered_digest(const void *data, size_t size);
/* Whether it has a symbol of Python's or pybind11's, or is of a kind that does not show that. */
bool wy_object_may_use_python(const void *data, size_t size);
/* The same for the file at a path. */
bool wy_object_file_may_use_python(const char *path);

/* cost.c. Each object's CPU time is kept beside it, so that a hit can say what it saved. */

/* `saved_ms` is the part of `cost_ms` that this compile did not have to spend. */
void wy_cost_note(const WyLauncherPlan *plan, WyResultStore *store,
                  const WyCompilerCommand *command, int64_t cost_ms, int64_t saved_ms);
/* After a hit, less what this process has spent on it. */
int64_t wy_cost_saved(const WyLauncherPlan *plan, WyResultStore *store,
                      const WyCompilerCommand *command);

/* ../pythons/key.c */

/*
 * A key that is the same under each Python that cannot change the command's code. Making it also
 * writes the command's list of headers. NULL if the file does not read Python.h, or uses Python.
 */
char *wy_key_without_python(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                            const char *scratch);

/* ../pythons/pybind11.c */

/*
 * For a file that does not use pybind11: a command that leaves pybind11's own code out of the
 * object, and leaves the list of headers as it is now. NULL if there is no call for one.
 */
WyCompilerCommand *wy_command_without_pybind11(const WyCompilerCommand *command,
                                               const char *scratch);

/* miss.c */

/* Names a folder for the stand-in's notes. Without it, the stand-in looks up and keeps nothing. */
#define WY_MISS_NOTES "WHEELYARD_COMPILE_NOTES"

/* What WY_MISS_STAND_IN does. `argv` starts with the real compiler. */
int wy_miss_compile(const WyLauncherPlan *plan, char **argv, GError **error);
/* What it found, by its notes. */
WyHit wy_miss_hit(const char *notes);

/* verify.c */

/* The sample: the build's first hit of each kind and language, and one in ten of the rest. */
bool wy_verify_chooses(const WyLauncherPlan *plan, const WyCompilerCommand *command, WyHit hit);
/* Compiles the command again with no cache, over the object that the cache gave, and compares. */
WyVerification wy_verify_object(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                                const char *scratch);
