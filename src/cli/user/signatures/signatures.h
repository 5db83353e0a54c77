/* What the commands that check signatures share. */
#pragma once

#include "../which.h"
#include "wheelyard/compat/provenance/known_keys.h"

/* What a catalog offers as proof of a wheel. */
typedef struct {
    GPtrArray *keys; /* that it says it signs with; none if it does not sign */
    GString *bundle; /* or NULL */
} WyProof;

void wy_proof_clear(WyProof *proof);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WyProof, wy_proof_clear)

/* Asks the command's server, live or static, or else its state folder. */
bool wy_proof_fetch(WyCli *cli, const char *sha256, WyProof *proof, GError **error);

/* Fails unless the site's remembered keys or, on its first use, its offered ones vouch for it. */
bool wy_proof_accept(const WyProof *proof, WyKnownSite *known, const WyStatement *statement,
                     GError **error);

/*
 * Checks a wheel that has this hash on disk, if it is from the command's server or from a source
 * that is a farm's channel. Only a site that has never been seen to sign may leave it unsigned.
 */
bool wy_cli_check_signature(WyCli *cli, const WyDownload *wheel, const char *sha256,
                            GError **error);
