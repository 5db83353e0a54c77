/* A paste, and the stack that it gives. The answers are model-labelled. */
#include "wheelyard/compat/paste/paste.h"

#include "wheelyard/util/base/limits.h"

#include <string.h>

typedef struct {
    const char *name, *text, *stack;
    bool foreign;
    const char *note; /* a part of the only note */
} Example;

static const Example examples[] = {
    {"four-cudas",
     "| NVIDIA-SMI 570.26   Driver Version: 570.26   CUDA Version: 12.8 |\n"
     "Cuda compilation tools, release 12.4, V12.4.131\n"
     "torch 2.5.1+cu121\nflash_attn-2.7.0+cu118torch2.4-cp311-cp311-win_amd64.whl\n",
     "torch 2.5.1+cu121, driver 570.26, nvcc 12.4 (not torch's build), driver supports CUDA up to "
     "12.8"},
    {"bare-cuda", "torch 2.5.1, CUDA 12.1", "torch 2.5.1", .note = "not taken for torch's build"},
    {"minor-only", "PyTorch 2.4", "torch 2.4.1", .note = "newest patch"},
    {"pip-freeze", "pytorch-lightning==2.1.0\ntorch==2.9.1\ntorchvision==0.24.1\n", "torch 2.9.1"},
    {"pip-show", "Name: torch\nVersion: 2.6.0+cu126\n", "torch 2.6.0+cu126"},
    {"pip-json", "[{\"name\": \"torch\", \"version\": \"2.7.1+cpu\"}]", "torch 2.7.1+cpu"},
    {"pip-satisfied",
     "Requirement already satisfied: torch>=2.0 in ./venv (from ops==1.0) (2.8.0+cu128)\n",
     "torch 2.8.0+cu128"},
    {"uv-pip-list", "Package Version\n------- -------\ntorch   2.13.0\n", "torch 2.13.0"},
    {"uv-upgrade", " - torch==2.8.0\n + torch==2.9.0\n", "torch 2.9.0"},
    {"conda", "pytorch   2.3.0   py3.12_cuda12.1_cudnn8.9.2_0   pytorch\n", "torch 2.3.0+cu121",
     .foreign = true},
    {"conda-export", "  - pytorch=2.5.1=cpu_mkl_py312h1234567_108\n", "torch 2.5.1+cpu",
     .foreign = true},
    {"pip-inside-conda", "torch   2.3.0   pypi_0   pypi\n", "torch 2.3.0"},
    {"ngc", "torch 2.6.0a0+df5bbc09d1.nv24.12", "torch 2.6.0a0", .foreign = true},
    {"nightly", "torch 2.9.0.dev20250801+cu129", "torch 2.9.0.dev20250801+cu129"},
    {"report-over-prose",
     "I use torch 2.1.0.\nPyTorch version: 2.2.0+cu118\nIs debug build: False\n",
     "torch 2.2.0+cu118", .note = "also as 2.1.0"},
    {"label-of-another-torch", "torch==2.4.0\nEarlier I had torch 2.1.0+cu118.", "torch 2.4.0",
     .note = "also as 2.1.0"},
    {"free-threaded", "/env/lib/python3.14t/site-packages/ops.py", "Python 3.14t"},
    {"arm", "Python platform: Linux-6.8.0-aarch64-with-glibc2.39", "linux aarch64, glibc 2.39"},
    {"two-gpus", "GPU 0: NVIDIA H100 80GB HBM3 (UUID: GPU-1)\nGPU 1: NVIDIA L4 (UUID: GPU-2)\n",
     "NVIDIA H100 80GB HBM3 (9.0), NVIDIA L4 (8.9)"},
    {"csv", "name, compute_cap, driver_version\nNVIDIA RTX 6000, 8.9, 550.90.07\n",
     "driver 550.90.07, NVIDIA RTX 6000 (8.9)"},
    {"csv-of-an-unlisted-gpu", "name, compute_cap\nNVIDIA Graphics Device, 10.3\n",
     "NVIDIA Graphics Device (10.3)"},
    {"table-with-a-cut-name",
     "| NVIDIA-SMI 470.86  Driver Version: 470.86 |\n|   0  NVIDIA GeForce ...  Off  |\n",
     "driver 470.86"},
    {"table-of-an-unlisted-gpu", "|   0  NVIDIA RTX 3500 Ada Gene...    Off |\n",
     "NVIDIA RTX 3500 Ada (8.9)"},
    {"bare-model", "GPU: 4090, and a 2070super", "4090 (8.9), 2070super (7.5)"},
    {"amd", "Radeon RX 7900 XTX", "GPU Radeon RX 7900 XTX", .note = "does not settle"},
    {"examples-on-a-form", "- PyTorch Version (e.g., 1.0): 2.9.1\n- OS (e.g., Linux): Windows 10",
     "torch 2.9.1, windows"},
    {"install-command", "pip install torch==2.5.1 --index-url https://index.example/whl/cu118",
     "torch 2.5.1+cu118", .note = "is assumed"},
    {"windows-log-that-names-a-so", "D:\\env\\Lib\\site-packages\\ops\\libops_cpu.so", "windows",
     .note = "also as linux"},
    {"unclear-gpu", "an RTX 6000", "GPU RTX 6000", .note = "does not settle"},
    {"capability-alone", "My card has compute capability 8.6.", "GPU 8.6"},
    {"capabilities", "compute capability: 8.0;9.0", "GPU 8.0, GPU 9.0"},
    {"tags", "torch 2.4.0, python py311, cuda cu121, GPU sm_90",
     "torch 2.4.0+cu121, Python 3.11, GPU 9.0"},
    {"tags-in-a-row", "torch 2.4.0 cu121 py311", "torch 2.4.0+cu121, Python 3.11"},
    {"tags-of-a-wheel", "built for torch 2.4.0 cu121 py311 on Linux", "linux"},
    {"tabs-and-capitals",
     "TORCH:\t2.9.0+CU128\r\nPYTHON:\tCP313T\r\nos:\twindows\r\ngpu:\ta100\r\n",
     "torch 2.9.0+cu128, Python 3.13t, windows, a100 (8.0)"},
    {"lower-case", "pytorch 2.4.0 with cu121, python311, nvidia h100",
     "torch 2.4.0+cu121, Python 3.11, nvidia h100 (9.0)"},
    {"prose-without-spaces", "我在Windows上使用torch2.4.0和RTX4090显卡",
     "torch 2.4.0, windows, RTX4090 (8.9)"},
};

static void test_example(const void *data)
{
    const Example *example = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(WyStack) stack = wy_paste_stack(example->text, strlen(example->text), &error);
    g_assert_no_error(error);

    g_autofree char *description = wy_stack_describe(stack);
    g_assert_cmpstr(description, ==, example->stack);
    g_assert_cmpint(stack->foreign, ==, example->foreign);
    g_assert_cmpuint(stack->notes->len, ==, example->note != NULL);
    if (example->note)
        g_assert_nonnull(strstr(stack->notes->pdata[0], example->note));
}

static void assert_refused(const char *text, size_t size, const char *words)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(wy_paste_stack(text, size, &error));
    g_assert_error(error, WY_ERROR, WY_ERROR_INPUT);
    g_assert_nonnull(strstr(error->message, words));
}

static void test_refusals(void)
{
    g_autofree char *large = g_strnfill(WY_MAX_PASTE_BYTES + 1, 'x');
    assert_refused(large, WY_MAX_PASTE_BYTES + 1, "limit of 10 MiB");
    assert_refused(NULL, 0, "names no torch");
    assert_refused("\xff\0\x80 hello", 9, "names no torch");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *path = g_strconcat("/paste/", examples[i].name, NULL);
        g_test_add_data_func(path, &examples[i], test_example);
    }
    g_test_add_func("/paste/refusals", test_refusals);
    return g_test_run();
}
