/*
 * The signed provenance of a listed wheel. It is made from the stored evidence whenever it is
 * needed, so a wheel of any age has one, by the current key, and none is stored.
 */
#pragma once

#include "wheelyard/compat/provenance/statement.h"
#include "wheelyard/server/db/catalog.h"

/* At the root of a coordinator and of a site: the keys that are not revoked, in PEM. */
#define WY_PUBLIC_KEY_FILE "signing-key.pub"

/* The state folder's signer. Any thread may call this. */
WySigner *wy_provenance_signer(const WyStore *store, GError **error);
/* Gives it a new key, and queues the targets. Call it inside a transaction. */
bool wy_provenance_rotate(WyStore *store, bool revoke, GError **error);

/* The Sigstore bundle of a published wheel, from its wy_evidence_json(). */
char *wy_provenance_sign_evidence(const WySigner *signer, const json_t *evidence);

/* That of any listed wheel. NULL means that it has left the catalog, or that the store failed. */
char *wy_provenance_sign(WyStore *store, const WySigner *signer, const WyWheel *wheel);
