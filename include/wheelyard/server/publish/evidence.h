/* How a published wheel came to be, and what it was shown to do. It lies beside the wheel. */
#pragma once

#include "wheelyard/server/db/catalog.h"

#define WY_EVIDENCE_SUFFIX ".evidence.json"

/* JSON that is fit for the public: it holds no credential. NULL after a failure of the store. */
char *wy_evidence_document(WyStore *store, int64_t wheel);
