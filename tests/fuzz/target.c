#include "target.h"

#include "wheelyard/compat/verdict/audit.h"
#include "wheelyard/util/base/file.h"

#include <string.h>

FILE *fuzz_open(const uint8_t *data, size_t size)
{
    FILE *file = fmemopen((void *)data, size, "rb");
    g_assert_nonnull(file);
    return file;
}

GPtrArray *fuzz_split(const uint8_t *data, size_t size)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t start = 0, at = 0; at <= size; at++)
        if (at == size || data[at] == '\f') {
            g_ptr_array_add(parts, g_bytes_new(data + start, at - start));
            start = at + 1;
        }
    return parts;
}

char *fuzz_write(const WyScratch *folder, const char *name, const char *data, size_t size)
{
    char *path = wy_path(folder, name);
    g_autofree char *parent = g_path_get_dirname(path);
    g_assert_true(wy_folder_make(parent, NULL) &&
                  g_file_set_contents_full(path, data, (gssize)size, 0, 0600, NULL));
    return path;
}

void fuzz_judge(const WyManifest *manifest)
{
    g_autoptr(WyManifest) stored = wy_record_copy(&wy_manifest_type, manifest);
    g_assert_nonnull(stored);
    wy_manifest_trim(stored);

    bool windows = wy_equal(stored->needs.os, "windows");
    WyBuildConfig config = {"2.13.0", "13.0", "3.12", windows ? "windows" : "linux"};
    g_autoptr(WyStack) stack = wy_stack_of_build_config(&config);
    wy_stack_add_gpu(stack, "9.0", "9.0");
    wy_set(&stack->driver, "580.65.06");
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(NULL);
    g_autoptr(WyVerdict) verdict = wy_verdict_judge(stored, stack, NULL, profile_set);
    g_assert_cmpuint(verdict->reasons->len, >, 0);

    g_autoptr(GPtrArray) none = wy_strings_new();
    g_autoptr(GPtrArray) sentences = wy_strings_new();
    WyAuditTerms terms = {&config, .gpu_archs = none, .glibc = "2.28", .skip_load = none};
    wy_audit(stored, &terms, profile_set, sentences, sentences);
}

void fuzz_judge_stack(const WyStack *stack, const WyEvidence *evidence)
{
    g_autofree char *json = wy_replace(
        "{'filename': 'a.whl', 'tags': ['cp312-cp312-linux_x86_64'], 'requires': ['torch==2.13.0'],"
        " 'binaries': [{'path': 'a/_C.so', 'machine': 'x86_64',"
        " 'needed': ['libc10.so', 'libcudart.so.13'],"
        " 'import_groups': [{'names': ['_ZN3c104cuda9SetDeviceEab', 'cuTensorMapEncodeTiled']}],"
        " 'gpu_code': {'cubin': ['8.0'], 'ptx': ['8.0'], 'ptx_version': '9.0'}}]}",
        "'", "\"");
    g_autoptr(WyManifest) manifest = wy_record_from_text(&wy_manifest_type, json, NULL);
    wy_needs_sum(&manifest->needs, manifest->binaries);
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(NULL);
    g_autoptr(WyVerdict) verdict = wy_verdict_judge(manifest, stack, evidence, profile_set);
    g_assert_cmpuint(verdict->reasons->len, >, 0);
}

void fuzz_binary(const uint8_t *data, size_t size, const char *magic, const char *name)
{
    if (size < strlen(magic) || memcmp(data, magic, strlen(magic)) != 0)
        return;
    g_autoptr(FILE) file = fuzz_open(data, size);
    g_autoptr(GError) error = NULL;
    WyBinary *binary = wy_binary_read(file, name, &error);
    g_assert_true(!binary != !error);
    if (!binary)
        return;

    g_autoptr(WyManifest) manifest = wy_manifest_new();
    manifest->filename = g_strdup(name);
    g_ptr_array_add(manifest->binaries, binary);
    wy_needs_sum(&manifest->needs, manifest->binaries);
    fuzz_judge(manifest);
    WY_EACH (const char, symbol, binary->exports) {
        g_free(wy_symbol_demangle(symbol));
        g_free(wy_symbol_stem(symbol));
    }
}
