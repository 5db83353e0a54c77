/* Finds the installed distributions that link torch, however they were installed. */
#pragma once

#include "wheelyard/compat/doctor/environment_check.h"

typedef struct {
    WyManifest *manifest; /* trimmed */
    char *root;           /* the folder that the paths of its binaries start from */
    WyOrigin origin;
} WyDistribution;
WY_DECLARE_RECORD(WyDistribution, wy_distribution);

/* A WyDistribution for each. Binaries that have not changed since the last call are not read. */
GPtrArray *wy_distributions_linking_torch(const WyProbe *probe);
