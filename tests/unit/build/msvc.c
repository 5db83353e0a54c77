/* Choosing a toolset. tests/windows enters one, from output of vswhere in full. */
#include "wheelyard/build/toolchain/msvc.h"
#include "wheelyard/build/toolchain/compiler.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>

/* The test in each toolkit's crt/host_config.h. */
#define CUDA_12_1 "#if _MSC_VER < 1910 || _MSC_VER >= 1940\n"
#define CUDA_13_0 "#if _MSC_VER < 1920 || _MSC_VER >= 1950\n"
#define CUDA_13_2 "#if _MSC_VER < 1920 || _MSC_VER >= 1960\n"

/*
 * Each word is a toolset in an installation of its own. Its last letter may mark that as a
 * preview, as incomplete, or as having only the emptied folder.
 */
static GPtrArray *install(const char *root, const char *toolsets)
{
    g_autoptr(json_t) instances = json_array();
    g_autoptr(GPtrArray) words = wy_strings_split(toolsets, " ");
    WY_EACH (const char, word, words) {
        g_autofree char *version = wy_capture("^([\\d.]+)", word);
        g_autofree char *installation = wy_path(root, word);
        g_autofree char *programs =
            wy_path(installation, "VC/Tools/MSVC", version, "bin/Hostx64/x64");
        g_autofree char *compiler = wy_path(programs, "cl.exe");
        g_assert_true(wy_folder_make(programs, NULL));
        g_assert_true(strchr(word, 'e') || wy_file_write(compiler, "", 0, NULL));
        json_array_append_new(instances, json_pack("{sssbsb}", "installationPath", installation,
                                                   "isPrerelease", strchr(word, 'p') != NULL,
                                                   "isComplete", strchr(word, 'i') == NULL));
    }
    g_autofree char *listed = wy_json_text(instances);
    return wy_msvc_toolsets(listed, NULL);
}

static void test_choice(void)
{
    static const struct {
        const char *installed, *host_config, *outcome;
    } cases[] = {
        {"14.39.33519 14.50.35717 14.44.35207", NULL, "14.50.35717"},
        {"14.39.33519 14.50.35717 14.44.35207", CUDA_13_2, "14.50.35717"},
        {"14.39.33519 14.50.35717 14.44.35207", CUDA_13_0, "14.44.35207"},
        {"14.39.33519 14.50.35717 14.40.33807", CUDA_12_1, "14.39.33519"},
        {"14.16.27023 14.20.27508", CUDA_13_0, "14.20.27508"},
        {"14.52.36101p 14.44.35207", NULL, "14.44.35207"},
        {"14.52.36101p 14.16.27023", CUDA_13_2, "14.52.36101"},
        {"14.44.35207e 14.43.34808i 14.29.30133", NULL, "14.29.30133"},
        {"14.44.35207 14.50.35717", CUDA_12_1,
         "this nvcc takes MSVC 14.10 to 14.39, but the worker has only 14.50.35717, 14.44.35207;"},
        {"14.16.27023", CUDA_13_0, "this nvcc takes MSVC 14.20 to 14.49,"},
        {"", NULL, "this worker has no C++ compiler; install the Build Tools"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WyScratch) root = wy_scratch_new(NULL);
        g_autoptr(GPtrArray) toolsets = install(root, cases[i].installed);
        g_autoptr(GError) error = NULL;
        const WyToolset *chosen = wy_msvc_choose(toolsets, cases[i].host_config, &error);
        g_autofree char *start =
            g_strndup(chosen ? chosen->version : error->message, strlen(cases[i].outcome));
        g_assert_cmpstr(start, ==, cases[i].outcome);
    }
}

static void test_odd_answers(void)
{
    static const char *const empty[] = {"[]", "[{}, 7, {\"installationPath\": 7}]",
                                        "[{\"description\": \"Ara\xe7lar\xfd\"}]"};
    for (size_t i = 0; i < G_N_ELEMENTS(empty); i++) {
        g_autoptr(GPtrArray) toolsets = wy_msvc_toolsets(empty[i], NULL);
        g_assert_cmpuint(toolsets->len, ==, 0);
    }
    g_autoptr(GError) error = NULL;
    g_assert_null(wy_msvc_toolsets("Error 0x57: Unknown parameter: utf8", &error));
    g_assert_error(error, WY_ERROR, WY_ERROR_FAILED);
}

static void assert_cuda_flags(char *torch, char *cuda, const char *for_cl, const char *for_nvcc)
{
    g_autoptr(GHashTable) env = wy_map_new();
    const WyJobSpec spec = {.target = {torch, cuda, "3.12", "windows"}};
    /* The flags do not depend on finding Visual Studio. */
    g_assert_false(
        wy_host_compiler_prepare(&(WyStageContext){.spec = &spec, .env = env}, "absent", NULL));
    g_assert_cmpstr(g_hash_table_lookup(env, "CL"), ==, for_cl);
    g_assert_cmpstr(g_hash_table_lookup(env, "NVCC_PREPEND_FLAGS"), ==, for_nvcc);
}

static void test_cuda_flags(void)
{
    assert_cuda_flags("2.8.0", "12.9", NULL, NULL);
    assert_cuda_flags("2.9.0", "13.0", NULL, "-DUSE_CUDA");
    assert_cuda_flags("2.14.1", "13.2", "/Zc:preprocessor", "-DUSE_CUDA");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/msvc/choice", test_choice);
    g_test_add_func("/msvc/odd-answers", test_odd_answers);
    g_test_add_func("/msvc/cuda-flags", test_cuda_flags);
    return g_test_run();
}
