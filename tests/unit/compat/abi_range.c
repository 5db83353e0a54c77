/* Which cells a wheel can serve, by its binaries. */
#include "wheelyard/compat/wheel/abi_range.h"

#define ABI3 "demo-1-cp39-abi3-linux_x86_64.whl"
#define PY3 "demo-1-py3-none-linux_x86_64.whl"
#define PLAIN "demo-1-cp311-cp311-linux_x86_64.whl"

static WyAbiRange *range_of(const char *filename, const char *path, const char *imports,
                            const char *needed, const char *requires)
{
    g_autoptr(WyManifest) manifest = wy_manifest_new();
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, NULL);
    g_autoptr(GPtrArray) tags = wy_wheel_name_tags(name);
    g_autoptr(GPtrArray) symbols = wy_strings_split(imports, " ");
    WyBinary *binary = wy_binary_new();
    WyImports *group = wy_imports_new();
    binary->path = g_strdup(path);
    wy_strings_add(binary->needed, needed ? needed : "libc.so.6");
    wy_strings_extend(group->names, symbols);
    g_ptr_array_add(binary->import_groups, group);
    g_ptr_array_add(manifest->binaries, binary);
    wy_strings_extend(manifest->tags, tags);
    wy_strings_add(manifest->requires, requires ? requires : "torch");
    return wy_abi_range_of(manifest);
}

static void test_pythons(void)
{
    /* Each is built with Python 3.11. The tags are those that it gets there, or NULL for none. */
    static const struct {
        const char *filename, *path, *imports, *needed, *python, *tags;
    } cases[] = {
        {ABI3, "_C.abi3.so", "PyModule_Create2 _Py_Dealloc", NULL, "3.13", "cp39-abi3"},
        {ABI3, "_C.abi3.so", "PyModule_Create2", NULL, "3.10", "cp39-abi3"},
        {ABI3, "_C.pyd", "PyModule_Create2", "python3.dll", "3.13", "cp39-abi3"},
        {ABI3, "_C.abi3.so", "PyModule_Create2", NULL, "3.14t", NULL},
        {ABI3, "_C.abi3.so", "_PyObject_GetDictPtr", NULL, "3.13", NULL},
        {ABI3, "_C.abi3.so", "_PyObject_GetDictPtr", NULL, "3.11", "cp311-cp311"},
        {ABI3, "_C.cpython-311-x86_64-linux-gnu.so", "PyModule_Create2", NULL, "3.13", NULL},
        {ABI3, "_C.pyd", "PyModule_Create2", "python311.dll", "3.13", NULL},
        {PLAIN, "_C.abi3.so", "PyModule_Create2", NULL, "3.13", "cp313-cp313"},
        {PLAIN, "_C.abi3.so", "PyModule_Create2", NULL, "3.10", NULL},
        {PLAIN, "_C.so", "PyModule_Create2", NULL, "3.13", NULL},
        {PLAIN, "_ops.so", "malloc", NULL, "3.13", NULL},
        {PLAIN, "_ops.abi3.so", "malloc", NULL, "3.13", "cp313-cp313"},
        {PY3, "_ops.so", "malloc", NULL, "3.10", "py3-none"},
        {PY3, "_ops.so", "malloc", NULL, "3.14t", "py3-none"},
        {PY3, "_ops.so", "malloc", "libpython3.11.so.1.0", "3.10", NULL},
    };
    const WyBuildConfig built = {"2.13.0", "13.0", "3.11", "linux"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WyAbiRange) range =
            range_of(cases[i].filename, cases[i].path, cases[i].imports, cases[i].needed, NULL);
        const WyBuildConfig other = {"2.13.0", "13.0", (char *)cases[i].python, "linux"};
        g_autofree char *name = wy_abi_range_covers(range, cases[i].filename, &built, &other)
                                    ? wy_abi_range_name(range, cases[i].filename, other.python)
                                    : NULL;
        g_autofree char *tags = name ? wy_capture("^demo-1-(.+)-linux", name) : NULL;
        g_assert_cmpstr(tags, ==, cases[i].tags);
    }
}

static void test_torches(void)
{
    /* Each is built with torch 2.13.0 for CUDA 13.0. */
    static const struct {
        const char *imports, *requires, *torch, *cuda;
        bool stable_abi, covers;
    } cases[] = {
        {"malloc", NULL, "2.14.1", "13.0", false, false},
        {"malloc", NULL, "2.14.1", "13.0", true, true},
        {"malloc", NULL, "2.12.1", "13.0", true, false},
        {"malloc", NULL, "2.14.1", "13.2", true, false},
        {"malloc", "torch==2.13.0", "2.14.1", "13.0", true, false},
        {"aoti_torch_empty_strided", NULL, "2.14.1", "13.0", true, true},
        {"aoti_torch_empty_strided", NULL, "2.14.1", "13.0", false, false},
        {"aoti_torch_empty_strided", NULL, "2.12.1", "13.0", true, false},
        {"aoti_torch_empty_strided _ZN2at15get_num_threadsEv", NULL, "2.14.1", "13.0", true, false},
        {"THPVariableClass", NULL, "2.14.1", "13.0", true, false},
    };
    const WyBuildConfig built = {"2.13.0", "13.0", "3.11", "linux"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WyAbiRange) range =
            range_of(PLAIN, "_C.so", cases[i].imports, NULL, cases[i].requires);
        range->stable_abi = cases[i].stable_abi;
        const WyBuildConfig other = {(char *)cases[i].torch, (char *)cases[i].cuda, "3.11",
                                     "linux"};
        g_assert_cmpint(wy_abi_range_covers(range, PLAIN, &built, &other), ==, cases[i].covers);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/abi-range/pythons", test_pythons);
    g_test_add_func("/abi-range/torches", test_torches);
    return g_test_run();
}
