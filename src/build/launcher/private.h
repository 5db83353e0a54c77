/* What the files of the launcher share. */
#pragma once

#include "command.h"
#include "wheelyard/build/launcher/launcher.h"
#include "wheelyard/build/results/store.h"

/*
 * The attempt's folder is the launcher's root. It gains:
 *
 *   bin/, cuda/bin/               the stand-ins; the rest of cuda/ links to the toolkit
 *   torch, site, python, include  one name for each folder that differs by Python
 *   compilers.json                the plan
 *   compiles.jsonl                the journal
 *   verified/                     a mark for each kind of hit that has been verified
 *   recorded.jsonl, empty.o       while recording: the journal, and what each compile leaves
 */
#define WY_LAUNCHER_PLAN "compilers.json"
#define WY_LAUNCHER_JOURNAL "compiles.jsonl"
#define WY_LAUNCHER_RECORDED "recorded.jsonl"
#define WY_LAUNCHER_EMPTY_OBJECT "empty.o"
/* The stand-in that is given a whole command, with its real compiler, when ccache has missed. */
#define WY_MISS_STAND_IN "wheelyard-compile"

/* plan.c: what the stage tells its stand-ins. */

typedef struct {
    char *root;            /* where it was loaded from, since a saved workspace moves */
    GHashTable *compilers; /* from a stand-in's name, less any .exe, to the real program */
    GHashTable *places;    /* from a name in the root to the folder that it stands for */
    bool recording;

    GPtrArray *gpu_archs; /* the cell's */
    bool adjusts_archs;
    char *local_gpu;
    int64_t cxx_standard;       /* the year of the one that torch requires; 0 changes none */
    int64_t usual_cxx_standard; /* and of the one that the host compiler takes unless told */

    char *cache;  /* the worker's cache folder; NULL on Windows */
    char *ccache; /* the program; NULL if nothing is cached */
    WySharing sharing;
    bool takes_seed, maps_paths; /* nvcc has --frandom-seed; the host's has -fmacro-prefix-map */
    GHashTable *identities;      /* from a real program to a hash of it and its helpers */
    char *headers;               /* a hash of the names of all headers */
} WyLauncherPlan;
WY_DECLARE_RECORD(WyLauncherPlan, wy_launcher_plan);

WyLauncherPlan *wy_launcher_plan_load(const char *root, GError **error);
bool wy_launcher_plan_save(const WyLauncherPlan *plan, GError **error);

/* With no link in it. A path that does not exist is only made absolute. */
char *wy_real_path(const char *path);
/* Whether the path is the folder or is in it, by its text. */
bool wy_path_is_in(const char *path, const char *folder);
/* The way from a folder to a path. Both are absolute. */
char *wy_path_from(const char *folder, const char *path);

/* stand_ins.c */

/* Makes them, notes their compilers in the plan, and leads the variables to them. */
bool wy_stand_ins_make(WyLauncherPlan *plan, GHashTable *env, const char *toolkit, GError **error);
/* The stand-in that this process runs as, and where the compiler's words start; or NULL. */
char *wy_stand_in_called(int argc, char **argv, int *first);
/* Its key in the plan's compilers. */
char *wy_stand_in_name(const char *path);
bool wy_stand_in_is(const char *path);
/* A copy of the variables with no stand-in on PATH, since one compiler may wrap another. */
GHashTable *wy_stand_ins_bypass(GHashTable *env);
/* Takes the stand-ins out of this process's variables, so that compilers find only real ones. */
void wy_stand_ins_leave(void);
/* Passes over stand-ins, and over links that put ccache in a compiler's place. NULL if none. */
char *wy_find_program(const char *name, const char *search_path);

/* compile_cache.c */

/* Gives each of the plan's places its name in the root, and notes which headers there are. */
bool wy_compile_cache_lay_out(WyLauncherPlan *plan, GError **error);
/* Gives the command the same words for every Python, and for every attempt's folder. */
void wy_compile_cache_normalize(const WyLauncherPlan *plan, WyCompilerCommand *command);
/*
 * Puts ccache in front of `argv`, or with no cache WY_MISS_STAND_IN, if the command makes objects.
 * They keep notes in `scratch`.
 */
void wy_compile_cache_wrap(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                           GPtrArray *argv, const char *scratch);
bool wy_compile_cache_was_hit(const char *scratch);

/* run.c. A status is as a shell would give it. `scratch` is a folder for this call alone. */

#define WY_CANNOT_RUN 127

/* Each has this process's input and outputs. The second goes through the cache if it can. */
int wy_run_inheriting(const GPtrArray *words, GError **error);
int wy_compiler_run(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                    const char *scratch, GError **error);
/* Holds the output back, for a command that may be tried again in another form. */
WyExit *wy_compiler_try(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                        const char *scratch, GError **error);
/* Lets that output out, and returns the status. `exit` may be NULL. */
int wy_compiler_show(const WyExit *exit);

/* gpu_fallback.c */

/* The first error in a compile's log, if a GPU's lack of a feature could cause it; or NULL. */
char *wy_gpu_refusal(const char *log);

/*
 * After a compile has failed with `log`: the targets that the file is written for, if it is written
 * for newer GPUs or for specific ones. They are among `tried`, or else one of `own`, which are the
 * package's. NULL if the failure is of any other kind.
 */
GArray *wy_gpu_fallback(const WyCompilerCommand *command, const GArray *tried, const GArray *own,
                        const char *log, const char *scratch);

/* journal.c */

/* What is only recorded has a journal of its own. */
bool wy_journal_add(const WyLauncherPlan *plan, const WyCompile *compile, GError **error);
GPtrArray *wy_journal_read(const WyLauncherPlan *plan);

/* recording.c */

/* Whether the command can be left undone while recording. Otherwise it has to run. */
bool wy_recording_skips(const WyCompilerCommand *command);
/* Leaves empty files where the command would have left its own. */
bool wy_recording_make_outputs(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                               GError **error);
