#include "wheelyard/compat/stack/libraries.h"

#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/data.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

typedef struct {
    char *glibc;
    GHashTable *newest; /* a series of symbol versions, such as GCC, to its newest */
} Baseline;

static const WyField system_baseline_fields[] = {
    WY_FIELD_WITH(Baseline, glibc, .required = true),
    WY_FIELD(Baseline, newest),
    {0},
};
static const WyRecordType system_baseline_type = {sizeof(Baseline), system_baseline_fields};

typedef struct {
    GPtrArray *runtime, *desktop, *python, *driver, *plain_packages, *manylinux;
    GHashTable *min_libstdcxx, *min_glibc;
} Tables;

static const WyField system_fields[] = {
    WY_FIELD(Tables, runtime),
    WY_FIELD(Tables, desktop),
    WY_FIELD(Tables, python),
    WY_FIELD(Tables, driver),
    WY_FIELD(Tables, plain_packages),
    WY_RECORDS(Tables, manylinux, system_baseline_type),
    WY_FIELD(Tables, min_libstdcxx),
    WY_FIELD(Tables, min_glibc),
    {0},
};
const WyDataTable wy_system_table = {"system.yaml",
                                     &(const WyRecordType){sizeof(Tables), system_fields}};

static const Tables *tables(void)
{
    return wy_data_table(&wy_system_table);
}

WyLibraryKind wy_library_kind(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (wy_matches("^(lib)?((c10|torch)_cuda\\w*|caffe2_nvrtc|torch_nvshmem)\\.", lower))
        return WY_LIBRARY_TORCH_CUDA;
    if (wy_matches("^(lib)?(c10|torch)_hip\\.", lower))
        return WY_LIBRARY_TORCH_ROCM;
    if (wy_matches("^(lib)?(c10|shm|torch|torch_(cpu|python|global_deps))\\.", lower))
        return WY_LIBRARY_TORCH;
    if (wy_strings_match(tables()->runtime, lower))
        return WY_LIBRARY_RUNTIME;
    if (wy_cuda_library(lower))
        return WY_LIBRARY_NVIDIA;
    if (wy_strings_match(tables()->driver, lower))
        return WY_LIBRARY_DRIVER;
    if (wy_strings_match(tables()->python, lower))
        return WY_LIBRARY_PYTHON;
    return wy_strings_match(tables()->desktop, lower) ? WY_LIBRARY_DESKTOP : WY_LIBRARY_OTHER;
}

bool wy_library_is_system(const char *name)
{
    WyLibraryKind kind = wy_library_kind(name);
    return kind >= WY_LIBRARY_RUNTIME && kind <= WY_LIBRARY_DRIVER;
}

bool wy_library_package_is_plain(const char *project)
{
    return wy_strings_match(tables()->plain_packages, project);
}

static void raise_minimum(char **minimum, const char *name, const char *prefix, GHashTable *implied)
{
    wy_version_raise(minimum,
                     g_str_has_prefix(name, prefix) && !g_hash_table_contains(implied, name)
                         ? name + strlen(prefix)
                         : g_hash_table_lookup(implied, name));
}

void wy_library_raise_minimums(const WyBinary *binary, char **glibc, char **libstdcxx)
{
    WY_EACH (const WyImports, group, binary->import_groups) {
        if (!wy_imports_are_required(group))
            continue;
        if (!group->version) {
            WY_EACH (const char, name, group->names)
                wy_version_raise(libstdcxx, g_hash_table_lookup(tables()->min_libstdcxx, name));
        } else if (wy_library_kind(group->library) == WY_LIBRARY_RUNTIME) {
            raise_minimum(glibc, group->version, "GLIBC_", tables()->min_glibc);
            raise_minimum(libstdcxx, group->version, "GLIBCXX_", tables()->min_libstdcxx);
        }
    }
}

/* The oldest baseline that has a symbol version such as GCC_12.0.0; NULL if none has. */
static const Baseline *baseline_for(const char *version)
{
    const GPtrArray *baselines = tables()->manylinux;
    const Baseline *last = baselines->pdata[baselines->len - 1];
    g_autoptr(GPtrArray) parts = wy_captures("^([A-Z]+)_([\\d.]+)$", version);
    if (!parts || !g_hash_table_contains(last->newest, parts->pdata[1]))
        return baselines->pdata[0];
    WY_EACH (const Baseline, baseline, baselines)
        if (wy_version_compare(parts->pdata[2],
                               g_hash_table_lookup(baseline->newest, parts->pdata[1])) <= 0)
            return baseline;
    return NULL;
}

char *wy_library_manylinux(const GPtrArray *binaries, char **cause)
{
    g_autofree char *glibc = NULL;
    g_autofree char *libstdcxx = NULL;
    g_autoptr(GPtrArray) versions = wy_strings_new();
    WY_EACH (const WyBinary, binary, binaries) {
        wy_library_raise_minimums(binary, &glibc, &libstdcxx);
        WY_EACH (const WyImports, group, binary->import_groups)
            if (group->version && wy_imports_are_required(group) &&
                wy_library_kind(group->library) == WY_LIBRARY_RUNTIME)
                wy_strings_add(versions, group->version);
    }
    wy_strings_addf(versions, "GLIBCXX_%s", libstdcxx ? libstdcxx : "0");

    g_autofree char *minimum = wy_version_prefix(glibc, 2);
    wy_version_raise(&minimum, baseline_for("")->glibc);
    WY_EACH (const char, version, versions) {
        const Baseline *baseline = baseline_for(version);
        if (cause && (!baseline || wy_version_compare(baseline->glibc, minimum) > 0))
            wy_set(cause, version);
        if (!baseline)
            return NULL;
        wy_version_raise(&minimum, baseline->glibc);
    }
    return g_steal_pointer(&minimum);
}
