/* The gate that a stamped wheel passes before anything runs it. */
#pragma once

#include "wheelyard/compat/verdict/verdict.h"

/* What the matrix asked of a cell. */
typedef struct {
    const WyBuildConfig *config;
    const char *profile;             /* the key of the cell's own torch */
    const GPtrArray *gpu_archs;      /* those that were listed; none means its torch's */
    const char *glibc;               /* or NULL */
    bool jit;                        /* its kernels are compiled at run time */
    GPtrArray *skip_load;            /* patterns of binaries that need not load */
    bool imported;                   /* no matrix asked for it, so no architecture is promised */
    const GPtrArray *left_out_archs; /* those that the package was seen to rule out; or NULL */
} WyAuditTerms;

/* Adds a sentence for each proof of a fault, and for each thing that is only worth a warning. */
void wy_audit(const WyManifest *manifest, const WyAuditTerms *terms, WyProfileSet *profile_set,
              GPtrArray *faults, GPtrArray *warnings);
