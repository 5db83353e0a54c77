#include "wheelyard/compat/wheel/abi_range.h"

#include "wheelyard/util/formats/version.h"

/* The stable ABI's only private names, which its macros expand to. */
#define STABLE_PRIVATE_NAMES                                                                       \
    "^_Py(_(Dealloc|IncRef|DecRef|SetRefcnt|(None|True|False|NotImplemented)Struct|"               \
    "EllipsisObject|(Va)?BuildValue_SizeT|CheckRecursiveCall|NegativeRefcount|RefTotal|"           \
    "SwappedOp)|Arg_\\w+_SizeT|Err_BadInternalCall|Object_(Call(Function|Method)_SizeT|"           \
    "GC_(New|NewVar|Resize)|New|NewVar)|State_AddModule|ThreadState_(Init|Prealloc)|"              \
    "Weakref_\\w+Type)$"

static const char *const span_names[] = {"one", "newer", "any", NULL};
static const WyField wy_reach_fields[] = {
    WY_ENUM(WyReach, python, span_names),
    WY_ENUM(WyReach, torch, span_names),
    WY_FIELD(WyReach, torch_pin),
    WY_FIELD(WyReach, stable_abi),
    {0},
};
WY_DEFINE_RECORD(WyReach, wy_reach);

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
static WySpan python_span(const WyBinary *binary, const GPtrArray *imports, bool tagged_abi3)
{
    if (wy_matches("\\.cp(ython-)?3\\d+[^/]*$", binary->path))
        return WY_SPAN_ONE;
    WY_EACH (const char, needed, binary->needed)
        if (wy_matches("(?i)^(lib)?python3\\.?\\d", needed))
            return WY_SPAN_ONE;

    bool uses_python = false;
    WY_EACH (const char, symbol, imports) {
        if (!wy_symbol_is_python(symbol))
            continue;
        if (wy_matches("^(_|PyUnstable_)", symbol) && !wy_matches(STABLE_PRIVATE_NAMES, symbol))
            return WY_SPAN_ONE;
        uses_python = true;
    }
    if (tagged_abi3 || g_str_has_suffix(binary->path, ".abi3.so"))
        return WY_SPAN_NEWER;
    return uses_python ? WY_SPAN_ONE : WY_SPAN_ANY;
}

static WySpan torch_span(const GPtrArray *imports)
{
    WySpan span = WY_SPAN_ANY;
    WY_EACH (const char, symbol, imports)
        if (wy_symbol_is_shim(symbol))
            span = WY_SPAN_NEWER;
        else if (wy_symbol_is_torch(symbol) || wy_symbol_is_unstable(symbol))
            return WY_SPAN_ONE;
    return span;
}

WyReach *wy_reach_of(const WyManifest *manifest)
{
    WyReach *reach = wy_reach_new();
    *reach = (WyReach){WY_SPAN_ANY, WY_SPAN_ANY, wy_manifest_torch_pin(manifest)};
    bool tagged_abi3 = is_tagged_abi3(manifest);
    WY_EACH (const WyBinary, binary, manifest->binaries) {
        g_autoptr(GPtrArray) imports = wy_binary_imports(binary);
        WySpan python = python_span(binary, imports, tagged_abi3), torch = torch_span(imports);
        reach->python = MIN(reach->python, python);
        reach->torch = MIN(reach->torch, torch);
    }
    return reach;
}

static bool name_admits(const WyWheelName *name, const char *python)
{
    g_autoptr(GPtrArray) tags = wy_wheel_name_tags(name);
    WY_EACH (const char, tag, tags)
        if (wy_tag_admits_python(tag, python))
            return true;
    return false;
}

bool wy_reach_name_admits(const char *filename, const char *python)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, NULL);
    return name && name_admits(name, python);
}

bool wy_reach_tags_admit(const char *tags, const char *python)
{
    g_auto(GStrv) parts = g_strsplit(tags, "-", 3);
    return name_admits(&(WyWheelName){.python = parts[0], parts[1], parts[2]}, python);
}

static bool covers_python(WySpan span, const char *filename, const char *built, const char *other)
{
    if (wy_equal(built, other) || (span != WY_SPAN_ONE && wy_reach_name_admits(filename, other)))
        return true;
    bool free_threaded = g_str_has_suffix(built, "t") || g_str_has_suffix(other, "t");
    return span == WY_SPAN_NEWER && !free_threaded && wy_version_compare(other, built) > 0;
}

static bool covers_torch(const WyReach *reach, const char *built, const char *other)
{
    int order = wy_version_compare(other, built);
    bool is_stable = reach->stable_abi && reach->torch != WY_SPAN_ONE;
    return order == 0 || (order > 0 && is_stable &&
                          (!reach->torch_pin || wy_specifier_admits(reach->torch_pin, other)));
}

bool wy_reach_covers(const WyReach *reach, const char *filename, const WyTarget *built_for,
                     const WyTarget *other)
{
    return wy_equal(built_for->os, other->os) && wy_equal(built_for->cuda, other->cuda) &&
           wy_equal(built_for->variant, other->variant) &&
           wy_equal(built_for->torch_source, other->torch_source) &&
           covers_python(reach->python, filename, built_for->python, other->python) &&
           covers_torch(reach, built_for->torch, other->torch);
}

void wy_reach_narrow(WyWheelName *name, const char *python)
{
    g_autofree char *digits = wy_replace(python, ".", "");
    wy_setf(&name->abi, "cp%s", digits);
    wy_take(&name->python, wy_replace(name->abi, "t", ""));
}

char *wy_reach_name(const WyReach *reach, const char *filename, const char *python)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, NULL);
    if (!name || (reach->python != WY_SPAN_ONE && name_admits(name, python)))
        return g_strdup(filename);
    wy_reach_narrow(name, python);
    return wy_wheel_name_format(name);
}
