/* The launcher's decisions about a command line. tests/build/stages runs the compilers. */
#include "../../../src/build/launcher/command.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>

static WyCompilerCommand *parse(const char *line)
{
    g_autoptr(GPtrArray) argv = wy_strings_split(line, " ");
    return wy_compiler_command_parse(argv);
}

static void assert_words(GPtrArray *given, const char *separator, const char *expected)
{
    g_autoptr(GPtrArray) words = given;
    g_autofree char *joined = wy_strings_join(words, separator);
    g_assert_cmpstr(joined, ==, expected);
}

#define SM(n) " -gencode arch=compute_" #n ",code=sm_" #n
#define PTX(n) " -gencode=arch=compute_" #n ",code=compute_" #n
#define CELL "7.5 8.0 9.0 12.0+PTX"

static void test_architectures(void)
{
    static const struct {
        const char *options, *cell, *built;
        int local;
    } cases[] = {
        {"", CELL, CELL},
        {SM(52) SM(70) PTX(70), CELL, CELL},
        {"-arch=native", CELL, CELL},
        {"-arch all-major", CELL, CELL},
        {"--gpu-architecture=all", CELL, CELL},
        {"-arch=sm_70 -Xptxas -arch=sm_90", "8.0", "8.0"},
        /* Nothing older than the package's oldest, in any spelling. */
        {SM(90) SM(80), CELL, "8.0 9.0 12.0+PTX"},
        {"--generate-code=arch=compute_80,code=[compute_80,sm_80]", CELL, "8.0 9.0 12.0+PTX"},
        {"--generate-code arch=compute_80,code=\\\"sm_86,sm_89\\\"", CELL, "9.0 12.0+PTX"},
        {"-arch compute_75 -code sm_80,sm_86", CELL, "8.0 9.0 12.0+PTX"},
        {"--gpu-architecture sm_80", CELL, "8.0 9.0 12.0+PTX"},
        {SM(89) SM(90), "8.0", "8.9"},
        /* The build machine's GPU says nothing of the code. */
        {"-arch=sm_90", CELL, CELL, 90},
        {SM(80) SM(90), CELL, "8.0 9.0 12.0+PTX", 80},
        /* Suffixes. */
        {SM(90a), CELL, "9.0a", 90},
        {"-arch=sm_90a", "8.0", "9.0a+PTX"},
        {SM(90a), "9.0+PTX", "9.0a+PTX"},
        {SM(90a) SM(100a) SM(120a), "8.0 9.0 10.3 12.0", "9.0a 12.0a"},
        {SM(100f), "9.0 10.0 10.3 12.0", "10.0f 10.3f"},
        {SM(80) SM(90a), CELL, "8.0 9.0a 12.0+PTX"},
        {SM(80) SM(120a), "8.0 12.0+PTX", "8.0 12.0+PTX 12.0a"},
        {SM(80) SM(120a) PTX(120a), "8.0 12.0+PTX", "8.0 12.0a+PTX"},
        {SM(80) SM(90), "9.0a", "9.0a"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line = g_strconcat("nvcc -c k.cu ", cases[i].options, NULL);
        g_autoptr(WyCompilerCommand) command = parse(line);
        g_autoptr(GPtrArray) cell = wy_strings_split(cases[i].cell, " ");
        g_autoptr(GArray) own = wy_gpu_targets_of(command);
        g_autoptr(GArray) wanted = wy_gpu_targets_from_archs(cell);
        g_autoptr(GArray) chosen = wy_gpu_targets_choose(own, wanted, cases[i].local);
        wy_gpu_targets_set(command, chosen);
        g_autoptr(GArray) named = wy_gpu_targets_of(command);
        g_test_message("%s", line);
        assert_words(wy_gpu_targets_archs(named), " ", cases[i].built);
    }
}

static void test_standards(void)
{
    static const char *const cases[][2] = {
        {"g++ a.cpp -std=c++17", "g++ a.cpp -std=c++20"},
        {"gcc a.cpp --std=gnu++1z", "gcc a.cpp --std=gnu++20"},
        {"g++ a.cpp -std=c++20 -std=c++98", "g++ a.cpp -std=c++20 -std=c++20"},
        {"g++ a.cpp", "g++ -std=gnu++20 a.cpp"},
        {"g++ a.cpp -std=c++2a"},
        {"g++ a.cpp -std=c++23 -DFLAGS=-std=c++11"},
        {"gcc a.c -std=c11"},
        {"gcc a.c"},
        {"gcc a.c -std=c++17"},
        {"gcc -x c a.cpp"},
        {"gcc -x c++ a.c -std=c++14", "gcc -x c++ a.c -std=c++20"},
        {"nvcc k.cu -std c++17", "nvcc k.cu -std c++20"},
        {"nvcc k.cu --std=c++14 -Xcompiler -fPIC,-std=c++14,-O2",
         "nvcc k.cu --std=c++20 -Xcompiler -fPIC,-std=c++20,-O2"},
        {"nvcc k.cu -Xcompiler=/std:c++17", "nvcc -std=c++20 k.cu -Xcompiler=/std:c++20"},
        {"nvcc a.c"},
        {"cl /c a.cpp /std:c++17 /Foa.obj", "cl /c a.cpp /std:c++20 /Foa.obj"},
        {"cl.exe /c /Tpa.c /link x.lib", "cl.exe /std:c++20 /c /Tpa.c /link x.lib"},
        {"cl /c a.cpp -std:c++latest"},
        {"cl /c /Tca.c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WyCompilerCommand) command = parse(cases[i][0]);
        bool raised = wy_cxx_standard_raise(command, 2020, 2017);
        assert_words(wy_compiler_command_argv(command), " ", cases[i][raised]);
        g_assert_true(raised == (cases[i][1] != NULL));
    }
    g_autoptr(WyCompilerCommand) command = parse("g++ a.cpp");
    g_assert_false(wy_cxx_standard_raise(command, 2017, 2020));
}

static void test_response_files(void)
{
    wy_file_write("outer.rsp", "-I\"C:\\My Files\\\\\" -DA=\\\"b\\\"\r\n-optf inner.rsp", -1, NULL);
    wy_file_write("inner.rsp", "-arch=sm_80 k.cu", -1, NULL);
    g_autoptr(WyCompilerCommand) nvcc = parse("nvcc --options-file=outer.rsp -optf absent");
    assert_words(wy_compiler_command_argv(nvcc), "|",
                 "nvcc|-IC:\\My Files\\|-DA=\"b\"|k.cu|-optf|absent|-arch=sm_80");
    g_assert_cmpint(nvcc->language, ==, WY_LANGUAGE_CUDA);

    wy_file_write("gcc.rsp", "'a b' c\\ d \"e\\\"f\"", -1, NULL);
    g_autoptr(WyCompilerCommand) gcc = parse("gcc @gcc.rsp");
    assert_words(wy_compiler_command_argv(gcc), "|", "gcc|a b|c d|e\"f");

    wy_file_write("cl.rsp", "\xff\xfe/\0c\0 \0\xfc\0", 10, NULL);
    g_autoptr(WyCompilerCommand) cl = parse("cl @cl.rsp");
    assert_words(wy_compiler_command_argv(cl), "|", "cl|/c|ü");

    wy_file_write("loop.rsp", "@loop.rsp", -1, NULL);
    g_autoptr(WyCompilerCommand) loop = parse("gcc @loop.rsp");
    assert_words(wy_compiler_command_argv(loop), "|", "gcc|@loop.rsp");

    g_autoptr(GPtrArray) odd = wy_strings_of("x", "a b\\", "\\\"", "it's", "", "\\\\c\\d");
    for (WyDriver driver = WY_DRIVER_GCC; driver <= WY_DRIVER_CL; driver++) {
        g_autoptr(GPtrArray) packed = wy_response_pack(driver, odd, "packed.rsp", NULL);
        assert_words(wy_response_expand(driver, packed), "|", "x|a b\\|\\\"|it's||\\\\c\\d");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(WyScratch) scratch = wy_scratch_new(NULL);
    g_assert_cmpint(g_chdir(scratch), ==, 0);
    g_autoptr(GPtrArray) sources = wy_strings_of("a.c", "a.cpp", "k.cu");
    WY_EACH (const char, source, sources)
        wy_file_write(source, "", 0, NULL);
    g_test_add_func("/launcher/architectures", test_architectures);
    g_test_add_func("/launcher/standards", test_standards);
    g_test_add_func("/launcher/response-files", test_response_files);
    return g_test_run();
}
