/* Where a smoke test on Windows differs. */
#pragma once

#include "wheelyard/build/runner/stage_context.h"

/* Python seeks no DLL along PATH or in CUDA_PATH, but torch and many packages do. */
void wy_windows_hide_toolkits(WyStageContext *context);

/* If the step failed with error 126 or 127, makes the result's reason name what is missing. */
void wy_windows_explain_failure(WyStageContext *context, const char *what, const WyManifest *wheel);
