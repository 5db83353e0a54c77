#include "wheelyard/compat/stack/cuda.h"

#include "wheelyard/compat/stack/data.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

typedef struct {
    char *cuda, *linux_driver, *windows_driver, *ptx;
} Pairing;

static const WyField cuda_pairing_fields[] = {
    WY_FIELD_WITH(Pairing, cuda, .required = true),
    WY_FIELD_WITH(Pairing, linux_driver, .required = true),
    WY_FIELD(Pairing, windows_driver),
    WY_FIELD(Pairing, ptx),
    {0},
};
static const WyRecordType cuda_pairing_type = {sizeof(Pairing), cuda_pairing_fields};

static const WyField cuda_library_fields[] = {
    WY_FIELD_WITH(WyCudaLibrary, stem, .required = true),
    WY_FIELD_WITH(WyCudaLibrary, package, .required = true),
    WY_FIELD(WyCudaLibrary, follows_cuda),
    {0},
};
static const WyRecordType cuda_library_type = {sizeof(WyCudaLibrary), cuda_library_fields};

static const WyField cuda_component_fields[] = {
    WY_FIELD(WyCudaComponent, index),
    WY_FIELD(WyCudaComponent, conda),
    WY_FIELD(WyCudaComponent, redist),
    WY_FIELD(WyCudaComponent, usual),
    {0},
};
static const WyRecordType cuda_component_type = {sizeof(WyCudaComponent), cuda_component_fields};

typedef struct {
    GPtrArray *toolkits, *runtimes, *libraries, *components;
    GHashTable *calls, *redist_releases;
    char *redist_site;
} Tables;

static const WyField table_fields[] = {
    WY_RECORDS(Tables, toolkits, cuda_pairing_type),
    WY_RECORDS(Tables, runtimes, cuda_pairing_type),
    WY_RECORDS(Tables, libraries, cuda_library_type),
    WY_RECORDS(Tables, components, cuda_component_type),
    WY_FIELD(Tables, calls),
    WY_FIELD(Tables, redist_releases),
    WY_FIELD(Tables, redist_site),
    {0},
};
static const WyRecordType tables_type = {sizeof(Tables), table_fields};
const WyDataTable wy_cuda_table = {"cuda.yaml", &tables_type};
const WyDataTable wy_driver_calls_table = {"driver-calls.yaml", &tables_type};

static const Tables *tables(void)
{
    return wy_data_table(&wy_cuda_table);
}

/* From the newest row that is not past `version`: a true lower bound for what the table lacks. */
static const char *driver_up_to(const GPtrArray *rows, const char *version, bool by_ptx,
                                bool windows)
{
    const char *driver = NULL;
    WY_EACH (const Pairing, row, rows) {
        int order = wy_version_compare(by_ptx ? row->ptx : row->cuda, version);
        if (order <= 0)
            driver = windows ? row->windows_driver : row->linux_driver;
        if (order >= 0)
            break;
    }
    return driver;
}

const char *wy_cuda_driver_for_runtime(const char *cuda, bool windows)
{
    return driver_up_to(tables()->runtimes, cuda, false, windows);
}

const char *wy_cuda_driver_for_toolkit(const char *cuda, bool windows)
{
    return driver_up_to(tables()->toolkits, cuda, false, windows);
}

const char *wy_cuda_driver_for_ptx(const char *ptx_version, bool windows)
{
    return driver_up_to(tables()->toolkits, ptx_version, true, windows);
}

const char *wy_cuda_call_since(const char *symbol)
{
    const Tables *loaded = wy_data_table(&wy_driver_calls_table);
    /* Each call has twins for per-thread default streams. */
    g_autofree char *call = wy_substitute("_pt(ds|sz)$", symbol, "");
    return g_hash_table_lookup(loaded->calls, call);
}

WyToolkitSource wy_cuda_toolkit_source(const char *cuda, const char *os, bool conda)
{
    bool is_linux = g_str_has_prefix(os, "linux"), is_archived = wy_cuda_redist_release(cuda);
    if (wy_version_compare(cuda, "13") >= 0)
        return is_archived && !is_linux ? WY_TOOLKIT_REDIST : WY_TOOLKIT_INDEX;
    if (wy_version_compare(cuda, "12") >= 0 && is_linux)
        return conda ? WY_TOOLKIT_CONDA : WY_TOOLKIT_NOWHERE;
    return is_archived ? WY_TOOLKIT_REDIST : WY_TOOLKIT_NOWHERE;
}

const char *wy_cuda_redist_release(const char *cuda)
{
    return g_hash_table_lookup(tables()->redist_releases, cuda);
}

const char *wy_cuda_redist_site(void)
{
    return tables()->redist_site;
}

const GPtrArray *wy_cuda_components(void)
{
    return tables()->components;
}

const WyCudaLibrary *wy_cuda_library(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    bool is_elf = g_str_has_prefix(lower, "lib");
    /* A package's own module may be called cudnn_ops.pyd or libnccl_ext.abi3.so. */
    if (is_elf ? strstr(lower, ".cpython-") || strstr(lower, ".abi3")
               : !g_str_has_suffix(lower, ".dll"))
        return NULL;
    const char *stem = lower + (is_elf ? strlen("lib") : 0);
    WY_EACH (const WyCudaLibrary, library, tables()->libraries)
        if (g_str_has_prefix(stem, library->stem))
            return library;
    return NULL;
}

char *wy_cuda_library_major(const char *name)
{
    const WyCudaLibrary *library = wy_cuda_library(name);
    if (!library || !library->follows_cuda)
        return NULL;
    /* libcudart.so.11.0, cudart64_110.dll, cublas64_12.dll, nvJitLink_120_0.dll */
    return wy_capture("(?i)(?:\\.so\\.|64_|link_)(1\\d|[89])", name);
}
