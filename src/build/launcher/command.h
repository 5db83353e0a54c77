/* A compiler's command line, taken apart. Nothing here runs a program. */
#pragma once

#include "wheelyard/util/base/text.h"

/* Whose options a compiler takes. Clang's are GCC's. */
typedef enum { WY_DRIVER_GCC, WY_DRIVER_NVCC, WY_DRIVER_CL } WyDriver;

/* By the program's name. */
WyDriver wy_driver_of(const char *program);

/* Where the compiler stops. Of several options, the one that comes last here holds. */
typedef enum {
    WY_PHASE_LINK,
    WY_PHASE_OBJECT,
    WY_PHASE_DEVICE_LINK,
    WY_PHASE_FATBIN,
    WY_PHASE_ONE_TARGET, /* assembly, PTX or a cubin */
    WY_PHASE_PARSE,      /* it makes no code */
} WyPhase;

typedef enum { WY_LANGUAGE_OTHER, WY_LANGUAGE_CXX, WY_LANGUAGE_CUDA } WyLanguage;

typedef struct {
    WyDriver driver;
    WyPhase phase;
    WyLanguage language; /* of its first source */
    GPtrArray *sources;

    /* These make up the line again. cl's is all in `words`, since the order matters to it. */
    char *program;
    char *host;             /* nvcc's -ccbin; or NULL */
    GPtrArray *words;       /* the sources and every other option, in their order */
    GPtrArray *phase_words; /* such as -c */
    GPtrArray *gpu_options; /* each as -gencode=VALUE, -arch=VALUE or -code=VALUE */
    bool lists_headers;     /* -MD */
    char *header_list;      /* -MF; or NULL */
    char *output;           /* or NULL */
} WyCompilerCommand;

/* `argv` starts with the compiler. The words of response files take their place. */
WyCompilerCommand *wy_compiler_command_parse(const GPtrArray *argv);
GPtrArray *wy_compiler_command_argv(const WyCompilerCommand *command);
void wy_compiler_command_free(WyCompilerCommand *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyCompilerCommand, wy_compiler_command_free)

/* A copy that stops at the phase that this option names, and writes only `output`, if any. */
WyCompilerCommand *wy_compiler_command_until(const WyCompilerCommand *command, const char *option,
                                             const char *output);

/* Where the compiler puts the object of this source. */
char *wy_compiler_command_object(const WyCompilerCommand *command, const char *source);

/* Response files: @FILE, and nvcc's --options-file. */

GPtrArray *wy_response_split(WyDriver driver, const char *text);
/* A file that cannot be read stays named, for the compiler to complain of. */
GPtrArray *wy_response_expand(WyDriver driver, const GPtrArray *argv);
/* Moves all that follows the compiler into a new file at `path`, and returns the short line. */
GPtrArray *wy_response_pack(WyDriver driver, const GPtrArray *argv, const char *path,
                            GError **error);

/* GPU targets. A list of them is a GArray, from the oldest, with each architecture once. */

typedef enum { WY_CODE_CUBIN = 1 << 0, WY_CODE_PTX = 1 << 1, WY_CODE_LTO = 1 << 2 } WyCodeKind;

typedef struct {
    int number;     /* 8.6 is 86 */
    char suffix;    /* 'a' for that GPU alone, 'f' for its family, or 0 */
    unsigned kinds; /* WyCodeKind */
} WyGpuTarget;

#define wy_gpu_target_at(targets, index) g_array_index(targets, WyGpuTarget, index)

GArray *wy_gpu_targets_new(void);
void wy_gpu_targets_add(GArray *targets, WyGpuTarget target);
/* From and to architectures as a matrix spells them, such as "9.0a+PTX". */
GArray *wy_gpu_targets_from_archs(const GPtrArray *archs);
GPtrArray *wy_gpu_targets_archs(const GArray *targets);

/* What the command names. `native`, `all` and `all-major` say nothing of its code, so are none. */
GArray *wy_gpu_targets_of(const WyCompilerCommand *command);
void wy_gpu_targets_set(WyCompilerCommand *command, const GArray *targets);

/*
 * What to build, where the package names `own` and the cell wants `wanted`:
 *
 * - The cell's architectures from the package's oldest on, each with the package's suffix.
 * - If all of the package's have a suffix, the file is written for them, and gains no other.
 * - If that leaves none, the package's oldest, since the file still has to be linked.
 *
 * To name only `local`, the number of the build machine's GPU, is to name none.
 */
GArray *wy_gpu_targets_choose(const GArray *own, const GArray *wanted, int local);

/* The architectures among `archs` whose GPUs have no target of their own. */
GPtrArray *wy_gpu_targets_missing(const GArray *targets, const GPtrArray *archs);

/* C++ standards, by their years: 1998, 2017, 2020. */

/* The standard that the command names; 0 if it names none. */
int wy_cxx_standard_of(const WyCompilerCommand *command);
/* `usual` is what the compiler takes if it is told none. Returns whether anything changed. */
bool wy_cxx_standard_raise(WyCompilerCommand *command, int required, int usual);
