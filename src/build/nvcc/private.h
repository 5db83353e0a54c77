/* What the files that run nvcc's steps share. */
#pragma once

#include "wheelyard/build/nvcc/compile.h"
#include "wheelyard/util/base/hash.h"

#define WY_MAX_INTERMEDIATE_BYTES (2 * WY_GIB) /* of preprocessed text, IR or PTX */

/* dry_run.c: what nvcc would do. */

typedef enum {
    WY_NVCC_PREPROCESS,
    WY_NVCC_DEPENDENCIES, /* nvcc does this itself, so it has no words */
    WY_NVCC_CUDAFE,
    WY_NVCC_CICC,
    WY_NVCC_PTXAS,
    WY_NVCC_FATBINARY,
    WY_NVCC_HOST_COMPILE,
} WyNvccStepKind;

typedef struct {
    WyNvccStepKind kind;
    GPtrArray *argv;
    char *input;  /* of cicc and ptxas */
    char *output; /* NULL for cudafe++, fatbinary, and a ptxas that only checks PTX */
} WyNvccStep;

typedef struct {
    GPtrArray *steps;
    GHashTable *env;   /* this process's variables, and those that nvcc sets */
    GString *messages; /* nvcc's own warnings */
    char *folder;      /* of the files between the steps */
    int threads;       /* how many architectures are compiled at once */
} WyDryRun;

/* NULL unless the command makes one object from one CUDA source, by steps that are all known. */
WyDryRun *wy_dry_run(const GPtrArray *argv, const char *scratch);
/* The same from the text that nvcc printed, when it was told to keep its files in `folder`. */
WyDryRun *wy_dry_run_parse(const char *text, const char *folder);
void wy_dry_run_free(WyDryRun *dry_run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyDryRun, wy_dry_run_free)

/* The place of the word that follows an option, and that word; or NULL. */
char **wy_option_slot(const GPtrArray *argv, const char *option);
const char *wy_option_value(const GPtrArray *argv, const char *option);

/* Only this compile reads the file, so it is not synced. A negative size is a string's. */
bool wy_intermediate_write(const char *path, const char *data, gssize size, GError **error);

/* dependencies.c */

/* Writes the rule for make that the step stands for, from the preprocessed files. */
bool wy_dependencies_write(const GPtrArray *argv, const WyDryRun *dry_run, const char *path,
                           GError **error);

/* line_markers.c */

/* Gives cicc a copy of its text that names the toolkits' headers as any worker's would. */
bool wy_line_markers_settle(WyNvccStep *cicc, const char *toolkits, GError **error);

/* module_id.c: the name that tells one object's private symbols from another's. */

/* Before the steps run: makes it the same in every attempt's folder. */
void wy_module_id_leave_root(const WyDryRun *dry_run, const char *root);
/* After cudafe++ has run: makes it the same in every run. */
bool wy_module_id_settle(const WyNvccStep *cudafe, const char *seed, GError **error);

/* runner.c: runs steps in turn, or takes their results from the store. Each thread has its own. */

typedef struct {
    const WyNvccCall *call;
    const WyDryRun *dry_run;
    GString *log;     /* what the steps printed, now or when they ran */
    int status;       /* of the step that failed */
    int64_t cost_ms;  /* what the steps took, now or when they ran */
    int64_t saved_ms; /* the part of that which was not spent now */
} WyNvccRunner;

/* How far a runner has come. */
typedef struct {
    size_t log_length;
    int64_t cost_ms, saved_ms;
} WyNvccMark;

WyNvccMark wy_runner_mark(const WyNvccRunner *runner);
/* Forgets all that followed the mark, a failure included. */
void wy_runner_rewind(WyNvccRunner *runner, WyNvccMark mark);

/* `folder` is where the program starts; NULL stays here. */
bool wy_runner_run(WyNvccRunner *runner, const GPtrArray *argv, const char *folder);
/* The same for cicc's stages, which only its developer mode shows and writes out. */
bool wy_runner_run_stage(WyNvccRunner *runner, const GPtrArray *argv);
/* Logs the error as a failed step, and returns false. */
bool wy_runner_fail(WyNvccRunner *runner, const GError *error);

/* The key of a command whose inputs have these hashes. It holds no path of this machine. */
char *wy_runner_key(const WyNvccRunner *runner, const GPtrArray *argv, const GPtrArray *hashes);
/* An entry holds the files, and the messages and cost of the steps since the mark. */
void wy_runner_save(WyNvccRunner *runner, const char *key, const GPtrArray *paths,
                    WyNvccMark since);
bool wy_runner_load(WyNvccRunner *runner, const char *key, const GPtrArray *paths);

/* cicc.c */

/* cicc starts here, since debug information would name the attempt's folder if it started there. */
#define WY_CICC_FOLDER "/"

/* The commands of its front end and its back end. */
typedef struct {
    GPtrArray *front, *back;
} WyCiccStages;
void wy_cicc_stages_clear(WyCiccStages *stages);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WyCiccStages, wy_cicc_stages_clear)

/* cicc says itself how it would run them. False if its answer is not understood. */
bool wy_cicc_ask_for_stages(WyNvccRunner *runner, const WyNvccStep *step, WyCiccStages *stages);
bool wy_cicc_run_front_end(WyNvccRunner *runner, const GPtrArray *front);
/* Once the front end has run. The names that the key leaves out are added to `names`. */
char *wy_cicc_back_end_key(WyNvccRunner *runner, const GPtrArray *back, GPtrArray *names);

/* Runs the step as nvcc would. */
bool wy_cicc_run(WyNvccRunner *runner, const WyNvccStep *step);
/* Makes the same files, and says whether the PTX came from the store. */
bool wy_cicc_run_cached(WyNvccRunner *runner, const WyNvccStep *step, bool *hit);

/* bitcode.c */

/*
 * A hash of a module of LLVM bitcode, less the digits in the names of types, and the numbers that
 * end the names of variables, such as `$str$16`. Every name that such a number could follow is
 * added to `names`, in the module's order. NULL if the bitcode is not understood.
 */
char *wy_bitcode_hash(const void *data, size_t size, GPtrArray *names);
/* The length of a name without that number. */
size_t wy_name_stem(const char *name, size_t length);

/* ptx_names.c */

/* The PTX with each name of `from` replaced by that of `to`; or NULL if that would not be all. */
GString *wy_ptx_rename(const GString *ptx, const GPtrArray *from, const GPtrArray *to);
