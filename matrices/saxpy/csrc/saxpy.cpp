#include <pybind11/pybind11.h>

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <torch/library.h>
#include <torch/version.h>

#ifdef WITH_CUDA
#include "kernel.h"
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#endif

namespace
{

// Checks the operands and hands their contiguous data to one device's loop.
template <typename Loop> at::Tensor saxpy(const at::Tensor &x, const at::Tensor &y, Loop loop)
{
    TORCH_CHECK(x.sizes() == y.sizes(), "x and y must have the same shape");
    TORCH_CHECK(x.device() == y.device(), "x and y must be on the same device");
    const at::Tensor xs = x.contiguous();
    const at::Tensor ys = y.contiguous();
    at::Tensor out = at::empty(xs.sizes(), xs.options());
    loop(xs.data_ptr<float>(), ys.data_ptr<float>(), out.data_ptr<float>(), out.numel());
    return out;
}

at::Tensor saxpy_cpu(double a, const at::Tensor &x, const at::Tensor &y)
{
    return saxpy(x, y, [a](const float *xs, const float *ys, float *out, int64_t n) {
        for (int64_t i = 0; i < n; i++)
            out[i] = static_cast<float>(a) * xs[i] + ys[i];
    });
}

#ifdef WITH_CUDA
at::Tensor saxpy_cuda(double a, const at::Tensor &x, const at::Tensor &y)
{
    const c10::cuda::CUDAGuard guard(x.device());
    return saxpy(x, y, [a](const float *xs, const float *ys, float *out, int64_t n) {
        const auto stream = c10::cuda::getCurrentCUDAStream();
        C10_CUDA_CHECK(launch_saxpy(static_cast<float>(a), xs, ys, out, n, stream));
    });
}
#endif

} // namespace

TORCH_LIBRARY(yard_saxpy, m)
{
    m.def("saxpy(float a, Tensor x, Tensor y) -> Tensor");
    m.impl("saxpy", c10::DispatchKey::CPU, saxpy_cpu);
#ifdef WITH_CUDA
    m.impl("saxpy", c10::DispatchKey::CUDA, saxpy_cuda);
#endif
}

PYBIND11_MODULE(_C, m)
{
    m.def(
        "built_for", [] { return TORCH_VERSION; }, "The torch release whose headers were used.");
}
