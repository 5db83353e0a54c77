/* Python environments, which uv makes and fills. */
#pragma once

#include "wheelyard/build/runner/stage_context.h"

typedef enum { WY_VENV_LINKED, WY_VENV_COPIED } WyVenvFiles;

/* Makes an environment at `folder` with the cell's Python and torch, and `requirements`. */
bool wy_venv_make(WyStageContext *context, const char *folder, const GPtrArray *requirements,
                  WyVenvFiles files, GError **error);
/* Installs into the stage's environment, leaving torch as it is. */
bool wy_venv_install(WyStageContext *context, const GPtrArray *requirements, GError **error);
/* An empty environment that sees the packages of the worker's installed Python. */
bool wy_venv_overlay(WyStageContext *context, const char *folder, GError **error);

/* Runs uv. A requirement that cannot be met is `fault`'s; any other trouble is the farm's. */
bool wy_stage_uv(WyStageContext *context, const GPtrArray *arguments, WyFault fault,
                 GError **error);
/* The same for what the stage can do without. Only the log tells of a failure. */
void wy_stage_uv_try(const WyStageContext *context, const GPtrArray *arguments);

/* Lays out the farm's own wheels that are among the job's inputs, for uv to prefer. */
bool wy_venv_add_farm_wheels(WyStageContext *context, GError **error);

/* What decides an environment beside its requirements, as an entry's `origin`; or NULL. */
char *wy_venv_origin(const WyStageContext *context);

/* Gives a new environment the bytecode that a cached one has of the very same files, if any. */
void wy_venv_reuse_bytecode(const WyStageContext *context, const char *folder);
