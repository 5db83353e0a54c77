#include "wheelyard/compat/wheel/manifest.h"

#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/libraries.h"
#include "wheelyard/compat/torch/profile_set.h"
#include "wheelyard/util/formats/version.h"

static const char *const torch_abi_names[] = {"none", "stable", "cxx", NULL};

static const WyField wy_needs_fields[] = {
    WY_FIELD(WyNeeds, os),
    WY_FIELD(WyNeeds, arch),
    WY_FIELD(WyNeeds, min_glibc),
    WY_FIELD(WyNeeds, min_libstdcxx),
    WY_ENUM(WyNeeds, string_abi, wy_string_abi_names),
    WY_FIELD(WyNeeds, passes_strings),
    WY_ENUM(WyNeeds, torch_abi, torch_abi_names),
    WY_FIELD(WyNeeds, min_torch),
    WY_STRUCT(WyNeeds, gpu_code, wy_gpu_code_type),
    WY_FIELD(WyNeeds, cuda_runtime),
    WY_FIELD(WyNeeds, driver_call),
    WY_FIELD(WyNeeds, min_driver),
    {0},
};
WY_DEFINE_RECORD(WyNeeds, wy_needs);

static void add_import(WyNeeds *needs, const char *symbol, GPtrArray *shims)
{
    if (wy_symbol_is_shim(symbol))
        wy_strings_add(shims, symbol);
    else if (wy_symbol_is_unstable(symbol))
        needs->torch_abi = WY_TORCH_ABI_CXX;

    /* Strings that go to torch settle the ABI. A bundled library may use the other for itself. */
    WyStringAbi abi = needs->passes_strings ? WY_STRING_ABI_NONE : wy_symbol_string_abi(symbol);
    if (abi) {
        needs->passes_strings = wy_symbol_is_torch(symbol);
        needs->string_abi = needs->passes_strings ? abi : MAX(abi, needs->string_abi);
    }

    if (wy_symbol_is_driver(symbol) &&
        wy_version_compare(wy_cuda_call_since(symbol),
                           needs->driver_call ? wy_cuda_call_since(needs->driver_call) : NULL) > 0)
        wy_set(&needs->driver_call, symbol);
}

static void add_binary(WyNeeds *needs, const WyBinary *binary)
{
    g_autofree char *name = wy_binary_name(binary);
    if (!needs->os) {
        needs->os = g_strdup(binary->format == WY_BINARY_PE ? "windows" : "linux");
        needs->arch = g_strdup(binary->machine);
    }
    wy_library_raise_minimums(binary, &needs->min_glibc, &needs->min_libstdcxx);
    if (!wy_cuda_library(name))
        wy_gpu_code_merge(&needs->gpu_code, &binary->gpu_code);

    WY_EACH (const char, needed, binary->needed) {
        g_autofree char *major = wy_cuda_library_major(needed);
        if (major && (!needs->cuda_runtime || wy_version_compare(major, needs->cuda_runtime) < 0))
            wy_set(&needs->cuda_runtime, major);
    }
}

static bool exports_all(const WyProfile *profile, const GPtrArray *symbols)
{
    WY_EACH (const char, symbol, symbols)
        if (!wy_profile_exports(profile, symbol, NULL))
            return false;
    return true;
}

/* The atlas's Windows builds have no CUDA shims, so Linux speaks for both. */
static char *oldest_torch_with(const GPtrArray *shims)
{
    WY_EACH (const WyProfile, profile, wy_atlas_profiles())
        if (wy_equal(profile->os, "linux") && exports_all(profile, shims))
            return wy_version_prefix(profile->torch, 2);
    return NULL;
}

/* As in a wheel with a binary for each torch, of which only one has to suit. */
static bool passes_both_strings(const WyNeeds *needs, const GPtrArray *binaries)
{
    WyStringAbi other =
        needs->string_abi == WY_STRING_ABI_OLD ? WY_STRING_ABI_CXX11 : WY_STRING_ABI_OLD;
    WY_EACH (const WyBinary, binary, binaries)
        WY_EACH (const WyImports, group, binary->import_groups)
            WY_EACH (const char, symbol, group->names)
                if (wy_symbol_string_abi(symbol) == other && wy_symbol_is_torch(symbol))
                    return true;
    return false;
}

void wy_needs_sum(WyNeeds *needs, const GPtrArray *binaries)
{
    g_autoptr(GPtrArray) shims = wy_strings_new();
    WY_EACH (const WyBinary, binary, binaries) {
        if (binary->program)
            continue;
        add_binary(needs, binary);
        WY_EACH (const WyImports, group, binary->import_groups)
            WY_EACH (const char, symbol, group->names)
                if (wy_imports_are_required(group) && !wy_binaries_export(binaries, symbol))
                    add_import(needs, symbol, shims);
    }
    if (needs->passes_strings && binaries->len > 1 && passes_both_strings(needs, binaries)) {
        needs->passes_strings = false;
        needs->string_abi = WY_STRING_ABI_NONE;
    }
    if (needs->torch_abi == WY_TORCH_ABI_NONE && shims->len > 0) {
        needs->torch_abi = WY_TORCH_ABI_STABLE;
        needs->min_torch = oldest_torch_with(shims);
    }

    bool windows = wy_equal(needs->os, "windows");
    wy_version_raise(&needs->min_driver, wy_cuda_driver_for_runtime(needs->cuda_runtime, windows));
    if (needs->driver_call)
        wy_version_raise(&needs->min_driver, wy_cuda_driver_for_toolkit(
                                                 wy_cuda_call_since(needs->driver_call), windows));
}
