/* The steps of the build stage. Each fails as a WyStageRunner does. */
#pragma once

#include "wheelyard/build/launcher/launcher.h"
#include "wheelyard/build/toolchain/torch_check.h"

/* A Python with the cell's torch, and with what the matrix and pyproject.toml require. */
char *wy_build_python_provide(WyStageContext *context, GError **error);
/* Whether the build has a script of its own that may edit or replace what is installed there. */
bool wy_build_may_change_python(const WyStageContext *context);
/* Gives it what the backend has `asked` for too. The stage's Python may then be another. */
bool wy_build_python_extend(WyStageContext *context, const GPtrArray *asked, GError **error);
/* Runs an action of workers/build.py, and records the adjustments that it made. */
json_t *wy_build_python_ask(WyStageContext *context, const WyStep *step, const char *action,
                            const json_t *question, GError **error);

/* Puts the toolkit, the host compiler and build.env in the stage's variables, and records them. */
bool wy_build_compilers_set_up(WyStageContext *context, const WyTorchCheck *torch_check,
                               GError **error);

/* Adds the profile of the stage's torch to its outputs, if the stage is to make a wheel. */
bool wy_build_output_profile(WyStageContext *context, const WyTorchCheck *torch_check,
                             GError **error);

/* Makes each Python of the stage see the cell's GPUs, and no finished wheel on the network. */
bool wy_backend_adjust_pythons(WyStageContext *context, GError **error);
/* In these two, `asked` gathers the requirements that come to light while the backend runs. */
bool wy_backend_meet_requirements(WyStageContext *context, GPtrArray *asked, GError **error);
/* Builds the wheel into `folder`, and returns its path. */
char *wy_backend_build(WyStageContext *context, GPtrArray *asked, const char *folder,
                       GError **error);

/* Runs the preflight, if build.preflight calls for one. The source is left as it was. */
bool wy_preflight_run(WyStageContext *context, GPtrArray *asked, GError **error);

/* For the attempt that links: lets idle workers help, if there are files enough. */
bool wy_build_invite_help(WyStageContext *context, GError **error);
/* For a helper, in place of the preflight and the build. */
bool wy_build_help(WyStageContext *context, GPtrArray *asked, GError **error);

/* The paths of the project's files that end so. */
GPtrArray *wy_build_files(const WyStageContext *context, const char *suffix);
/* A file's text; empty if it cannot be read. `name` may be a whole path. */
char *wy_build_text(const char *folder, const char *name);
/* Fails if a recorded compile searches a submodule that is empty. */
bool wy_build_check_submodules(WyStageContext *context, const GPtrArray *compiles);
/* Why a build compiled no CUDA file, and what to do about it. */
char *wy_build_why_no_kernel(const WyStageContext *context);
/* Adds what to do to the reason of a failure, if it is of a kind that a matrix can mend. */
void wy_build_add_advice(WyStageContext *context);
