/* What names say: those of symbols, libraries, GPUs and wheels. */
#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/compat/stack/libraries.h"
#include "wheelyard/compat/wheel/name.h"

#include "wheelyard/compat/binary/symbol.h"

static void test_symbols(void)
{
    static const struct {
        const char *symbol, *plain;
        bool torch, unstable;
        WyStringAbi abi;
    } rows[] = {
        {"_ZN3c104warnERKSs", "c10::warn(std::string const&)", true, true, WY_STRING_ABI_OLD},
        {"_ZN2at4nameB5cxx11Ev", "at::name[abi:cxx11]()", true, true, WY_STRING_ABI_CXX11},
        {"_ZN2at7addSsumEv", "at::addSsum()", true, true},
        {"_ZTIN3c105ErrorE", "typeinfo for c10::Error", true, true},
        {"_Z3runRKN2at6TensorE", "run(at::Tensor const&)", false, true},
        {"_Z3runN5torch6stable6TensorE", "run(torch::stable::Tensor)"},
        {"aoti_torch_get_dim", "aoti_torch_get_dim", true},
        {"?what@Error@c10@@UEBAPEBDXZ", "c10::Error::what", true, true},
        {"??1Error@c10@@UEAA@XZ", "c10::Error::~Error", true, true},
        {"?run@demo@@YAXXZ", "demo::run"},
        {"_Z999cut", "_Z999cut"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *plain = wy_symbol_demangle(rows[i].symbol);
        g_assert_cmpstr(plain, ==, rows[i].plain);
        g_assert_cmpint(wy_symbol_is_torch(rows[i].symbol), ==, rows[i].torch);
        g_assert_cmpint(wy_symbol_is_unstable(rows[i].symbol), ==, rows[i].unstable);
        g_assert_cmpint(wy_symbol_string_abi(rows[i].symbol), ==, rows[i].abi);
    }
}

static void test_libraries(void)
{
    static const struct {
        const char *name;
        WyLibraryKind kind;
        const char *cuda;
    } rows[] = {
        {"libcudart.so.11.0", WY_LIBRARY_NVIDIA, "11"},
        {"libcudart-d0da41ae.so.12", WY_LIBRARY_NVIDIA, "12"},
        {"cudart64_110.dll", WY_LIBRARY_NVIDIA, "11"},
        {"cublasLt64_12.dll", WY_LIBRARY_NVIDIA, "12"},
        {"nvJitLink_130_0.dll", WY_LIBRARY_NVIDIA, "13"},
        {"libcufft.so.11", WY_LIBRARY_NVIDIA},
        {"cudnn_ops.cp312-win_amd64.pyd", WY_LIBRARY_OTHER},
        {"libcuda.so.1", WY_LIBRARY_DRIVER},
        {"c10_cuda.dll", WY_LIBRARY_TORCH_CUDA},
        {"libtorchaudio.so", WY_LIBRARY_OTHER},
        {"KERNEL32.dll", WY_LIBRARY_DESKTOP},
        {"libstdc++.so.6", WY_LIBRARY_RUNTIME},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *cuda = wy_cuda_library_major(rows[i].name);
        g_assert_cmpstr(cuda, ==, rows[i].cuda);
        g_assert_cmpint(wy_library_kind(rows[i].name), ==, rows[i].kind);
    }
}

static void test_driver_calls(void)
{
    static const char *const rows[][2] = {
        {"cuTensorMapEncodeTiled", "12.0"},
        {"cuMemAllocAsync_ptsz", "11.2"},
        {"cuGetProcAddress", "11.3"},
        {"cuGetProcAddress_v2", "12.0"},
        {"cuCtxCreate_v2"},
        {"cuCtxCreate_v3", "11.4"},
        {"cuCtxCreate_v4", "12.5"},
        {"cuStreamWaitValue32_v2", "11.7"},
        {"cuEventElapsedTime_v2", "12.8"},
        {"cuLaunchKernel"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_assert_cmpstr(wy_cuda_call_since(rows[i][0]), ==, rows[i][1]);
    }
}

static void test_gpu_names(void)
{
    static const char *const rows[][2] = {
        {"NVIDIA H100 80GB HBM3", "9.0"},
        {"NVIDIA A100-SXM4-40GB", "8.0"},
        {"A10", "8.6"},
        {"RTX3090Ti", "8.6"},
        {"4090", "8.9"},
        {"Tesla T4", "7.5"},
        {"Quadro RTX 6000", "7.5"},
        {"Quadro RTX A6000", "8.6"},
        {"Quadro RTX 6000 Ada", "8.9"},
        {"RTX 6000 Ada Generation", "8.9"},
        {"RTX PRO 6000 Blackwell", "12.0"},
        {"RTX 6000"},
        {"sm_120", "12.0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *capability = wy_gpu_capability(rows[i][0]);
        g_assert_cmpstr(capability, ==, rows[i][1]);
    }
}

static void test_gpu_fit(void)
{
    static const struct {
        const char *cubin, *ptx, *device;
        WyGpuFit fit;
    } rows[] = {
        {"8.0", "", "8.9", WY_GPU_FIT_CUBIN},        {"8.6", "", "8.0", WY_GPU_FIT_NONE},
        {"8.0", "", "9.0", WY_GPU_FIT_NONE},         {"8.0", "8.0", "9.0", WY_GPU_FIT_PTX},
        {"", "9.0", "8.9", WY_GPU_FIT_NONE},         {"9.0a", "9.0a", "10.0", WY_GPU_FIT_NONE},
        {"10.0a", "", "10.3", WY_GPU_FIT_NONE},      {"10.0f", "", "10.3", WY_GPU_FIT_CUBIN},
        {"10.0f", "10.0f", "12.0", WY_GPU_FIT_NONE}, {"8.7", "", "8.9", WY_GPU_FIT_NONE},
        {"10.1", "", "11.0", WY_GPU_FIT_CUBIN},      {"10.0", "", "10.1", WY_GPU_FIT_NONE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GPtrArray) cubin = wy_strings_split(rows[i].cubin, " ");
        g_autoptr(GPtrArray) ptx = wy_strings_split(rows[i].ptx, " ");
        g_assert_cmpint(wy_gpu_fit(&(WyGpuCode){cubin, ptx}, rows[i].device), ==, rows[i].fit);
    }
}

static void test_python_tags(void)
{
    static const char *const pythons[] = {"3.9", "3.12.3", "3.13", "3.13t"};
    static const char *const rows[][2] = {
        {"cp312-cp312-any", "-x--"}, {"cp313-cp313-any", "--x-"}, {"cp313-cp313t-any", "---x"},
        {"cp310-abi3-any", "-xx-"},  {"py3-none-any", "xxxx"},    {"py310-none-any", "-xxx"},
        {"py2-none-any", "----"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(pythons); j++) {
            g_assert_cmpint(wy_tag_admits_python(rows[i][0], pythons[j]), ==, rows[i][1][j] == 'x');
        }
    }
}

static void test_wheel_names(void)
{
    static const char *const rows[][2] = {
        {"Fused.Ops-1.0+CU128-2-cp312-abi3-any.whl", "fused_ops-1.0+cu128-2-cp312-abi3-any.whl"},
        {"a-5.15-5.15.2-cp38.cp39-none-any.whl", "a-5.15-5.15.2-cp38.cp39-none-any.whl"},
        {"a-1.0-x-py3-none-any.whl"},
        {"a-one-py3-none-any.whl"},
        {"../a-1.0-py3-none-any.whl"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(WyWheelName) name = wy_wheel_name_parse(rows[i][0], NULL);
        g_autofree char *formatted = name ? wy_wheel_name_format(name) : NULL;
        g_assert_cmpstr(formatted, ==, rows[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/names/symbols", test_symbols);
    g_test_add_func("/names/libraries", test_libraries);
    g_test_add_func("/names/driver-calls", test_driver_calls);
    g_test_add_func("/names/gpus", test_gpu_names);
    g_test_add_func("/names/gpu-fit", test_gpu_fit);
    g_test_add_func("/names/python-tags", test_python_tags);
    g_test_add_func("/names/wheels", test_wheel_names);
    return g_test_run();
}
