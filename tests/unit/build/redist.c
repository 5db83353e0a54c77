/* A toolkit from archives that are laid out as NVIDIA's manifests describe. */
#include "wheelyard/build/toolchain/redist.h"

#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/json.h"
#include "wheelyard/util/os/tree.h"

typedef struct {
    WyScratch *folder;
    char *site, *toolkit;
    json_t *manifest;
} Site;

static void add_archive(Site *s, const char *part, const char *const *files)
{
    g_autofree char *tree = wy_path(s->folder, "trees", part);
    g_autofree char *top = g_strconcat(part, "-linux-x86_64-11.8.89-archive", NULL);
    for (; *files; files++) {
        g_autofree char *path = wy_path(tree, top, *files);
        g_autofree char *parent = g_path_get_dirname(path);
        g_assert_true(wy_folder_make(parent, NULL) && wy_file_write(path, part, -1, NULL));
    }
    g_autofree char *name = g_strconcat(top, ".tar", NULL);
    g_autofree char *archive = wy_path(s->folder, name);
    g_assert_true(wy_tree_pack(tree, archive, NULL, NULL, NULL));
    g_autofree char *sha256 = wy_hash_file(archive, NULL);
    json_t *entry =
        json_pack("{ss ss ss}", "relative_path", name, "sha256", sha256, "size", "10240");
    json_object_set_new(s->manifest, part,
                        json_pack("{ss sO so}", "version", "11.8.89", "linux-x86_64", entry,
                                  "windows-x86_64", entry));
}

static void set_up(Site *s, const void *unused)
{
    s->folder = wy_scratch_new(NULL);
    s->site = g_strconcat("file://", s->folder, "/", NULL);
    s->toolkit = wy_path(s->folder, "toolkit");
    s->manifest = json_pack("{ss}", "release_date", "2022-10-03");
    add_archive(s, "cuda_nvcc",
                (const char *[]){"LICENSE", "bin/nvcc", "include/crt/host_config.h", NULL});
    add_archive(s, "cuda_cudart",
                (const char *[]){"LICENSE", "include/cuda.h", "lib/stubs/libcuda.so", NULL});
    add_archive(s, "cuda_nvprof", (const char *[]){"include/cuda_profiler_api.h", NULL});
    add_archive(s, "libcublas", (const char *[]){"lib/cublas.lib", "lib/x64/cublasLt.lib", NULL});
    add_archive(s, "libnpp", (const char *[]){"include/npp.h", NULL});
}

static void tear_down(Site *s, const void *unused)
{
    json_decref(s->manifest);
    g_free(s->site);
    g_free(s->toolkit);
    wy_scratch_free(s->folder);
}

static bool fetch(const Site *s, const char *os, GError **error)
{
    g_autofree char *path = wy_path(s->folder, "redistrib_11.8.0.json");
    g_autofree char *text = wy_json_text(s->manifest);
    g_autoptr(GPtrArray) parts = wy_strings_of("cuda_cudart", "libcublas");
    WY_EACH (const WyCudaComponent, component, wy_cuda_components())
        if (component->index && wy_matches("^(nvcc|nvvm|crt|profiler)$", component->index))
            wy_strings_add(parts, component->redist);
    g_assert_true(wy_file_write(path, text, -1, NULL));
    return wy_redist_fetch(s->site, "11.8.0", os, parts, s->toolkit, error);
}

static bool has(const Site *s, const char *name)
{
    g_autofree char *path = wy_path(s->toolkit, name);
    return wy_file_exists(path);
}

static void test_the_parts_merge_into_one_tree(Site *s, const void *unused)
{
    g_assert_true(fetch(s, "linux", NULL));
    g_assert_true(has(s, "bin/nvcc") && has(s, "include/cuda.h"));
    g_assert_true(has(s, "include/crt/host_config.h") && has(s, "lib64/stubs/libcuda.so"));
    g_assert_false(has(s, "include/npp.h") || has(s, ".fetching"));
}

static void test_a_part_is_found_under_its_older_name(Site *s, const void *unused)
{
    g_assert_true(fetch(s, "linux", NULL));
    g_assert_true(has(s, "include/cuda_profiler_api.h"));
}

static void test_windows_gets_import_libraries(Site *s, const void *unused)
{
    g_assert_cmpint(wy_cuda_toolkit_source("13.0", "windows", false), ==, WY_TOOLKIT_REDIST);
    g_assert_cmpint(wy_cuda_toolkit_source("12.8", "windows", false), ==, WY_TOOLKIT_REDIST);
    g_assert_cmpint(wy_cuda_toolkit_source("12.8", "linux", true), ==, WY_TOOLKIT_CONDA);
    g_assert_true(fetch(s, "windows", NULL));
    g_assert_true(has(s, "lib/x64/cublas.lib") && has(s, "lib/x64/cublasLt.lib"));
}

static void test_an_archive_must_have_its_hash(Site *s, const void *unused)
{
    json_t *entry = json_object_get(json_object_get(s->manifest, "cuda_nvcc"), "linux-x86_64");
    g_autofree char *other = wy_hash_bytes("", 0);
    json_object_set_new(entry, "sha256", json_string(other));
    g_assert_false(fetch(s, "linux", NULL));
    g_assert_false(has(s, "bin/nvcc"));
}

static void test_a_missing_part_is_named(Site *s, const void *unused)
{
    g_autoptr(GError) error = NULL;
    g_assert_false(fetch(s, "linux-aarch64", &error));
    g_assert_cmpstr(error->message, ==, "CUDA 11.8.0 has no archive of cuda_cudart for linux-sbsa");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(name) g_test_add("/redist/" #name, Site, NULL, set_up, test_##name, tear_down)
    ADD(the_parts_merge_into_one_tree);
    ADD(a_part_is_found_under_its_older_name);
    ADD(windows_gets_import_libraries);
    ADD(an_archive_must_have_its_hash);
    ADD(a_missing_part_is_named);
    return g_test_run();
}
