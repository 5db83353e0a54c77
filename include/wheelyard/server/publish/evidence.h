/* How a published wheel came to be, and what it was shown to do. It lies beside the wheel. */
#pragma once

#include "wheelyard/server/db/catalog.h"

#define WY_EVIDENCE_SUFFIX ".evidence.json"

/* That of a published wheel. Its URLs may hold credentials. NULL after a failure of the store. */
json_t *wy_evidence_json(WyStore *store, int64_t wheel);
/* The document that is fit for the public: it holds no credential. */
char *wy_evidence_text(const json_t *evidence);
