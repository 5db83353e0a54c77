/* The compilers of a build. `toolkit` is the folder of the cell's, or NULL for a CPU cell. */
#pragma once

#include "wheelyard/build/toolchain/torch_check.h"

/* On Linux, sets CC and CXX to a GCC that suits torch, the toolkit and build.glibc. */
bool wy_compiler_choose(WyStageContext *context, const WyTorchCheck *torch_check,
                        const char *toolkit, GError **error);

/*
 * Makes the host compiler ready in the stage's variables, and names it in the result's environment.
 * On Windows that means entering Visual Studio.
 */
bool wy_host_compiler_prepare(WyStageContext *context, const char *toolkit, GError **error);

/* Bundles outside libraries into the wheel, and gives the path of the new one. */
char *wy_repair_wheel(WyStageContext *context, const WyTorchCheck *torch_check, const char *wheel,
                      GError **error);
