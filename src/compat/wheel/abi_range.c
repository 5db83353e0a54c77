#include "wheelyard/compat/wheel/abi_range.h"

#include "wheelyard/util/formats/version.h"

/* The stable ABI's only private names, which its macros expand to. */
#define STABLE_PRIVATE_NAMES                                                                       \
    "^_Py(_(Dealloc|IncRef|DecRef|SetRefcnt|(None|True|False|NotImplemented)Struct|"               \
    "EllipsisObject|(Va)?BuildValue_SizeT|CheckRecursiveCall|NegativeRefcount|RefTotal|"           \
    "SwappedOp)|Arg_\\w+_SizeT|Err_BadInternalCall|Object_(Call(Function|Method)_SizeT|"           \
    "GC_(New|NewVar|Resize)|New|NewVar)|State_AddModule|ThreadState_(Init|Prealloc)|"              \
    "Weakref_\\w+Type)$"

static const char *const extent_names[] = {"one", "newer", "any", NULL};
static const WyField wy_abi_range_fields[] = {
    WY_ENUM(WyAbiRange, python, extent_names),
    WY_ENUM(WyAbiRange, torch, extent_names),
    WY_FIELD(WyAbiRange, torch_pin),
    WY_FIELD(WyAbiRange, stable_abi),
    {0},
};
WY_DEFINE_RECORD(WyAbiRange, wy_abi_range);

static bool is_tagged_abi3(const WyManifest *manifest)
{
    WY_EACH (const char, tag, manifest->tags)
        if (wy_matches("-abi3t?-", tag))
            return true;
    return false;
}

/*
 * A name alone cannot prove the stable ABI, since other builds may import only what is in it and
 * still depend on a layout. So a binary must both say that it is abi3, and do nothing to belie it.
 */
static WyAbiExtent python_extent(const WyBinary *binary, const GPtrArray *imports, bool tagged_abi3)
{
    if (wy_matches("\\.cp(ython-)?3\\d+[^/]*$", binary->path))
        return WY_ABI_EXTENT_ONE;
    WY_EACH (const char, needed, binary->needed)
        if (wy_matches("(?i)^(lib)?python3\\.?\\d", needed))
            return WY_ABI_EXTENT_ONE;

    bool uses_python = false;
    WY_EACH (const char, symbol, imports) {
        if (!wy_symbol_is_python(symbol))
            continue;
        if (wy_matches("^(_|PyUnstable_)", symbol) && !wy_matches(STABLE_PRIVATE_NAMES, symbol))
            return WY_ABI_EXTENT_ONE;
        uses_python = true;
    }
    if (tagged_abi3 || g_str_has_suffix(binary->path, ".abi3.so"))
        return WY_ABI_EXTENT_NEWER;
    return uses_python ? WY_ABI_EXTENT_ONE : WY_ABI_EXTENT_ANY;
}

static WyAbiExtent torch_extent(const GPtrArray *imports)
{
    WyAbiExtent extent = WY_ABI_EXTENT_ANY;
    WY_EACH (const char, symbol, imports)
        if (wy_symbol_is_shim(symbol))
            extent = WY_ABI_EXTENT_NEWER;
        else if (wy_symbol_is_torch(symbol) || wy_symbol_is_unstable(symbol))
            return WY_ABI_EXTENT_ONE;
    return extent;
}

WyAbiRange *wy_abi_range_of(const WyManifest *manifest)
{
    WyAbiRange *range = wy_abi_range_new();
    *range = (WyAbiRange){WY_ABI_EXTENT_ANY, WY_ABI_EXTENT_ANY, wy_manifest_torch_pin(manifest)};
    bool tagged_abi3 = is_tagged_abi3(manifest);
    WY_EACH (const WyBinary, binary, manifest->binaries) {
        g_autoptr(GPtrArray) imports = wy_binary_imports(binary);
        WyAbiExtent python = python_extent(binary, imports, tagged_abi3),
                    torch = torch_extent(imports);
        range->python = MIN(range->python, python);
        range->torch = MIN(range->torch, torch);
    }
    return range;
}

static bool name_admits(const WyWheelName *name, const char *python)
{
    g_autoptr(GPtrArray) tags = wy_wheel_name_tags(name);
    WY_EACH (const char, tag, tags)
        if (wy_tag_admits_python(tag, python))
            return true;
    return false;
}

bool wy_abi_range_name_admits(const char *filename, const char *python)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, NULL);
    return name && name_admits(name, python);
}

bool wy_abi_range_tags_admit(const char *tags, const char *python)
{
    g_auto(GStrv) parts = g_strsplit(tags, "-", 3);
    return name_admits(&(WyWheelName){.python = parts[0], parts[1], parts[2]}, python);
}

static bool covers_python(WyAbiExtent extent, const char *filename, const char *built,
                          const char *other)
{
    if (wy_equal(built, other) ||
        (extent != WY_ABI_EXTENT_ONE && wy_abi_range_name_admits(filename, other)))
        return true;
    bool free_threaded = g_str_has_suffix(built, "t") || g_str_has_suffix(other, "t");
    return extent == WY_ABI_EXTENT_NEWER && !free_threaded && wy_version_compare(other, built) > 0;
}

static bool covers_torch(const WyAbiRange *range, const char *built, const char *other)
{
    int order = wy_version_compare(other, built);
    bool is_stable = range->stable_abi && range->torch != WY_ABI_EXTENT_ONE;
    return order == 0 || (order > 0 && is_stable &&
                          (!range->torch_pin || wy_specifier_admits(range->torch_pin, other)));
}

bool wy_abi_range_covers(const WyAbiRange *range, const char *filename,
                         const WyBuildConfig *built_for, const WyBuildConfig *other)
{
    return wy_equal(built_for->os, other->os) && wy_equal(built_for->cuda, other->cuda) &&
           wy_equal(built_for->variant, other->variant) &&
           wy_equal(built_for->torch_source, other->torch_source) &&
           covers_python(range->python, filename, built_for->python, other->python) &&
           covers_torch(range, built_for->torch, other->torch);
}

void wy_abi_range_narrow(WyWheelName *name, const char *python)
{
    g_autofree char *digits = wy_replace(python, ".", "");
    wy_setf(&name->abi, "cp%s", digits);
    wy_take(&name->python, wy_replace(name->abi, "t", ""));
}

char *wy_abi_range_name(const WyAbiRange *range, const char *filename, const char *python)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, NULL);
    if (!name || (range->python != WY_ABI_EXTENT_ONE && name_admits(name, python)))
        return g_strdup(filename);
    wy_abi_range_narrow(name, python);
    return wy_wheel_name_format(name);
}
