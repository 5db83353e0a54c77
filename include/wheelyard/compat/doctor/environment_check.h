/* Judges what is installed in an environment against its torch, from the files alone. */
#pragma once

#include "wheelyard/compat/doctor/diagnosis.h"
#include "wheelyard/compat/stack/probe.h"
#include "wheelyard/compat/verdict/verdict.h"

/* Where a distribution was installed from. All zeros means that nobody recorded it. */
typedef struct {
    bool index;    /* by its name */
    char *folder;  /* from this source folder, which is still there */
    bool editable; /* and it is imported from there */
} WyOrigin;
WY_DECLARE_RECORD(WyOrigin, wy_origin);

/* An installed distribution that links torch. */
typedef struct {
    char *project, *version;
    GPtrArray *modules; /* its top-level ones */
    WyOrigin origin;
    char *cuda; /* the major version that it was built for, or NULL */
    WyVerdict *verdict;
    WyCause cause;    /* unknown unless it is incompatible, or made for another torch */
    GPtrArray *fixes; /* WyFix: alternatives, from the best */
} WyExtension;
WY_DECLARE_RECORD(WyExtension, wy_extension);

typedef struct {
    GPtrArray *torch_faults; /* why torch itself cannot load or use the GPUs, as sentences */
    WyCause torch_cause;
    GPtrArray *lost_libraries; /* the names of those that torch needs and lacks */
    GPtrArray *extensions;     /* WyExtension */
} WyEnvironmentCheck;
WY_DECLARE_RECORD(WyEnvironmentCheck, wy_environment_check);

/* `stack` is the probe's, with its profile set, and with whatever else is known over it. */
WyEnvironmentCheck *wy_environment_check_run(const WyProbe *probe, const WyStack *stack,
                                             WyProfileSet *profile_set);

/* The same as it would be, if the torch of `stack` replaced the one that is installed. */
WyEnvironmentCheck *wy_environment_check_foresee(const WyProbe *probe, const WyStack *stack,
                                                 WyProfileSet *profile_set);

/* Whether torch is whole, and every extension links. */
bool wy_environment_check_is_clean(const WyEnvironmentCheck *check);

/* NULL if no such project is installed, or it does not link torch. */
WyExtension *wy_environment_check_find(const WyEnvironmentCheck *check, const char *project);

/* Adds what the binaries show to a diagnosis, which may be an empty one. */
void wy_environment_check_inform(const WyEnvironmentCheck *check, WyDiagnosis *diagnosis);

/*
 * A verdict trusts no path out of the wheel, but on this machine the files can be seen. Adds those
 * that its RPATHs lead to. `site` is where the wheel is installed, or NULL.
 */
void wy_environment_check_follow_rpaths(WyStack *stack, const char *site,
                                        const WyManifest *manifest);
