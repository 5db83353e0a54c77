/* What a coordinator asks of an attempt, and what comes back. */
#pragma once

#include "wheelyard/compat/verdict/verdict.h"
#include "wheelyard/compat/wheel/abi_range.h"
#include "wheelyard/matrix/recipe.h"

/* The stages of a cell, in order. */
typedef enum {
    WY_STAGE_PLAN,
    WY_STAGE_SNAPSHOT,
    WY_STAGE_BUILD,
    WY_STAGE_STAMP,
    WY_STAGE_AUDIT,
    WY_STAGE_SMOKE,
    WY_STAGE_PUBLISH,
} WyStage;
extern const char *const wy_stage_names[];

/* Whether a worker does it, rather than the coordinator. */
bool wy_stage_is_remote(WyStage stage);

/* The names of inputs and outputs. A file that the matrix names goes by its path there. */
#define WY_BLOB_SOURCE ":source"
#define WY_BLOB_WHEEL ":wheel"
#define WY_BLOB_PROFILE ":profile"
#define WY_BLOB_METADATA ":metadata"
#define WY_BLOB_MANIFEST ":manifest"
#define WY_BLOB_FARM_WHEEL ":farm:" /* then its file name: a dependency from the cell's channel */

/* What a build is to share through the compile cache, beyond whole calls of a compiler. */
typedef struct {
    bool pythons, torches; /* another cell differs from this one only in that */
    bool verify;           /* compile a sample of the hits again, and compare */
    int64_t generation;    /* is in every key, and grows when a project's cache is reset */
    int64_t cell;          /* its id: what its own helpers compiled was spent, and not saved */
} WySharing;
WY_DECLARE_RECORD(WySharing, wy_sharing);

typedef struct {
    int64_t attempt;
    WyStage stage;
    char *project;
    WySourceSpec source;
    char *source_version; /* what git describes the source as, for setuptools-scm; or NULL */
    WyBuildConfig target; /* the cell's configuration; empty for a snapshot */
    WyRecipe recipe;
    GHashTable *inputs;        /* name to sha256 */
    char *wheel;               /* the file name of the WY_BLOB_WHEEL input */
    char *build_tag;           /* for the stamp; or NULL */
    GHashTable *static_links;  /* for the stamp: those of the build's environment */
    char *profile;             /* for the audit: the key of the torch that it was built with */
    GPtrArray *left_out_archs; /* for the audit: the GPU architectures that the package ruled out */
    int64_t max_jobs;          /* the most compilers at once, after memory ran out; else 0 */
    WySharing sharing;
    bool helps; /* only compile files of the build into the farm's cache; another attempt links */
} WyJobSpec;
WY_DECLARE_RECORD(WyJobSpec, wy_job_spec);

/* How many compilers a build runs at once, on a machine whose `slots` share this much. */
int64_t wy_job_spec_compile_jobs(const WyJobSpec *spec, int64_t cores, int64_t memory,
                                 int64_t slots);

/* Whose fault a failure is. Only the farm's are tried again. */
typedef enum { WY_FAULT_NONE, WY_FAULT_PACKAGE, WY_FAULT_TORCH, WY_FAULT_FARM } WyFault;
extern const char *const wy_fault_names[];

/* Exactly what a wheel was built with. */
typedef struct {
    char *python, *torch, *nvcc, *compiler, *glibc;
    char *toolchain; /* the fetched GCC and sysroot, such as "gcc12-glibc2.28"; or NULL */
    GPtrArray *gpu_archs;
    GPtrArray *left_out_archs; /* the cell's GPU architectures that the package ruled out */
    GPtrArray *packages;       /* "name==version" */
    GHashTable *static_links;  /* each shared library's name, to the archives that went into it */
    GHashTable *variables;
    GPtrArray *adjustments; /* sentences: how the build differed from what the package asked */
    bool reused;            /* the environment came from the worker's cache */
} WyEnvironment;
WY_DECLARE_RECORD(WyEnvironment, wy_environment);

/* The source files that a build gave to its compilers. */
typedef struct {
    int64_t total, cache_hits;
    int64_t spent_ms, saved_ms;
    int64_t verified;                /* hits that were compiled again */
    int64_t kernels, kernels_shared; /* CUDA files, and those whose device code was a hit */
} WyCompiles;
WY_DECLARE_RECORD(WyCompiles, wy_compiles);

/* Source files that a build would compile in the same way. */
typedef struct {
    bool cuda;
    GPtrArray *files, *gpu_archs, *flags;
} WyFileGroup;
WY_DECLARE_RECORD(WyFileGroup, wy_file_group);

/* Lines for a person: how many files for which GPUs, their flags, and their names. */
char *wy_file_group_describe(const WyFileGroup *group);

/*
 * What a build did with compilers that only record. A problem that it found is the result's fault.
 */
typedef struct {
    GPtrArray *groups;  /* WyFileGroup */
    GPtrArray *checked; /* the files whose syntax is right */
    bool complete;      /* the build ran to its end, so these are all of its files */
} WyPreflight;
WY_DECLARE_RECORD(WyPreflight, wy_preflight);

typedef struct {
    WyFault fault;
    char *reason; /* one line, with any fault */
    GPtrArray *warnings;
    GHashTable *inputs;  /* name to sha256: the bytes that this is about */
    GHashTable *outputs; /* likewise */
    char *wheel;         /* the file name of the WY_BLOB_WHEEL output */

    int64_t peak_memory, cpu_ms; /* of the attempt and everything that it started */
    bool out_of_memory;

    int64_t jobs;                    /* build: how many compilers could run at once */
    char *revision, *source_version; /* snapshot */
    char *profile;                   /* build */
    WyEnvironment *environment;      /* build */
    WyCompiles *compiles;            /* build, where the compilers can be watched */
    char *cache_mismatch;   /* build: the file whose cached result differed from a new one */
    WyPreflight *preflight; /* build, if only its preflight was asked for */
    WyAbiRange *reach;      /* build: the ABI range of the wheel */
    GPtrArray *ruled_out;   /* audit: the torch builds that the wheel cannot load on */
    WyEvidence *evidence;   /* smoke */
} WyResult;
WY_DECLARE_RECORD(WyResult, wy_result);

void wy_result_set_fault(WyResult *result, WyFault fault, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define wy_result_fail(...) (wy_result_set_fault(__VA_ARGS__), false)
