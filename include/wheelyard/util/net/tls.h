/*
 * TLS 1.3 between a worker and its coordinator, over buffers rather than a socket. No authority is
 * involved: the coordinator makes a key of its own, and a worker knows that key's hash, its pin.
 */
#pragma once

#include "wheelyard/util/base/error.h"

typedef struct WyIdentity WyIdentity;

/* Reads a key and its certificate from a PEM file, which is made if there is none. */
WyIdentity *wy_identity_open(const char *path, GError **error);
void wy_identity_free(WyIdentity *identity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyIdentity, wy_identity_free)

/* The SHA-256 of its public key in base64, as curl's --pinnedpubkey takes it. */
const char *wy_identity_pin(const WyIdentity *identity);
const char *wy_identity_pem(const WyIdentity *identity);

typedef struct WyTls WyTls;

/* The first byte of every TLS connection, and of no frame. */
#define WY_TLS_FIRST_BYTE 0x16
#define WY_TLS_WRONG_KEY "its certificate is not the one that the token names"

WyTls *wy_tls_accept(const WyIdentity *identity);
WyTls *wy_tls_connect(const char *pin);
void wy_tls_free(WyTls *tls);

/* Nothing that is sent leaves before the handshake has proved the peer. */
void wy_tls_send(WyTls *tls, const char *data, size_t size);
/* Takes bytes from the peer, and appends what they held to `plain`. */
bool wy_tls_receive(WyTls *tls, const char *data, size_t size, GString *plain, GError **error);
/* The bytes that are ready for the peer; NULL if there are none. */
GString *wy_tls_take_output(WyTls *tls);
