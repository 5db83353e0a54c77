/* What a mangled name says about itself, in the Itanium scheme and in Microsoft's. */
#pragma once

#include <stdbool.h>

/* For people only. A Microsoft name gives its qualified name, without parameters. */
char *wy_symbol_demangle(const char *symbol);

/* One of torch's C shims, which make up its stable ABI. */
bool wy_symbol_is_shim(const char *symbol);
/* Defined by torch: a shim, or a name in one of its namespaces. */
bool wy_symbol_is_torch(const char *symbol);
/* Involves torch's C++ types anywhere, which ties its user to one version. */
bool wy_symbol_is_unstable(const char *symbol);
/* Its name says that it belongs to a build with CUDA. */
bool wy_symbol_is_cuda(const char *symbol);
bool wy_symbol_is_python(const char *symbol);
/* A call into NVIDIA's driver, such as cuLaunchKernel. */
bool wy_symbol_is_driver(const char *symbol);

typedef enum { WY_STRING_ABI_NONE, WY_STRING_ABI_OLD, WY_STRING_ABI_CXX11 } WyStringAbi;
extern const char *const wy_string_abi_names[];

/* Which of libstdc++'s two std::string types it mentions. */
WyStringAbi wy_symbol_string_abi(const char *symbol);
/* "_GLIBCXX_USE_CXX11_ABI=1" or "...=0". */
const char *wy_string_abi_describe(WyStringAbi abi);

/* The mangled start that every overload of the function shares, or NULL. */
char *wy_symbol_stem(const char *symbol);
