/* conda-forge's GCC has libiberty without its headers. This declares what wheelyard calls. */
#pragma once

#include <stddef.h>

enum { DMGL_PARAMS = 1, DMGL_ANSI = 2 };

int cplus_demangle_v3_callback(const char *symbol, int options,
                               void (*append)(const char *text, size_t size, void *context),
                               void *context);
