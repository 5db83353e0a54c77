/* A user's machine. Any part may be unknown, which is NULL or an empty list. */
#pragma once

#include "wheelyard/compat/stack/build_config.h"

typedef struct {
    char *name;       /* as it was given */
    char *capability; /* NULL if the name does not settle it */
} WyGpu;
WY_DECLARE_RECORD(WyGpu, wy_gpu);

/* An installed distribution. */
typedef struct {
    char *name, *version;
    GPtrArray *requires;  /* Requires-Dist, as written */
    GPtrArray *libraries; /* its shared libraries, each as "/a/libb.so" under site-packages */
} WyPackage;
WY_DECLARE_RECORD(WyPackage, wy_package);

typedef struct {
    char *torch;   /* without its local label: "2.13.0", "2.2.0a0" */
    char *cuda;    /* the build of that torch: "12.8", "cpu", or another such as "rocm6.2" */
    char *profile; /* the key or name of that torch's profile, if the exact build is known */
    bool foreign;  /* that torch is not one of PyTorch's own wheels: conda's, say */
    char *python;  /* as precise as is known: "3.12", "3.12.3", "3.14t" */
    char *os;      /* "linux", "windows" or "macos" */
    char *arch;    /* "x86_64" or "aarch64" */
    char *glibc;
    char *libstdcxx; /* its newest GLIBCXX version */
    char *driver;
    GPtrArray *gpus; /* WyGpu */

    /* Only a probe knows these. */
    bool probed;          /* the two lists are whole, so what they lack is not there */
    GPtrArray *libraries; /* the further libraries that the loader finds there */
    GPtrArray *packages;  /* WyPackage */

    /* Two more things that people call "the CUDA version". Neither is torch's build. */
    char *toolkit;     /* nvcc's */
    char *driver_cuda; /* the newest that the driver's library supports, as nvidia-smi prints it */

    GPtrArray *notes; /* what was assumed, and facts that conflicted */
} WyStack;
WY_DECLARE_RECORD(WyStack, wy_stack);

/* The parts that wy_stack_set() takes, which are also the flags and the query parameters. */
extern const char *const wy_stack_parts[];

/*
 * Sets a part from what a person typed. A torch such as 2.4.0+cu121 sets cuda too. "gpu" adds one,
 * or each of a list such as "8.0;9.0".
 */
bool wy_stack_set(WyStack *stack, const char *part, const char *text, GError **error);
void wy_stack_add_gpu(WyStack *stack, const char *name, const char *capability);

/* The build that a local label names: "cu121" gives "12.1". NULL if it names none. */
char *wy_stack_build_of_label(const char *label);

bool wy_stack_is_empty(const WyStack *stack);

/* Takes every part that `more` knows. */
void wy_stack_overlay(WyStack *stack, const WyStack *more);

/*
 * The build of its torch, or NULL. A version with no build given means PyPI's, for `os` if the
 * stack has none, and adds a sentence to `notes`.
 */
const char *wy_stack_likely_cuda(const WyStack *stack, const char *os, GPtrArray *notes);
/* Makes that the stack's build, and puts the sentence in its own notes. */
void wy_stack_assume_pypi(WyStack *stack, const char *os);

WyStack *wy_stack_of_build_config(const WyBuildConfig *config);
/* The OS as a cell names it, or "macos", or NULL. An unknown CPU is taken for x86_64. */
const char *wy_stack_platform(const WyStack *stack);
/* Whether its torch is a nightly, a container's or a source build. */
bool wy_stack_is_prerelease(const WyStack *stack);
/* Whether its torch is, for all that is known, PyTorch's own wheel of a stable version. */
bool wy_stack_is_official(const WyStack *stack);
/* Whether a specifier admits its torch, with its label. An unknown torch passes. */
bool wy_pin_admits(const char *pin, const WyStack *stack);

/* "torch 2.13.0+cu130", or "torch" if it is unknown. */
char *wy_stack_describe_torch(const WyStack *stack);
/* As commands and routes report it: with `accelerator` ("cu128") and the first `gpu` too. */
json_t *wy_stack_report(const WyStack *stack);
/* Every known part, on one line. */
char *wy_stack_describe(const WyStack *stack);
