#pragma once

#include <cstdint>
#include <cuda_runtime_api.h>

// Queues out[i] = a * x[i] + y[i]. The kernel's file includes no torch header, so it compiles fast.
cudaError_t launch_saxpy(float a, const float *x, const float *y, float *out, int64_t n,
                         cudaStream_t stream);
