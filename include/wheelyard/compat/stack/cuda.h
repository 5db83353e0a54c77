/* CUDA's toolkits, drivers and libraries, from data/cuda.yaml and data/driver-calls.yaml. */
#pragma once

#include "wheelyard/util/formats/record.h"

/* Each gives the oldest driver for something, on Windows or else on Linux; NULL if unknown. */
const char *wy_cuda_driver_for_runtime(const char *cuda, bool windows); /* only the major counts */
const char *wy_cuda_driver_for_toolkit(const char *cuda, bool windows);
const char *wy_cuda_driver_for_ptx(const char *ptx_version, bool windows);

/* The CUDA version whose driver first had this call; NULL if it is older than 11.0, or no call. */
const char *wy_cuda_call_since(const char *symbol);

/* Where a worker gets a toolkit that it has not installed. */
typedef enum {
    WY_TOOLKIT_NOWHERE,
    WY_TOOLKIT_INDEX,  /* NVIDIA's packages on the Python index */
    WY_TOOLKIT_CONDA,  /* conda-forge */
    WY_TOOLKIT_REDIST, /* NVIDIA's redistributable archives */
} WyToolkitSource;

/* `cuda` is a minor version, and `os` is as in a cell. `conda` says whether conda-forge may be
 * used. */
WyToolkitSource wy_cuda_toolkit_source(const char *cuda, const char *os, bool conda);
/* The release whose archives serve a minor version, such as "11.8.0"; or NULL. */
const char *wy_cuda_redist_release(const char *cuda);
const char *wy_cuda_redist_site(void);

/* A part of the toolkit, by the name that each source has for it. */
typedef struct {
    char *index, *conda, *redist; /* NULL where it comes with another part */
    bool usual;                   /* every build gets it */
} WyCudaComponent;
const GPtrArray *wy_cuda_components(void);

/* One of NVIDIA's libraries, other than the driver's. */
typedef struct {
    char *stem;    /* "cublas" */
    char *package; /* "nvidia-cublas" */
    bool follows_cuda;
} WyCudaLibrary;

/* The library with this file name, such as libcublasLt.so.12 or cublas64_12.dll; or NULL. */
const WyCudaLibrary *wy_cuda_library(const char *name);
/* The CUDA major version that the file name gives away, such as "12"; or NULL. */
char *wy_cuda_library_major(const char *name);
