#pragma once

#include "wheelyard/compat/resolver/which.h"

typedef WyListedWheel WyOffered;
#define wy_ranking_visit(store, ...)                                                               \
    wy_which_visit((WyCatalog[]){wy_store_catalog(store)}, __VA_ARGS__)
