#include "kernel.h"

__global__ void saxpy_kernel(float a, const float *x, const float *y, float *out, int64_t n)
{
    const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = a * x[i] + y[i];
}

cudaError_t launch_saxpy(float a, const float *x, const float *y, float *out, int64_t n,
                         cudaStream_t stream)
{
    constexpr int threads = 256;
    if (n > 0)
        saxpy_kernel<<<(n + threads - 1) / threads, threads, 0, stream>>>(a, x, y, out, n);
    return cudaGetLastError();
}
