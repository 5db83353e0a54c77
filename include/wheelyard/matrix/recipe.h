/* The parts of a matrix that say where the source is, and how a cell is built and tested. */
#pragma once

#include "wheelyard/compat/wheel/stamp.h"
#include "wheelyard/util/base/limits.h"

#define WY_DEFAULT_MEMORY_PER_JOB (3 * WY_GIB)
#define WY_MAX_PATCH_SETS 32

typedef struct {
    char *git, *path, *sdist; /* exactly one */
    char *ref;
    char *subdir;
    GPtrArray *patches;
    GPtrArray *submodules; /* "all", "none", or patterns over their paths */

    /* Of a release: each wy_recipe_patch_set() that its cells have. Each gets its own snapshot. */
    GPtrArray *patch_sets;
} WySourceSpec;
WY_DECLARE_RECORD(WySourceSpec, wy_source_spec);

/* A URL with no credentials in it, a path or a requirement. */
char *wy_parse_location(const char *text, GError **error);

/* Whether `sdist` is a file beside the matrix, rather than a requirement or a URL. */
bool wy_source_sdist_is_file(const WySourceSpec *source);
/* The version in an sdist's file name or URL, or in a requirement that pins it; or NULL. */
char *wy_sdist_version(const char *sdist);
/* Whether `git` is a folder, rather than a URL. */
bool wy_source_git_is_local(const WySourceSpec *source);

/*
 * What a build may change in what the package asks for. A matrix has them all on unless it says
 * otherwise. A new record has them off, which is how a stored recipe without them was built.
 */
typedef struct {
    bool gpu_archs;      /* nvcc builds the cell's architectures */
    bool cxx_standard;   /* -std is raised to what torch requires */
    bool gpu;            /* torch reports a GPU to the build script */
    bool downloads;      /* a build script cannot download a finished wheel */
    bool build_requires; /* a cap on a build tool gives way to torch's requirement */
    bool cmake;          /* CMake is told the toolkit, the architectures and the standard */
} WyAdjustSettings;
#define WY_ADJUST_ALL ((WyAdjustSettings){true, true, true, true, true, true})

typedef enum {
    WY_PREFLIGHT_AUTO,
    WY_PREFLIGHT_ALWAYS,
    WY_PREFLIGHT_NEVER,
    WY_PREFLIGHT_ONLY
} WyPreflightRule;

/* Numbers are 0, and text is NULL, where the matrix is silent. */
typedef struct {
    GPtrArray *gpu_archs;
    GPtrArray *requires;
    GHashTable *env, *config_settings; /* their values are for wy_recipe_expand() */
    WyAdjustSettings adjust;
    WyPreflightRule preflight;
    char *before;
    char *toolkit;
    GPtrArray *cuda_components;
    char *glibc;
    char *torch_source;
    bool repair, no_cache;
    GPtrArray *repair_exclude;
    GPtrArray *labels; /* that a worker must have */
    int64_t timeout, silence, jobs, memory_per_job;
} WyBuildSettings;

typedef enum { WY_GPU_CODE_REQUIRED, WY_GPU_CODE_JIT } WyGpuCodeRule;

typedef struct {
    WyGpuCodeRule gpu_code;
} WyAuditSettings;

typedef enum { WY_SMOKE_GPU_OPTIONAL, WY_SMOKE_GPU_OFF, WY_SMOKE_GPU_REQUIRED } WySmokeGpu;

typedef struct {
    GPtrArray *import, *ops;
    char *script;
    WySmokeGpu gpu;
    GPtrArray *requires;
    GPtrArray *skip_load;
    bool import_needs_gpu;
    GPtrArray *labels;
    int64_t timeout;
} WySmokeSettings;

/* A label that a worker has, or that a matrix asks for, in lower case. */
char *wy_parse_label(const char *text, GError **error);

/* Whether a top-level package, such as `tests`, is in a wheel by accident. None is imported. */
bool wy_package_is_stray(const char *name);

/* One cell's settings, with the overrides applied. */
typedef struct {
    WyBuildSettings build;
    WyMetadataEdit metadata;
    WyAuditSettings audit;
    WySmokeSettings smoke;
    GPtrArray *patches; /* that overrides add to the source's own */
} WyRecipe;
WY_DECLARE_RECORD(WyRecipe, wy_recipe);

/* Takes out of the JSON of its `build` or `smoke` the settings that change no result. */
void wy_recipe_drop_limits(json_t *settings, const char *section);

/* Its patches, each after a newline; "" for none. This ends the name of the cell's snapshot. */
char *wy_recipe_patch_set(const WyRecipe *recipe);

int64_t wy_recipe_build_timeout(const WyRecipe *recipe);
int64_t wy_recipe_smoke_timeout(const WyRecipe *recipe);

/* Fills in {torch}, {cuda}, {python}, {os}, {gpu_archs} and {gpu_archs_sm}; other braces stay. */
char *wy_recipe_expand(const char *text, const WyBuildConfig *config, const GPtrArray *gpu_archs);
