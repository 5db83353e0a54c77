/* The STACK flags as people type them, and the stack that they give. */
#include "wheelyard/compat/stack/stack.h"

#include <string.h>

static void test_spellings(void)
{
    static const char *const rows[][3] = {
        {"torch", "V2.4.0+CU121", "torch 2.4.0+cu121"},
        {"torch", "torch==2.4\r\n", "torch 2.4.1"},
        {"cuda", "CU121", "a cu121 torch"},
        {"cuda", "\tCUDA 12.1.1", "a cu121 torch"},
        {"python", "PY311", "Python 3.11"},
        {"python", "cp313t", "Python 3.13t"},
        {"python", "Python 3.11.4\r", "Python 3.11.4"},
        {"python", "3.14.0rc1", "Python 3.14.0"},
        {"python", "3.14.2T", "Python 3.14.2t"},
        {"os", "Windows 11", "windows x86_64"},
        {"os", "linux aarch64", "linux aarch64"},
        {"glibc", "GLIBC_2.35", "glibc 2.35"},
        {"libstdcxx", "glibcxx 3.4.30", "GLIBCXX 3.4.30"},
        {"driver", " R550", "driver 550"},
        {"gpu", "SM_90", "SM_90 (9.0)"},
        {"gpu", "8.0;9.0", "GPU 8.0, GPU 9.0"},
        {"gpu", "8.0 9.0+PTX", "GPU 8.0, 9.0+PTX (9.0)"},
        {"gpu", "Tesla T4, h100", "Tesla T4 (7.5), h100 (9.0)"},
        {"gpu", "NVIDIA L4\r\nNVIDIA H100\r\n", "NVIDIA L4 (8.9), NVIDIA H100 (9.0)"},
        {"gpu", "A100 40", "A100 40 (8.0)"},
        {"gpu", "NVIDIA A10, 23028 MiB", "NVIDIA A10, 23028 MiB (8.6)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(WyStack) stack = wy_stack_new();
        g_autoptr(GError) error = NULL;
        wy_stack_set(stack, rows[i][0], rows[i][1], &error);
        g_assert_no_error(error);
        g_autofree char *description = wy_stack_describe(stack);
        g_assert_cmpstr(description, ==, rows[i][2]);
    }
}

static void test_refusals(void)
{
    static const char *const rows[][3] = {
        {"python", "3.1.4", "no torch for Python 3.1"},
        {"cuda", "12", "write it as 12.8"},
        {"os", "linx", "did you mean \"linux\"?"},
        {"gpu", "8.0;Voodoo", "which GPU \"Voodoo\" is"},
        {"gpu", "8,6", "give its compute capability"},
        {"gpu", ";", "give its compute capability"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(WyStack) stack = wy_stack_new();
        g_autoptr(GError) error = NULL;
        g_assert_false(wy_stack_set(stack, rows[i][0], rows[i][1], &error));
        g_assert_nonnull(strstr(error->message, rows[i][2]));
    }
}

static void test_only_another_torch_makes_condas_official(void)
{
    g_autoptr(WyStack) stack = wy_stack_new(), flags = wy_stack_new();
    wy_set(&stack->torch, "2.5.1");
    stack->foreign = true;

    g_assert_true(wy_stack_set(flags, "cuda", "12.1", NULL));
    wy_stack_overlay(stack, flags);
    g_assert_false(wy_stack_is_official(stack));

    g_assert_true(wy_stack_set(flags, "torch", "2.5.1", NULL));
    wy_stack_overlay(stack, flags);
    g_assert_true(wy_stack_is_official(stack));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/flags/spellings", test_spellings);
    g_test_add_func("/flags/refusals", test_refusals);
    g_test_add_func("/flags/over-a-foreign-torch", test_only_another_torch_makes_condas_official);
    return g_test_run();
}
