/*
 * Runs the steps of an nvcc command one by one, and keeps the GPU code of each as soon as it ends.
 * cicc is cached by its text and ptxas by its PTX, so a compile that was cut off goes on from
 * there. Another torch has other text, but often the same IR, by which cicc's optimiser is cached.
 */
#pragma once

#include "wheelyard/build/results/store.h"

typedef struct {
    const GPtrArray *argv; /* the whole command, with the real nvcc first */
    const char *root;      /* the attempt's folder by its real path; no generated name holds it */
    const char *scratch;   /* a folder for this call alone */
    WyResultStore *store;  /* NULL makes the same object, and looks up and keeps nothing */
    const char *identity;  /* a hash of the toolkit's programs, and whatever else keys must hold */
    const char *seed;      /* differs for each object of a build, and is the same in every cell */
    const char *toolkits;  /* the folder of this worker's fetched compilers; no GPU code names it */
    bool other_torches;    /* without them, a key of the IR is not worth its time */
} WyNvccCall;

typedef struct {
    int status;       /* as a shell would give it */
    bool hit;         /* the code for every architecture came from the store */
    int64_t saved_ms; /* the CPU time that the steps which hit took when they ran */
} WyNvccReport;

/*
 * Writes the files that nvcc would, and its messages to this process's outputs. Returns false, with
 * nothing written, if the command or the toolkit is not understood: nvcc must then run whole.
 */
bool wy_nvcc_compile(const WyNvccCall *call, WyNvccReport *report);

/*
 * Runs only the command's preprocessing passes, the host's first, with one more option. `take` gets
 * the path of each result. False once a pass or `take` fails, or if the command is not understood.
 */
bool wy_nvcc_preprocess(const GPtrArray *argv, const char *scratch, const char *option,
                        bool (*take)(const char *path, void *context), void *context);
