#include "wheelyard/stack/libraries.h"

#include "wheelyard/base/version.h"
#include "wheelyard/base/yaml.h"
#include "wheelyard/stack/cuda.h"

#include <string.h>

typedef struct {
    char *glibc, *libstdcxx;
} Baseline;
WY_DECLARE_RECORD(Baseline, system_baseline);

static const WyField system_baseline_fields[] = {
    WY_FIELD(Baseline, glibc),
    WY_FIELD(Baseline, libstdcxx),
    {0},
};
WY_DEFINE_RECORD(Baseline, system_baseline);

typedef struct {
    GPtrArray *runtime, *desktop, *python, *driver, *manylinux;
    GHashTable *libstdcxx_floors, *glibc_floors;
} Tables;

static const Tables *tables(void)
{
    static const WyField fields[] = {
        WY_FIELD(Tables, runtime),
        WY_FIELD(Tables, desktop),
        WY_FIELD(Tables, python),
        WY_FIELD(Tables, driver),
        WY_RECORDS(Tables, manylinux, system_baseline_type),
        WY_FIELD(Tables, libstdcxx_floors),
        WY_FIELD(Tables, glibc_floors),
        {0},
    };
    static const WyRecordType type = {sizeof(Tables), fields};
    static const Tables *loaded;
    if (!loaded)
        loaded = wy_yaml_read_embedded("data/system.yaml", &type);
    return loaded;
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

static void raise_floor(char **floor, const char *name, const char *prefix, GHashTable *implied)
{
    wy_version_raise(floor, g_str_has_prefix(name, prefix) && !g_hash_table_contains(implied, name)
                                ? name + strlen(prefix)
                                : g_hash_table_lookup(implied, name));
}

void wy_library_raise_floors(const WyBinary *binary, char **glibc, char **libstdcxx)
{
    WY_EACH (const WyImports, group, binary->import_groups) {
        if (!wy_imports_are_required(group))
            continue;
        if (!group->version) {
            WY_EACH (const char, name, group->names)
                wy_version_raise(libstdcxx, g_hash_table_lookup(tables()->libstdcxx_floors, name));
        } else if (wy_library_kind(group->library) == WY_LIBRARY_RUNTIME) {
            raise_floor(glibc, group->version, "GLIBC_", tables()->glibc_floors);
            raise_floor(libstdcxx, group->version, "GLIBCXX_", tables()->libstdcxx_floors);
        }
    }
}

char *wy_library_manylinux(const char *glibc, const char *libstdcxx)
{
    WY_EACH (const Baseline, baseline, tables()->manylinux)
        if (wy_version_compare(libstdcxx, baseline->libstdcxx) <= 0)
            return wy_version_compare(glibc, baseline->glibc) > 0 ? wy_version_prefix(glibc, 2)
                                                                  : g_strdup(baseline->glibc);
    return NULL;
}
