/* A DLL made without a compiler, which a worker that only tests need not have. */
#pragma once

#include "wheelyard/util/base/list.h"

#include <stdint.h>

/* The bytes of an x64 DLL in which each of these procedures only returns `result`. */
GString *wy_stub_dll(const char *name, const GPtrArray *procedures, uint32_t result);
