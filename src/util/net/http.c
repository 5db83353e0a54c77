#include "wheelyard/util/net/http.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/os/system.h"

#include <curl/curl.h>
#include <openssl/evp.h>
#include <string.h>

#define CONNECT_TIMEOUT_S 30L
#define STALL_TIMEOUT_S 180L
#define MAX_REDIRECTS 10L
#define MAX_HEADERS 200
#define DIGEST_KEEPS_BYTES 4096 /* enough for the words of an error */
#define FIRST_CURL_FOR_S3 0x075700

typedef struct curl_slist Headers;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(curl_mime, curl_mime_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Headers, curl_slist_free_all)

typedef struct {
    WySink sink;
    void *context;
    int64_t room;
    GError *error;
} Receiver;

static size_t on_data(char *data, size_t one, size_t size, void *context)
{
    Receiver *receiver = context;
    if ((receiver->room -= (int64_t)size) < 0) {
        wy_error_set(&receiver->error, WY_ERROR_INPUT, "the reply is larger than the limit");
        return 0;
    }
    return receiver->sink(data, size, receiver->context, &receiver->error) ? size : 0;
}

const char *wy_http_authorities(void)
{
    const char *file = g_getenv("SSL_CERT_FILE");
    return file && wy_file_exists(file) ? file : wy_system_authorities();
}

static bool perform(CURL *curl, const char *url, Receiver *receiver, GError **error)
{
    char detail[CURL_ERROR_SIZE] = "";
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "wheelyard/" WY_VERSION);
    curl_easy_setopt(curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, STALL_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)(256 * WY_KIB));
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, receiver);
    if (wy_matches("^http://(localhost|127\\.[\\d.]+|\\[::1\\])[:/]", url))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (wy_http_authorities())
        curl_easy_setopt(curl, CURLOPT_CAINFO, wy_http_authorities());

    g_autofree char *shown = wy_url_public(url);
    if (!wy_url_is_remote(url) && !g_str_has_prefix(url, "file://"))
        return wy_fail(error, WY_ERROR_INPUT, "\"%s\" must start with http:// or https://", shown);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    if (receiver->error)
        g_propagate_prefixed_error(error, receiver->error, "%s: ", shown);
    else if (code != CURLE_OK)
        wy_error_set(error, WY_ERROR_FAILED, "cannot fetch %s: %s", shown,
                     *detail ? detail : curl_easy_strerror(code));
    return code == CURLE_OK;
}

struct WyHttpSession {
    CURLSH *share;
};

WyHttpSession *wy_http_session_new(void)
{
    WyHttpSession *session = g_new(WyHttpSession, 1);
    session->share = curl_share_init();
    curl_share_setopt(session->share, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
    return session;
}

void wy_http_session_free(WyHttpSession *session)
{
    curl_share_cleanup(session->share);
    g_free(session);
}

/* The request. */

static Headers *add_header(Headers *headers, const char *start, const char *value)
{
    g_autofree char *line = value ? g_strconcat(start, value, NULL) : NULL;
    return line ? curl_slist_append(headers, line) : headers;
}

static Headers *headers_of(const WyHttpRequest *request)
{
    Headers *headers = add_header(NULL, "Accept: ", request->accept);
    headers = add_header(headers, "Authorization: Bearer ", request->token);
    headers = add_header(headers, "Content-Type: ", request->json ? "application/json" : NULL);
    for (guint i = 0; request->headers && i < request->headers->len; i++)
        headers = curl_slist_append(headers, request->headers->pdata[i]);
    return headers;
}

static curl_mime *form_of(CURL *curl, const WyHttpRequest *request)
{
    curl_mime *form = curl_mime_init(curl);
    for (guint i = 0; i < request->form->len; i += 2) {
        curl_mimepart *part = curl_mime_addpart(form);
        curl_mime_name(part, request->form->pdata[i]);
        if (request->upload && i + 2 == request->form->len) {
            curl_mime_filedata(part, request->upload);
            curl_mime_filename(part, request->form->pdata[i + 1]);
        } else {
            curl_mime_data(part, request->form->pdata[i + 1], CURL_ZERO_TERMINATED);
        }
    }
    return form;
}

static bool set_trust(CURL *curl, const WyHttpRequest *request, GError **error)
{
    if (request->token && !wy_matches("^[!-~]+$", request->token))
        return wy_fail(error, WY_ERROR_INPUT, "the token holds a space or a control code");
    curl_easy_setopt(curl, CURLOPT_USERNAME, request->user);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, request->password);
    if (request->s3_region) {
        if (curl_version_info(CURLVERSION_NOW)->version_num < FIRST_CURL_FOR_S3)
            return wy_fail(error, WY_ERROR_FAILED, "signing for S3 needs libcurl 7.87 or newer");
        g_autofree char *scope = g_strconcat("aws:amz:", request->s3_region, ":s3", NULL);
        curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, scope);
    }
    if (request->pin) {
        g_autofree char *pin = g_strconcat("sha256//", request->pin, NULL);
        if (curl_easy_setopt(curl, CURLOPT_PINNEDPUBLICKEY, pin) != CURLE_OK)
            return wy_fail(error, WY_ERROR_FAILED, "this libcurl cannot pin a certificate");
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    return true;
}

static void set_pem(CURL *curl, CURLoption option, const char *pem)
{
    if (pem)
        curl_easy_setopt(curl, option,
                         (&(struct curl_blob){(char *)pem, strlen(pem), CURL_BLOB_COPY}));
}

static int is_cancelled(void *cancelled, curl_off_t total, curl_off_t done, curl_off_t to_send,
                        curl_off_t sent)
{
    return g_atomic_int_get((const int *)cancelled);
}

static void set_connection(CURL *curl, const WyHttpRequest *request)
{
    set_pem(curl, CURLOPT_CAINFO_BLOB, request->authorities);
    set_pem(curl, CURLOPT_SSLCERT_BLOB, request->certificate);
    set_pem(curl, CURLOPT_SSLKEY_BLOB, request->key);
    if (request->authorities)
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    if (request->unverified) {
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    curl_easy_setopt(curl, CURLOPT_PROXY, request->proxy);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)request->timeout_s);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, (long)!request->cancelled);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_cancelled);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, request->cancelled);
}

/* The reply. */

typedef struct {
    GString *body;
    WyHash *hash; /* if it is for a digest */
} BodySink;

static bool collect_body(const void *data, size_t size, void *context, GError **error)
{
    BodySink *sink = context;
    if (sink->hash)
        wy_hash_add(sink->hash, data, size);
    if (!sink->hash || sink->body->len < DIGEST_KEEPS_BYTES)
        g_string_append_len(sink->body, data, (gssize)size);
    return true;
}

static size_t on_header(char *data, size_t one, size_t size, void *headers)
{
    g_autofree char *line = g_strndup(data, size);
    char *colon = strchr(line, ':');
    if (g_str_has_prefix(line, "HTTP/"))
        g_hash_table_remove_all(headers); /* those of a redirect */
    else if (colon && g_hash_table_size(headers) < MAX_HEADERS)
        g_hash_table_replace(headers, g_ascii_strdown(line, colon - line),
                             g_strstrip(g_strdup(colon + 1)));
    return size;
}

static WyHttpReply *receive(CURL *curl, const WyHttpRequest *request, GError **error)
{
    g_autoptr(WyHttpReply) reply = g_new(WyHttpReply, 1);
    *reply = (WyHttpReply){.body = g_string_new(NULL), .headers = wy_map_new()};
    g_autoptr(WyHash) hash = request->digest ? wy_hash_new() : NULL;
    Receiver receiver = {collect_body, &(BodySink){reply->body, hash},
                         hash ? WY_MAX_BLOB_BYTES : WY_MAX_PAGE_BYTES};
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, reply->headers);
    if (!perform(curl, request->url, &receiver, error))
        return NULL;

    const char *url = NULL, *type = NULL;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_URL, &url);
    curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
    reply->status = reply->status ? reply->status : 200; /* a file has none */
    reply->url = g_strdup(url);
    reply->content_type = g_strdup(type ? type : "");
    reply->sha256 = hash ? wy_hash_hex(hash) : NULL;
    reply->retry_after_s = MAX(retry_after, 0);
    return g_steal_pointer(&reply);
}

WyHttpReply *wy_http_send(const WyHttpRequest *request, GError **error)
{
    g_autoptr(FILE) upload = request->upload ? wy_file_open(request->upload, "rb", error) : NULL;
    g_autoptr(Headers) headers = headers_of(request);
    g_autoptr(CURL) curl = curl_easy_init();
    if ((request->upload && !upload) || !set_trust(curl, request, error))
        return NULL;
    set_connection(curl, request);
    curl_easy_setopt(curl, CURLOPT_SHARE, request->session ? request->session->share : NULL);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, request->compressed ? "" : NULL);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, (long)(!request->method && !request->pin));

    g_autoptr(curl_mime) form = request->form ? form_of(curl, request) : NULL;
    if (form) {
        curl_easy_setopt(curl, CURLOPT_MIMEPOST, form);
    } else if (upload) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_READDATA, upload);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)wy_file_size(request->upload));
    } else if (request->json) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->json);
    }
    return receive(curl, request, error);
}

void wy_http_reply_free(WyHttpReply *reply)
{
    g_free(reply->url);
    g_free(reply->content_type);
    g_string_free(reply->body, true);
    g_free(reply->sha256);
    g_hash_table_unref(reply->headers);
    g_free(reply);
}

/* Downloads. */

typedef struct {
    FILE *file;
    WyHash *hash;
    const WyHttpRequest *request;
    int64_t start;
} Download;

static bool save(const void *data, size_t size, void *context, GError **error)
{
    Download *download = context;
    wy_hash_add(download->hash, data, size);
    return wy_file_sink(data, size, download->file, error);
}

static bool add_to_digest(const void *data, size_t size, void *digest, GError **error)
{
    EVP_DigestUpdate(digest, data, size);
    return true;
}

static char *digest_file(const char *path, const char *algorithm, GError **error)
{
    g_autoptr(EVP_MD_CTX) digest = EVP_MD_CTX_new();
    if (!EVP_DigestInit(digest, EVP_get_digestbyname(algorithm)))
        return wy_fail_null(error, WY_ERROR_FAILED, "this OpenSSL cannot check the hash %s",
                            algorithm);
    if (!wy_file_stream(path, add_to_digest, digest, error))
        return NULL;
    unsigned char bytes[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_DigestFinal(digest, bytes, &size);
    GString *hex = g_string_new(NULL);
    for (unsigned i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, false);
}

bool wy_http_verify(const char *url, const char *path, const char *sha256, const char *expected,
                    GError **error)
{
    if (!expected)
        return true;
    g_autofree char *other = wy_capture("^(\\w+)=", expected);
    const char *promised = other ? expected + strlen(other) + 1 : expected;
    g_autofree char *actual = other ? digest_file(path, other, error) : g_strdup(sha256);
    g_autofree char *shown = wy_url_public(url);
    return actual && (g_ascii_strcasecmp(actual, promised) == 0 ||
                      wy_fail(error, WY_ERROR_FAILED, "%s has the %s %s, not the promised %s",
                              shown, other ? other : "sha256", actual, promised));
}

static int on_progress(void *context, curl_off_t total, curl_off_t done, curl_off_t to_send,
                       curl_off_t sent)
{
    const Download *download = context;
    download->request->progress(download->start + done, total ? download->start + total : 0,
                                download->request->context);
    return 0;
}

/* Appends to the first `start` bytes of the file. Sets `status` to the reply's, or to 0. */
static char *fetch(const WyHttpRequest *request, const char *path, int64_t start, long *status,
                   GError **error)
{
    g_autoptr(WyHash) hash = wy_hash_new();
    if (start && !wy_file_stream(path, wy_hash_sink, hash, error))
        return NULL;
    g_autoptr(FILE) file = wy_file_open(path, start ? "ab" : "wb", error);
    g_autoptr(Headers) headers = headers_of(request);
    g_autoptr(CURL) curl = curl_easy_init();
    if (!file || !set_trust(curl, request, error))
        return NULL;
    Download download = {file, hash, request, start};
    Receiver receiver = {save, &download, WY_MAX_BLOB_BYTES - start};
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, (long)!request->pin);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)start);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, (long)!request->progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &download);
    bool came = perform(curl, request->url, &receiver, error);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, status);
    return came && (fflush(file) == 0 || wy_fail_errno(error, "write", path)) ? wy_hash_hex(hash)
                                                                              : NULL;
}

char *wy_http_save(const WyHttpRequest *request, const char *path, const char *expected,
                   GError **error)
{
    int64_t start = request->resume ? MAX(wy_file_size(path), 0) : 0;
    long status = 0;
    g_autofree char *sha256 = fetch(request, path, start, &status, error);
    if (start && (status == 200 || status == 416 || status == 501)) { /* no such range is served */
        g_clear_error(error);
        wy_take(&sha256, fetch(request, path, 0, &status, error));
    }
    return sha256 && wy_http_verify(request->url, path, sha256, expected, error)
               ? g_steal_pointer(&sha256)
               : NULL;
}

char *wy_http_download(const char *url, const char *path, const char *expected, GError **error)
{
    return wy_http_save(&(WyHttpRequest){.url = url}, path, expected, error);
}

/* URLs. */

bool wy_url_is_remote(const char *text)
{
    return wy_matches("(?i)^https?://", text);
}

char *wy_url_filename(const char *url)
{
    g_autofree char *path = g_strndup(url, strcspn(url, "?#"));
    const char *slash = strrchr(path, '/');
    char *name = g_uri_unescape_string(slash ? slash + 1 : path, "/");
    return name ? name : g_strdup("");
}

char *wy_url_without_user(const char *url)
{
    return wy_substitute("^(\\w+://)[^/]*@", url, "\\1");
}

char *wy_url_public(const char *url)
{
    char *bare = wy_url_without_user(url);
    bare[strcspn(bare, "?#")] = '\0';
    return bare;
}

char *wy_url_hash(const char *url)
{
    const char *fragment = strchr(url, '#');
    g_autofree char *lower = g_ascii_strdown(fragment ? fragment : "", -1);
    char *sha256 = wy_capture("[#&]sha256=([^&]*)", lower);
    return sha256 ? sha256 : wy_capture("[#&]((?:md5|sha1|sha224|sha384|sha512)=[^&]*)", lower);
}
