/* What a worker can do, and what a job needs of it. */
#pragma once

#include "wheelyard/wire/order.h"

/* What a worker can do. */
typedef struct {
    char *name;
    char *instance; /* new with every start of the process */
    bool local;     /* it is the coordinator itself, and does the stages that are not remote */
    char *os;
    int64_t slots;
    GPtrArray *toolkits;   /* the CUDA versions that it has installed */
    bool fetches_toolkits; /* and those that are on the package index */
    bool has_gpu;
    WyTarget *only; /* with an installed Python, the one target that it can do */
} WyOffer;
WY_DECLARE_RECORD(WyOffer, wy_offer);

/* What a job needs of its worker. */
typedef struct {
    WyStage stage;
    WyTarget target;
    char *toolkit; /* an exact version; NULL for any of the target's major */
    bool gpu;
} WyDemand;
WY_DECLARE_RECORD(WyDemand, wy_demand);

/* If the worker cannot do it and `lack` is not NULL, sets that to the rest of "no worker ...". */
bool wy_offer_meets(const WyOffer *offer, const WyDemand *demand, char **lack);

/* Whether NVIDIA's packages on the index hold an nvcc of this version. */
bool wy_toolkit_is_on_index(const char *version);
