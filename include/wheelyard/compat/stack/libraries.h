/* The libraries that a machine has before anything is installed, from data/system.yaml. */
#pragma once

#include "wheelyard/compat/binary/binary.h"

typedef enum {
    WY_LIBRARY_OTHER,   /* something has to bring it */
    WY_LIBRARY_RUNTIME, /* glibc, libstdc++ and their like, whose exports are in the atlas */
    WY_LIBRARY_DESKTOP, /* the system's too, but taken on trust */
    WY_LIBRARY_PYTHON,
    WY_LIBRARY_DRIVER,
    WY_LIBRARY_TORCH,
    WY_LIBRARY_TORCH_CUDA,
    WY_LIBRARY_TORCH_ROCM,
    WY_LIBRARY_NVIDIA,
} WyLibraryKind;

/* By file name. */
WyLibraryKind wy_library_kind(const char *name);
bool wy_library_is_system(const char *name);
/* Whether a project is known to bring no library that another could link. */
bool wy_library_package_is_plain(const char *project);

/* Raises each minimum version to what the binary's imports need. `libstdcxx` is GLIBCXX's. */
void wy_library_raise_minimums(const WyBinary *binary, char **glibc, char **libstdcxx);

/*
 * The oldest manylinux, as a glibc version, whose systems have every symbol version that the
 * binaries need; NULL if none does. If another library than glibc decides it, sets `cause`, which
 * may be NULL, to that symbol version.
 */
char *wy_library_manylinux(const GPtrArray *binaries, char **cause);
