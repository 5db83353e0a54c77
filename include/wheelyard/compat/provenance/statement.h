/*
 * An in-toto statement of SLSA provenance, signed in a Sigstore bundle. It carries its signer's
 * history, so that whoever trusts an earlier key can check it with nothing else.
 */
#pragma once

#include "wheelyard/compat/provenance/key.h"

#define WY_SIGSTORE_SUFFIX ".sigstore.json"
#define WY_MAX_SIGSTORE_BYTES (16 * WY_MIB)

/* The bundle, as one line. Takes the predicate, and adds the builder and its keys to it. */
char *wy_statement_sign(const WySigner *signer, const char *name, const char *sha256,
                        json_t *predicate);

typedef struct {
    json_t *json;
    const char *name, *sha256; /* of its subject */
    const json_t *predicate;
    GPtrArray *keys; /* its signer's that are not revoked. The first one signed it */
    GPtrArray *history;
} WyStatement;

/*
 * Reads a bundle, and checks that the key which it names has signed it. Anybody can make such a
 * bundle, so it proves nothing until wy_statement_is_trusted().
 */
WyStatement *wy_statement_read(const GString *bundle, GError **error);
void wy_statement_free(WyStatement *statement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyStatement, wy_statement_free)

/* Fails unless it is about these bytes and, if that is not NULL, this name. */
bool wy_statement_check_subject(const WyStatement *statement, const char *name, const char *sha256,
                                GError **error);

/* Whether one of the keys signed it, or else a successor of the newest. */
bool wy_statement_is_trusted(const WyStatement *statement, const GPtrArray *keys);
