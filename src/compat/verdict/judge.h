/* The state that the parts of a verdict share. */
#pragma once

#include "sibling.h"
#include "wheelyard/compat/verdict/verdict.h"

/* The wheel's dependencies, as far as the stack has them installed. */
typedef struct WyProviders WyProviders;

typedef struct {
    const WyManifest *manifest;
    const WyStack *stack;
    const WyEvidence *evidence; /* or NULL */
    const WyProfile *profile;   /* or NULL */
    const WySiblings *siblings; /* only without a profile, and then perhaps NULL too */
    const char *torch;          /* the stack's torch, as sentences name it */
    const WyProviders *providers;
    bool windows;
    bool strict; /* no binary is optional, and no library is left to the user */
    WyVerdict *verdict;
} WyJudge;

/* wy_verdict_judge(), which the audit makes strict. */
WyVerdict *wy_judge_run(const WyManifest *manifest, const WyStack *stack,
                        const WyEvidence *evidence, WyProfileSet *profile_set, bool strict);

/*
 * The profile whose libraries and symbols are looked up: its own, its nearest sibling's, or NULL.
 */
const WyProfile *wy_judge_exporter(const WyJudge *judge);

/* wy_marker_holds(), on the wheel's own platform if the stack names none. */
WyTruth wy_judge_applies(const WyJudge *judge, const char *marker, WyTruth extra);

WyProviders *wy_providers_gather(const WyJudge *judge);
void wy_providers_free(WyProviders *providers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyProviders, wy_providers_free)

/*
 * Whether the system or a dependency provides a library. `folders` are those that the $ORIGIN paths
 * of its users lead to, each as "/a/b" under site-packages. WY_MAYBE sets `condition`, to the end
 * of a sentence that says who would have to.
 */
WyTruth wy_provider_find(const WyJudge *judge, const char *library, const GPtrArray *folders,
                         char **condition);

/* Adds a finding, unless the same sentence is already there, and returns it either way. */
WyFinding *wy_judge_find(WyJudge *judge, WyFindingWeight weight, WyCause cause, const char *part,
                         const char *format, ...) G_GNUC_PRINTF(5, 6);

/* The wheel's binaries, less its copies for other minors of torch; NULL if it has no such copy. */
GPtrArray *wy_judge_choose_copies(WyJudge *judge);
/* The minor of torch that its label and its requirements name. */
void wy_judge_torch_minor(WyJudge *judge);
/* Whether the binary was compiled with the headers of another minor, which is then a finding. */
bool wy_judge_headers(WyJudge *judge, const WyBinary *binary);
/* Libraries and symbols, resolved as the loader would. */
void wy_judge_linking(WyJudge *judge);
/* The driver and the GPUs. */
void wy_judge_device(WyJudge *judge);
