/*
 * The launcher stands in front of nvcc and the host compiler. It makes each command follow the cell
 * (build.adjust), shares compiles between cells through ccache, and keeps a journal of them.
 */
#pragma once

#include "wheelyard/build/runner/stage_context.h"

/*
 * Puts stand-ins in front of the compilers that the stage's variables now name. The result's
 * environment must hold the cell's gpu_archs. `toolkit` is NULL for a CPU cell. `gpu` is the
 * capability of the GPU that the build will see, such as "9.0"; or NULL.
 */
bool wy_launcher_prepare(WyStageContext *context, const char *toolkit, const char *gpu,
                         GError **error);

/* To be called after a script may have added headers, or the stage has taken another Python. */
bool wy_launcher_look_again(WyStageContext *context, GError **error);

/* The C++ standard that compiles are raised to, such as 20; 0 if none is. */
int wy_launcher_cxx_standard(const WyStageContext *context);

/* Which of torch's headers went into the code. Of several compiles, the greatest value holds. */
typedef enum {
    WY_TORCH_HEADERS_STABLE,   /* only those of the stable ABI, if any */
    WY_TORCH_HEADERS_DECLARED, /* the command line asked torch to keep to the stable ABI */
    WY_TORCH_HEADERS_OTHER,    /* any others, or it is not known */
} WyTorchHeaders;

/* What the cache had of a compile. */
typedef enum {
    WY_HIT_NONE,
    WY_HIT_CALL,     /* the object of the same command and the same files, from ccache */
    WY_HIT_PYTHON,   /* the object of another Python, on which it does not depend */
    WY_HIT_GPU_CODE, /* only the GPU code, perhaps of another torch */
} WyHit;
extern const char *const wy_hit_names[];

typedef enum {
    WY_UNVERIFIED,
    WY_VERIFIED,     /* it was compiled again, to the same code */
    WY_UNREPEATABLE, /* it compiles to other code each time */
    WY_MISMATCH,
} WyVerification;

/* One source file that a build gave to a compiler. */
typedef struct {
    char *source;         /* as the log names it: from the top of the source, if it is in there */
    bool is_cuda;         /* nvcc compiles it for GPUs */
    GPtrArray *gpu_archs; /* what it is compiled for, such as "8.0" and "9.0a+PTX" */
    GPtrArray *left_out;  /* the cell's architectures that the package or the file rules out */
    int64_t cxx_standard; /* such as 20; 0 if the command names none */
    GHashTable *adjustments; /* from a key of build.adjust to what that changed */

    /* While recording: the adjusted command, with the real compiler first. */
    GPtrArray *argv;
    GPtrArray *call; /* of an object: the stand-in and the words as given, to call it again */
    char *folder;
    GHashTable *variables; /* those that compilers read */

    /* Otherwise. */
    WyHit hit;
    WyVerification verification;
    bool failed;
    int64_t duration_ms, peak_memory;
    int64_t cpu_ms, saved_ms;
    WyTorchHeaders torch_headers;
} WyCompile;
WY_DECLARE_RECORD(WyCompile, wy_compile);

/* The journal: a WyCompile for each, in the order in which they ended. */
GPtrArray *wy_launcher_compiles(const WyStageContext *context);

/* Adds what the compilers did, and each adjustment once, to the log and the result. */
void wy_launcher_report(WyStageContext *context);
/* Fails the result if a hit differed from a new compile, whatever the build made of that. */
bool wy_launcher_check_hits(WyStageContext *context);
/* For a build that made its wheel: warns of the source's files that never compiled. */
void wy_launcher_warn_of_failures(WyStageContext *context);

WyTorchHeaders wy_launcher_torch_headers(const WyStageContext *context);

/*
 * While recording, a compile only joins the journal and leaves an empty object, so a real build
 * must not follow in the same tree. Links, version queries and configure probes still run. The
 * journal is then a new one, and the real one comes back afterwards.
 */
bool wy_launcher_set_recording(WyStageContext *context, bool recording, GError **error);

/* Turns the stage's variables into those with which a recorded compile runs again. */
void wy_launcher_restore_variables(GHashTable *env, const WyCompile *compile);
/*
 * Parses a recorded compile, for one architecture, and generates no code. The tree in which it was
 * recorded must still be there. A failure is the step's, as with wy_stage_run().
 */
bool wy_launcher_check_syntax(WyStageContext *context, const WyStep *step, const WyCompile *compile,
                              GError **error);

/* For main(): whether this process is a stand-in for a compiler, and what it then does. */
bool wy_launcher_is_called(int argc, char **argv);
int wy_launcher_main(int argc, char **argv);
