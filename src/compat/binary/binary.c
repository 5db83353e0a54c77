#include "wheelyard/compat/binary/binary.h"

#include "wheelyard/compat/binary/symbol.h"
#include "wheelyard/util/formats/version.h"

#include <stdlib.h>
#include <string.h>

static const WyField wy_gpu_code_fields[] = {
    WY_FIELD(WyGpuCode, cubin),
    WY_FIELD(WyGpuCode, ptx),
    WY_FIELD(WyGpuCode, ptx_version),
    {0},
};
WY_DEFINE_RECORD(WyGpuCode, wy_gpu_code);

static const WyField wy_imports_fields[] = {
    WY_FIELD(WyImports, library),
    WY_FIELD(WyImports, version),
    WY_FIELD(WyImports, weak),
    WY_FIELD(WyImports, delayed),
    WY_FIELD(WyImports, unused),
    WY_FIELD(WyImports, names),
    {0},
};
WY_DEFINE_RECORD(WyImports, wy_imports);

bool wy_imports_are_required(const WyImports *group)
{
    return !group->weak && !group->delayed && !group->unused;
}

static const char *const format_names[] = {"elf", "pe", NULL};

static const WyField wy_binary_fields[] = {
    WY_FIELD(WyBinary, path),
    WY_ENUM(WyBinary, format, format_names),
    WY_FIELD(WyBinary, machine),
    WY_FIELD(WyBinary, program),
    WY_FIELD(WyBinary, soname),
    WY_FIELD(WyBinary, needed),
    WY_FIELD(WyBinary, rpath),
    WY_RECORDS(WyBinary, import_groups, wy_imports_type),
    WY_FIELD(WyBinary, exports),
    WY_FIELD(WyBinary, versions),
    WY_FIELD(WyBinary, forwarders),
    WY_FIELD(WyBinary, first_ordinal),
    WY_FIELD(WyBinary, ordinal_count),
    WY_STRUCT(WyBinary, gpu_code, wy_gpu_code_type),
    WY_RECORDS(WyBinary, narrower_gpu_code, wy_gpu_code_type),
    WY_FIELD(WyBinary, assertions),
    {0},
};
WY_DEFINE_RECORD(WyBinary, wy_binary);

bool wy_gpu_code_is_empty(const WyGpuCode *code)
{
    return code->cubin->len + code->ptx->len == 0;
}

static int compare_archs(const void *a, const void *b)
{
    long x = strtol(a, NULL, 10), y = strtol(b, NULL, 10);
    return x == y ? strcmp(a, b) : WY_ORDER(x, y);
}

static void merge_archs(GPtrArray *into, const GPtrArray *more)
{
    WY_EACH (const char, arch, more)
        wy_strings_add_once(into, arch);
    wy_list_sort(into, compare_archs);
}

void wy_gpu_code_merge(WyGpuCode *into, const WyGpuCode *more)
{
    merge_archs(into->cubin, more->cubin);
    merge_archs(into->ptx, more->ptx);
    wy_version_raise(&into->ptx_version, more->ptx_version);
}

char *wy_gpu_code_describe(const WyGpuCode *code)
{
    g_autoptr(GPtrArray) words = wy_strings_new();
    wy_strings_extend(words, code->cubin);
    WY_EACH (const char, arch, code->ptx)
        wy_strings_addf(words, "%s+PTX", arch);
    return words->len ? wy_strings_join(words, " ") : g_strdup("none");
}

char *wy_binary_name(const WyBinary *binary)
{
    g_autofree char *name = g_path_get_basename(binary->path);
    if (binary->format == WY_BINARY_PE)
        return g_ascii_strdown(name, -1);
    return g_strdup(binary->soname ? binary->soname : name);
}

bool wy_binary_goes_by(const WyBinary *binary, const char *name)
{
    const char *slash = strrchr(binary->path, '/');
    const char *file = slash ? slash + 1 : binary->path;
    if (binary->format == WY_BINARY_PE)
        return g_ascii_strcasecmp(file, name) == 0;
    return g_str_equal(file, name) || wy_equal(binary->soname, name);
}

static int compare_with_item(const void *key, const void *item)
{
    return strcmp(key, *(const char *const *)item);
}

bool wy_binary_exports(const WyBinary *binary, const char *symbol)
{
    if (*symbol == '#') {
        int64_t ordinal = g_ascii_strtoll(symbol + 1, NULL, 10);
        return ordinal >= binary->first_ordinal &&
               ordinal - binary->first_ordinal < binary->ordinal_count;
    }
    const GPtrArray *exports = binary->exports;
    return exports->len &&
           bsearch(symbol, exports->pdata, exports->len, sizeof(char *), compare_with_item);
}

GPtrArray *wy_binary_imports(const WyBinary *binary)
{
    GPtrArray *names = wy_strings_new();
    WY_EACH (const WyImports, group, binary->import_groups)
        wy_strings_extend(names, group->names);
    wy_strings_sort(names);
    return names;
}

guint wy_binary_count_torch_imports(const WyBinary *binary)
{
    guint count = 0;
    WY_EACH (const WyImports, group, binary->import_groups)
        WY_EACH (const char, symbol, group->names)
            count += wy_symbol_is_torch(symbol);
    return count;
}

char *wy_binary_origin_folder(const WyBinary *binary, const char *rpath)
{
    g_autofree char *rest = wy_capture("^\\$(?:ORIGIN|\\{ORIGIN\\})(.*)", rpath);
    g_autofree char *origin = g_path_get_dirname(binary->path);
    return rest ? g_strconcat(origin, rest, NULL) : NULL;
}

const WyBinary *wy_binaries_find(const GPtrArray *binaries, const char *name)
{
    WY_EACH (const WyBinary, binary, binaries)
        if (wy_binary_goes_by(binary, name))
            return binary;
    return NULL;
}

bool wy_binaries_export(const GPtrArray *binaries, const char *symbol)
{
    WY_EACH (const WyBinary, binary, binaries)
        if (wy_binary_exports(binary, symbol))
            return true;
    return false;
}
