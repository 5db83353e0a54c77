/* A failed command's output, and the line that explains it. */
#include "wheelyard/compat/doctor/failure.h"

#include "wheelyard/compat/doctor/diagnosis.h"
#include "wheelyard/util/base/limits.h"

#include <string.h>

#define NINJA_STOPS                                                                                \
    "ninja: build stopped: subcommand failed.\n"                                                   \
    "Traceback (most recent call last):\n"                                                         \
    "  File \"cpp_extension.py\", line 2506, in _run_ninja_build\n"                                \
    "RuntimeError: Error compiling objects for extension\n"

#define NO_COMPILE " (the source does not compile or link with this torch, toolkit or compiler)"

typedef struct {
    const char *name, *output, *line;
} Example;

static const Example examples[] = {
    {"nothing", " \n", "it printed nothing"},
    {"last-line", "one\ntwo\n\n", "two"},
    {"memory", "c++: fatal error: Killed signal terminated program cc1plus\n" NINJA_STOPS,
     "c++: fatal error: Killed signal terminated program cc1plus (the compiler ran out of memory)"},
    {"architecture", "nvcc fatal   : Unsupported gpu architecture 'compute_120'\n" NINJA_STOPS,
     "nvcc fatal : Unsupported gpu architecture 'compute_120' (the toolkit does not know that GPU "
     "architecture)"},
    {"host-compiler",
     "host_config.h:143:2: error: #error -- unsupported GNU version!\n" NINJA_STOPS,
     "host_config.h:143:2: error: #error -- unsupported GNU version! (the host compiler's version "
     "does not suit the toolkit or torch)"},
    {"cuda",
     "RuntimeError:\nThe detected CUDA version (12.8) mismatches the version that was used to "
     "compile\nPyTorch (13.0). Please make sure to use the same CUDA versions.\n",
     "The detected CUDA version (12.8) mismatches the version that was used to compile PyTorch "
     "(13.0). Please make sure to use the same CUDA versions. (nvcc is of another CUDA version "
     "than torch)"},
    {"first-of-gcc",
     "a.cpp:1:1: warning: unused\n\033[1ma.cpp:7:3: \033[31merror:\033[0m 'x' was not declared\n"
     "a.cpp:9:1: error: expected ';'\n" NINJA_STOPS,
     "a.cpp:7:3: error: 'x' was not declared" NO_COMPILE},
    {"nvcc", "csrc/k.cu(12): error: identifier \"y\" is undefined\n" NINJA_STOPS,
     "csrc/k.cu(12): error: identifier \"y\" is undefined" NO_COMPILE},
    {"msvc", "C:\\My Code\\a.cpp(4): error C2065: 'x': undeclared identifier\r\n" NINJA_STOPS,
     "C:\\My Code\\a.cpp(4): error C2065: 'x': undeclared identifier" NO_COMPILE},
    {"linker",
     "/usr/bin/ld: cannot find -lcudart\ncollect2: error: ld returned 1 exit status\n" NINJA_STOPS,
     "/usr/bin/ld: cannot find -lcudart (the CUDA toolkit that the build found is not whole; it "
     "lacks cudart)"},
    {"header", "a.cpp:2:10: fatal error: cusparse.h: No such file or directory\n" NINJA_STOPS,
     "a.cpp:2:10: fatal error: cusparse.h: No such file or directory (the CUDA toolkit that the "
     "build found is not whole; it lacks cusparse.h)"},
    {"module",
     "Traceback (most recent call last):\nModuleNotFoundError: No module named 'einops'\n",
     "ModuleNotFoundError: No module named 'einops' (a module is not installed)"},
    {"symbol", "ImportError: _C.so: undefined symbol: _ZN3c104cuda9SetDeviceEi\n",
     "ImportError: _C.so: undefined symbol: _ZN3c104cuda9SetDeviceEi (the binary needs "
     "c10::cuda::SetDevice(int) from torch)"},
    {"last-exception", "KeyError: 'a'\n\nDuring handling\n\nAssertionError: 2 != 3\nexit 1\n",
     "AssertionError: 2 != 3"},
    {"warning-is-no-cause",
     "x.py:3: UserWarning: libpng.so.16: cannot open shared object file\nValueError: bad shape\n",
     "ValueError: bad shape"},
};

static void test_example(const void *data)
{
    const Example *example = data;
    g_autofree char *line = wy_failure_explain(example->output);
    g_assert_cmpstr(line, ==, example->line);
}

static void test_long_path_leaves_room_for_the_words(void)
{
    g_autofree char *folder = g_strnfill(WY_MAX_REASON_CHARS, 'd');
    g_autofree char *output = g_strdup_printf("/%s/csrc/a.cpp:7:3: error: no such thing\n", folder);
    g_autofree char *line = wy_failure_explain(output);
    g_assert_cmpstr(line, ==, "csrc/a.cpp:7:3: error: no such thing" NO_COMPILE);
}

static void test_every_cause_has_advice(void)
{
    for (WyCause cause = WY_CAUSE_UNKNOWN + 1; cause < WY_CAUSE_COUNT; cause++) {
        g_autoptr(WyDiagnosis) diagnosis = wy_diagnosis_new();
        wy_diagnosis_conclude(diagnosis, WY_CAUSES(cause));
        g_autofree char *advice = wy_strings_join(diagnosis->advice, "\n");
        g_assert_cmpuint(diagnosis->fixes->len, >, 0);
        g_assert_null(strstr(advice, "(null)"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *path = g_strconcat("/failure/", examples[i].name, NULL);
        g_test_add_data_func(path, &examples[i], test_example);
    }
    g_test_add_func("/failure/long-path", test_long_path_leaves_room_for_the_words);
    g_test_add_func("/failure/advice", test_every_cause_has_advice);
    return g_test_run();
}
