/* CUDA toolkits, and a stand-in for the driver. */
#pragma once

#include "wheelyard/build/runner/stage_context.h"

/* The folder of a toolkit for the cell: an installed one, or one that is fetched into the cache. */
char *wy_toolkit_provide(WyStageContext *context, GError **error);
/* "13.0", or NULL if the folder has no working nvcc. */
char *wy_toolkit_version(const char *folder);
/* What a toolkit's nvcc prints for one option; NULL if it does not work. */
char *wy_toolkit_ask(const char *folder, const char *option);
/* Its crt/host_config.h, which says what host compilers it takes. */
GString *wy_toolkit_host_config(const char *folder, GError **error);

/* The driver's file name on the cell's OS. */
const char *wy_driver_name(const WyStageContext *context);
/* Writes a library of that name, in which each of these calls only says that it is a stub. */
bool wy_driver_stub_write(const WyStageContext *context, const GPtrArray *calls, const char *path,
                          GError **error);
