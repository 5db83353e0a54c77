/* The host compiler of a build: the one that compiles whatever is not for the GPU. */
#pragma once

#include "wheelyard/build/runner/stage_context.h"

/*
 * Makes it ready in the stage's variables, and names it in the result's environment. On Windows
 * that means entering Visual Studio. `toolkit` is the folder of the cell's, or NULL.
 */
bool wy_host_compiler_prepare(WyStageContext *context, const char *toolkit, GError **error);
