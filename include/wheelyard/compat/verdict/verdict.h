/* Manifest × stack. The audit, `check`, `which` and `doctor` all ask this one function (I6). */
#pragma once

#include "wheelyard/compat/torch/profile_set.h"
#include "wheelyard/compat/verdict/cause.h"
#include "wheelyard/compat/wheel/manifest.h"

/* What a smoke test that passed has shown. */
typedef struct {
    WyBuildConfig target; /* the build config that it ran on */
    char *profile;        /* the key of the torch that it ran on */
    bool official;        /* that torch came from an index, rather than being installed already */
    char *interpreter;
    GPtrArray *imported, *operators, *loaded;
    bool ran_script;
    char *gpu, *driver;   /* NULL unless a GPU ran the wheel's code */
    GPtrArray *skip_load; /* patterns of the binaries that were not loaded */
    GPtrArray *waivers;   /* every way in which the test fell short of the usual, as sentences */
} WyEvidence;
WY_DECLARE_RECORD(WyEvidence, wy_evidence);

/* The waiver by which a verdict knows a wheel that compiles its kernels. It is stored as it is. */
#define WY_JIT_WAIVER "its GPU code was not audited (audit.gpu_code: jit)"

typedef enum {
    WY_FINDING_NOTE,     /* worth knowing; it decides nothing */
    WY_FINDING_OPTIONAL, /* a binary cannot load, but the package can do without it */
    WY_FINDING_DOUBT,    /* makes the verdict unknown, unless a smoke test has settled it */
    WY_FINDING_PROOF,    /* makes it incompatible */
} WyFindingWeight;

typedef struct {
    WyFindingWeight weight;
    WyCause cause;
    char *text;
    char *part;  /* the part of the stack that would have to change, as in wy_stack_parts */
    char *floor; /* the minimum version of that part, where there is one */
} WyFinding;
WY_DECLARE_RECORD(WyFinding, wy_finding);

/* From worst to best. */
typedef enum { WY_INCOMPATIBLE, WY_UNKNOWN, WY_LINKS, WY_TESTED } WyVerdictKind;
extern const char *const wy_verdict_names[];

typedef struct {
    WyVerdictKind verdict;
    GPtrArray *reasons;   /* sentences that justify the verdict; never empty */
    GPtrArray *notes;     /* other sentences */
    GPtrArray *unchecked; /* the parts of the stack that matter, and were not given */
    GPtrArray *missing;   /* mangled names of the imports that nothing exports */
    char *profile;        /* the name of the profile that was used */
    bool inferred;        /* that profile is of another build, since the stack's torch has none */
    GPtrArray *findings;  /* WyFinding: what `reasons` and `notes` are made from */
} WyVerdict;
WY_DECLARE_RECORD(WyVerdict, wy_verdict);

/* `evidence` is that of these very bytes, or NULL. */
WyVerdict *wy_verdict_judge(const WyManifest *manifest, const WyStack *stack,
                            const WyEvidence *evidence, WyProfileSet *profile_set);

/* What a verdict on a profile knows besides the profile. Every member may be left out. */
typedef struct {
    const WyStack *machine; /* all but its torch; by default only the profile's OS is known */
    const WyEvidence *evidence;
    bool any_python; /* an official profile stands for that torch's wheel for every Python */
} WyProfileContext;

/* wy_verdict_judge() on the stack that has this profile's torch. */
WyVerdict *wy_verdict_judge_on_profile(const WyManifest *manifest, const WyProfile *profile,
                                       WyProfileContext context, WyProfileSet *profile_set);
