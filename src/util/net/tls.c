#include "wheelyard/util/net/tls.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/base/text.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#define CERTIFICATE_DAYS 36500

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)

struct WyIdentity {
    SSL_CTX *context;
    char *pin, *pem;
};

struct WyTls {
    SSL *ssl;
    GString *waiting; /* for the handshake */
    char *pin;
    bool wrong_key;
};

static const char *last_problem(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    return reason ? reason : "the other side hung up";
}

static SSL_CTX *context_new(void)
{
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    return context;
}

static char *pin_of(const X509 *certificate)
{
    unsigned char *key = NULL, digest[SHA256_DIGEST_LENGTH];
    int size = i2d_X509_PUBKEY(X509_get_X509_PUBKEY(certificate), &key);
    SHA256(key, (size_t)MAX(size, 0), digest);
    OPENSSL_free(key);
    return g_base64_encode(digest, sizeof digest);
}

/* Identities. */

static bool make_identity(const char *path, GError **error)
{
    g_autoptr(EVP_PKEY) key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    g_autoptr(X509) certificate = X509_new();
    g_autoptr(BIO) pem = BIO_new(BIO_s_mem());
    X509_NAME *name = X509_get_subject_name(certificate);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const guchar *)"wheelyard", -1, -1, 0);
    X509_set_issuer_name(certificate, name);
    ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1);
    X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, NULL);
    X509_time_adj_ex(X509_getm_notAfter(certificate), CERTIFICATE_DAYS, 0, NULL);
    if (!key || !X509_set_pubkey(certificate, key) || !X509_sign(certificate, key, EVP_sha256()) ||
        !PEM_write_bio_X509(pem, certificate) ||
        !PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL))
        return wy_fail(error, WY_ERROR_FAILED, "cannot make a certificate: %s", last_problem());

    char *text;
    long size = BIO_get_mem_data(pem, &text);
    return g_file_set_contents_full(path, text, size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, error);
}

WyIdentity *wy_identity_open(const char *path, GError **error)
{
    g_autoptr(GString) pem = wy_file_exists(path) || make_identity(path, error)
                                 ? wy_file_read(path, WY_MIB, error)
                                 : NULL;
    if (!pem)
        return NULL;
    g_autoptr(SSL_CTX) context = context_new();
    if (!SSL_CTX_use_certificate_chain_file(context, path) ||
        !SSL_CTX_use_PrivateKey_file(context, path, SSL_FILETYPE_PEM))
        return wy_fail_null(error, WY_ERROR_FAILED, "%s must hold a certificate and its key: %s",
                            path, last_problem());
    WyIdentity *identity = g_new(WyIdentity, 1);
    identity->pin = pin_of(SSL_CTX_get0_certificate(context));
    identity->pem = g_strdup(pem->str);
    identity->context = g_steal_pointer(&context);
    return identity;
}

void wy_identity_free(WyIdentity *identity)
{
    SSL_CTX_free(identity->context);
    g_free(identity->pin);
    g_free(identity->pem);
    g_free(identity);
}

const char *wy_identity_pin(const WyIdentity *identity)
{
    return identity->pin;
}

const char *wy_identity_pem(const WyIdentity *identity)
{
    return identity->pem;
}

/* Connections. */

static void begin(WyTls *tls, SSL_CTX *context)
{
    tls->ssl = SSL_new(context);
    tls->waiting = g_string_new(NULL);
    SSL_set_bio(tls->ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
}

WyTls *wy_tls_accept(const WyIdentity *identity)
{
    WyTls *tls = g_new0(WyTls, 1);
    begin(tls, identity->context);
    SSL_set_accept_state(tls->ssl);
    return tls;
}

static int check_pin(X509_STORE_CTX *chain, void *context)
{
    WyTls *tls = context;
    g_autofree char *pin = pin_of(X509_STORE_CTX_get0_cert(chain));
    tls->wrong_key = !wy_equal(pin, tls->pin);
    return !tls->wrong_key;
}

WyTls *wy_tls_connect(const char *pin)
{
    WyTls *tls = g_new0(WyTls, 1);
    tls->pin = g_strdup(pin);
    g_autoptr(SSL_CTX) context = context_new();
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(context, check_pin, tls);
    begin(tls, context);
    SSL_connect(tls->ssl);
    return tls;
}

void wy_tls_free(WyTls *tls)
{
    SSL_free(tls->ssl);
    g_string_free(tls->waiting, true);
    g_free(tls->pin);
    g_free(tls);
}

void wy_tls_send(WyTls *tls, const char *data, size_t size)
{
    if (SSL_is_init_finished(tls->ssl))
        SSL_write(tls->ssl, data, (int)size); /* a buffer in memory takes it all */
    else
        g_string_append_len(tls->waiting, data, (gssize)size);
}

bool wy_tls_receive(WyTls *tls, const char *data, size_t size, GString *plain, GError **error)
{
    char record[SSL3_RT_MAX_PLAIN_LENGTH];
    int got;
    ERR_clear_error();
    BIO_write(SSL_get_rbio(tls->ssl), data, (int)size);
    while ((got = SSL_read(tls->ssl, record, sizeof record)) > 0)
        g_string_append_len(plain, record, got);
    if (tls->wrong_key)
        return wy_fail(error, WY_ERROR_DENIED, WY_TLS_WRONG_KEY);
    if (SSL_get_error(tls->ssl, got) != SSL_ERROR_WANT_READ)
        return wy_fail(error, WY_ERROR_FAILED, "TLS failed: %s", last_problem());

    if (tls->waiting->len && SSL_is_init_finished(tls->ssl)) {
        wy_tls_send(tls, tls->waiting->str, tls->waiting->len);
        g_string_truncate(tls->waiting, 0);
    }
    return true;
}

GString *wy_tls_take_output(WyTls *tls)
{
    char *data;
    long size = BIO_get_mem_data(SSL_get_wbio(tls->ssl), &data);
    if (size <= 0)
        return NULL;
    GString *output = g_string_new_len(data, size);
    /* A buffer never shrinks, and hundreds of links would each keep room for a chunk. */
    if (size > SSL3_RT_MAX_PLAIN_LENGTH)
        SSL_set0_wbio(tls->ssl, BIO_new(BIO_s_mem()));
    else
        BIO_reset(SSL_get_wbio(tls->ssl));
    return output;
}
