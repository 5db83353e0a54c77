#include "wheelyard/compat/binary/symbol.h"

#include "wheelyard/util/base/text.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEMANGLED_BYTES 65536
#define ITANIUM_TORCH "(?:2at|3c10|4c10d|5torch|6caffe2)"
#define MICROSOFT_TORCH "(?:at|c10|c10d|torch|caffe2)"

const char *const wy_string_abi_names[] = {"none", "old", "cxx11", NULL};

/* "?name@Class@space@@..." lists its scopes inside out. "??0" and "??1" build and destroy. */
static char *demangle_microsoft(const char *symbol)
{
    g_autoptr(GPtrArray) parts = wy_captures("^\\?(\\?[01])?((?:[A-Za-z_]\\w*@)+)@", symbol);
    if (!parts)
        return g_strdup(symbol);
    g_autoptr(GPtrArray) scopes = wy_strings_split(parts->pdata[2], "@");
    GString *name = g_string_new(NULL);
    WY_EACH (const char, scope, scopes)
        g_string_prepend(g_string_prepend(name, scope_index ? "::" : ""), scope);
    if (*(char *)parts->pdata[1])
        g_string_append_printf(name, "::%s%s", wy_equal(parts->pdata[1], "?1") ? "~" : "",
                               (char *)scopes->pdata[0]);
    return g_string_free(name, false);
}

typedef struct {
    GString *name;
    jmp_buf too_long;
} Demangling;

/* Back references let a short symbol spell a name of gigabytes. The demangler holds no memory. */
static void append_or_give_up(const char *piece, size_t size, void *context)
{
    Demangling *demangling = context;
    if (demangling->name->len + size > MAX_DEMANGLED_BYTES)
        longjmp(demangling->too_long, 1);
    g_string_append_len(demangling->name, piece, (gssize)size);
}

static bool demangle_itanium(const char *symbol, GString *name)
{
    Demangling demangling = {name};
    if (setjmp(demangling.too_long))
        return false;
    return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI, append_or_give_up,
                                      &demangling);
}

char *wy_symbol_demangle(const char *symbol)
{
    if (*symbol == '?')
        return demangle_microsoft(symbol);
    g_autoptr(GString) name = g_string_new(NULL);
    return wy_replace(
        demangle_itanium(symbol, name) ? name->str : symbol,
        "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >",
        "std::__cxx11::string");
}

bool wy_symbol_is_shim(const char *symbol)
{
    return g_str_has_prefix(symbol, "aoti_torch_") || g_str_has_prefix(symbol, "torch_");
}

bool wy_symbol_is_torch(const char *symbol)
{
    return wy_symbol_is_shim(symbol) ||
           wy_matches("^_Z(?:T[VISHW]|GV)?Z?N[KRO]*" ITANIUM_TORCH "|^(?:_Z\\d+)?THP[A-Z]"
                      "|^_ZN8pybind116detail11type_casterIN" ITANIUM_TORCH
                      "|^\\?.*?@" MICROSOFT_TORCH "@@",
                      symbol);
}

bool wy_symbol_is_unstable(const char *symbol)
{
    return wy_matches("^_Z.*N[KRO]*" ITANIUM_TORCH "(?!6stable|10headeronly)"
                      "|^\\?.*(?<!stable|headeronly)@" MICROSOFT_TORCH "@@",
                      symbol);
}

bool wy_symbol_is_cuda(const char *symbol)
{
    return wy_matches("(?i)cuda|cudnn|cublas|cusparse|cusolver|nccl|nvshmem", symbol);
}

bool wy_symbol_is_python(const char *symbol)
{
    return g_str_has_prefix(symbol + (*symbol == '_'), "Py");
}

bool wy_symbol_is_driver(const char *symbol)
{
    return g_str_has_prefix(symbol, "cu") && g_ascii_isupper(symbol[2]);
}

WyStringAbi wy_symbol_string_abi(const char *symbol)
{
    if (!g_str_has_prefix(symbol, "_Z"))
        return WY_STRING_ABI_NONE;
    if (strstr(symbol, "7__cxx11") || strstr(symbol, "B5cxx11"))
        return WY_STRING_ABI_CXX11;
    if (!strstr(symbol, "Ss"))
        return WY_STRING_ABI_NONE;
    /* "Ss" is the old string only where it is not part of an identifier. */
    g_autofree char *plain = wy_symbol_demangle(symbol);
    return wy_matches("std::(string\\b|basic_string<)", plain) ? WY_STRING_ABI_OLD
                                                               : WY_STRING_ABI_NONE;
}

const char *wy_string_abi_describe(WyStringAbi abi)
{
    return abi == WY_STRING_ABI_OLD ? "_GLIBCXX_USE_CXX11_ABI=0" : "_GLIBCXX_USE_CXX11_ABI=1";
}

char *wy_symbol_stem(const char *symbol)
{
    if (*symbol == '?')
        return wy_capture("^(.*?@@)", symbol);
    g_autofree char *start = wy_capture("^(_ZN?K?)\\d", symbol);
    if (!start)
        return NULL;

    /* The qualified name is a run of identifiers, each behind its length. */
    const char *at = symbol + strlen(start);
    do {
        char *identifier;
        size_t length = strtoul(at, &identifier, 10);
        if (length > strlen(identifier))
            return NULL;
        at = identifier + length;
    } while (strchr(start, 'N') && g_ascii_isdigit(*at));
    if ((*at == 'C' || *at == 'D') && g_ascii_isdigit(at[1]))
        at += 2;
    return g_strndup(symbol, (size_t)(at - symbol));
}
