/* CUDA's toolkits, drivers and libraries, from data/cuda.yaml and data/driver-calls.yaml. */
#pragma once

#include "wheelyard/base/record.h"

/* Each gives the oldest driver for something, on Windows or else on Linux; NULL if unknown. */
const char *wy_cuda_driver_for_runtime(const char *cuda, bool windows); /* only the major counts */
const char *wy_cuda_driver_for_toolkit(const char *cuda, bool windows);
const char *wy_cuda_driver_for_ptx(const char *ptx_version, bool windows);

/* The CUDA version whose driver first had this call; NULL if it is older than 11.0, or no call. */
const char *wy_cuda_call_since(const char *symbol);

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
