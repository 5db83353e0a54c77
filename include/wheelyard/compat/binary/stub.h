/* Shared libraries made without a compiler, which a worker need not have. */
#pragma once

#include "wheelyard/util/base/list.h"

#include <stdint.h>

/* The bytes of an x64 DLL in which each of these procedures only returns `result`. */
GString *wy_stub_dll(const char *name, const GPtrArray *procedures, uint32_t result);
/* The same for Linux on x86_64, or with `arm` on aarch64. The linker takes it too. */
GString *wy_stub_elf(const char *name, const GPtrArray *functions, uint16_t result, bool arm);
