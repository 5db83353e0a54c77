/* HTTP as a client, through libcurl. The caller waits, so this is not for an event loop. */
#pragma once

#include "wheelyard/util/base/text.h"

/* Keeps connections open from one request to the next. */
typedef struct WyHttpSession WyHttpSession;
WyHttpSession *wy_http_session_new(void);
void wy_http_session_free(WyHttpSession *session);

/* Is told how many bytes of a file are there, and how many it has, or 0 if that is not known. */
typedef void WyHttpProgress(int64_t done, int64_t total, void *context);

typedef struct {
    const char *method; /* NULL is GET, which follows redirects unless it has a pin */
    const char *url;    /* http, https or file */
    const char *token;  /* sent as a bearer token */
    const char *pin;    /* trust only the certificate whose key has this SHA-256, in base64 */
    const char *accept;
    const char *json;   /* a body, or */
    const char *upload; /* the path of one */

    /* Or a multipart body: names and values in turn, of which the last pair is `upload`'s. */
    const GPtrArray *form;
    const GPtrArray *headers;    /* "Name: value" */
    const char *user, *password; /* sent as they are or, */
    const char *s3_region;       /* with this, the keys of a signature */
    bool digest;                 /* hash the reply, and keep only its start */
    WyHttpSession *session;      /* or NULL */
    bool compressed;             /* the reply may travel compressed */

    /* Only for wy_http_send(). */
    const char *authorities;       /* PEM: trust these alone, */
    bool unverified;               /* or any certificate at all */
    const char *certificate, *key; /* PEM: the client's own */
    const char *proxy;             /* in place of the environment's; "" for none */
    int64_t timeout_s;             /* for all of it; or 0 */
    const int *cancelled;          /* when another thread sets this, it fails within a second */

    /* Only for wy_http_save(). */
    bool resume; /* a file that is there is the start of this one */
    WyHttpProgress *progress;
    void *context;
} WyHttpRequest;

typedef struct {
    long status;
    char *url; /* after redirects */
    char *content_type;
    GString *body;         /* at most WY_MAX_PAGE_BYTES */
    char *sha256;          /* with `digest` */
    GHashTable *headers;   /* by their names in lower case */
    int64_t retry_after_s; /* or 0 */
} WyHttpReply;

/* An error means that no reply came; a reply may have any status. */
WyHttpReply *wy_http_send(const WyHttpRequest *request, GError **error);
void wy_http_reply_free(WyHttpReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyHttpReply, wy_http_reply_free)

/*
 * Saves the reply to a GET as a file, and returns its sha256. Unless `expected` is NULL, the file
 * must have that hash, which is as wy_url_hash() gives it.
 */
char *wy_http_save(const WyHttpRequest *request, const char *path, const char *expected,
                   GError **error);
/* The same for a URL that needs no token. */
char *wy_http_download(const char *url, const char *path, const char *expected, GError **error);
/* The same check for the bytes of `url`, which are at `path` already and have this sha256. */
bool wy_http_verify(const char *url, const char *path, const char *sha256, const char *expected,
                    GError **error);

bool wy_url_is_remote(const char *text);
/* The last part of a URL's path, decoded. */
char *wy_url_filename(const char *url);
char *wy_url_without_user(const char *url);
/* What anyone may be shown of a URL: no user or password, and no query, which may be a token. */
char *wy_url_public(const char *url);
/*
 * The hash that a URL's fragment promises, in lower case: a sha256 alone, or "NAME=DIGEST" for
 * another algorithm; or NULL. A malformed one is given too, so that no file passes for it.
 */
char *wy_url_hash(const char *url);

/* The file of certificate authorities that SSL_CERT_FILE names, as for uv; else the system's. */
const char *wy_http_authorities(void);
