/* Changes an environment with its pip, or else with uv, so that it works or is left as it was. */
#pragma once

#include "wheelyard/compat/resolver/which.h"
#include "wheelyard/compat/stack/probe.h"

typedef struct {
    char *project;
    char *extras; /* as they are written after a name; or NULL */
    char *path, *sha256;
    char *url; /* where it came from, for `pip freeze` to show; NULL if that would give a secret
                  away */
} WyPlannedWheel;
WY_DECLARE_RECORD(WyPlannedWheel, wy_planned_wheel);

typedef struct {
    GPtrArray *wheels;       /* WyPlannedWheel: each replaces any copy of its project */
    GPtrArray *requirements; /* what else the installer is given, such as a pin of torch */
    GPtrArray *reinstalls;   /* requirements that are installed anew, though they are met */
    char *index;             /* a further index, for torch; or NULL */
    GPtrArray *imports;      /* the modules that must import afterwards, after torch */
    bool may_change_torch;   /* otherwise a plan that would replace an installed torch is refused */
    bool keep;               /* a failed import undoes nothing */

    /* wy_install_resolve() sets these. */
    WyInstaller installer;
    GPtrArray *changes; /* WyChange: each project that is installed, with its versions or NULL */
} WyInstallPlan;
WY_DECLARE_RECORD(WyInstallPlan, wy_install_plan);

/* Whether the environment has pip. */
bool wy_install_has_pip(const WyProbe *probe);

/* Asks the installer what it would do, and changes nothing. */
bool wy_install_resolve(WyInstallPlan *plan, const WyProbe *probe, GError **error);

/*
 * Carries out a resolved plan, showing the installer's complaints on standard error. If the
 * installer fails or is interrupted, that is an error. If an import fails, `problem` is set to the
 * reason. Either way every file that was added is removed, and every file that was replaced is put
 * back.
 */
bool wy_install_apply(const WyInstallPlan *plan, const WyProbe *probe, char **problem,
                      GError **error);
