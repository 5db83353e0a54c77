#include "wheelyard/wire/http.h"

#include "wheelyard/base/file.h"
#include "wheelyard/base/hash.h"
#include "wheelyard/base/limits.h"

#include <curl/curl.h>
#include <string.h>

#define CONNECT_TIMEOUT_S 30L
#define STALL_TIMEOUT_S 180L
#define MAX_REDIRECTS 10L

typedef struct curl_slist Headers;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)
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

    g_autofree char *shown = wy_text_redact(url);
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

static bool keep(const void *data, size_t size, void *body, GError **error)
{
    g_string_append_len(body, data, (gssize)size);
    return true;
}

static Headers *add_header(Headers *headers, const char *start, const char *value)
{
    g_autofree char *line = value ? g_strconcat(start, value, NULL) : NULL;
    return line ? curl_slist_append(headers, line) : headers;
}

WyHttpReply *wy_http_send(const WyHttpRequest *request, GError **error)
{
    if (request->token && !wy_matches("^[!-~]+$", request->token))
        return wy_fail_null(error, WY_ERROR_INPUT, "the token holds a space or a control code");
    g_autoptr(FILE) upload = request->upload ? wy_file_open(request->upload, "rb", error) : NULL;
    if (request->upload && !upload)
        return NULL;

    g_autoptr(Headers) headers = add_header(NULL, "Accept: ", request->accept);
    headers = add_header(headers, "Authorization: Bearer ", request->token);
    headers = add_header(headers, "Content-Type: ", request->json ? "application/json" : NULL);
    g_autoptr(CURL) curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, (long)!request->method);
    if (request->pin) {
        g_autofree char *pin = g_strconcat("sha256//", request->pin, NULL);
        if (curl_easy_setopt(curl, CURLOPT_PINNEDPUBLICKEY, pin) != CURLE_OK)
            return wy_fail_null(error, WY_ERROR_FAILED, "this libcurl cannot pin a certificate");
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    if (request->json)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->json);
    if (upload) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_READDATA, upload);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)wy_file_size(request->upload));
    }

    g_autoptr(WyHttpReply) reply = g_new0(WyHttpReply, 1);
    reply->body = g_string_new(NULL);
    if (!perform(curl, request->url, &(Receiver){keep, reply->body, WY_MAX_PAGE_BYTES}, error))
        return NULL;

    const char *url = NULL, *type = NULL;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_URL, &url);
    curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
    reply->status = reply->status ? reply->status : 200; /* a file has none */
    reply->url = g_strdup(url);
    reply->content_type = g_strdup(type ? type : "");
    return g_steal_pointer(&reply);
}

void wy_http_reply_free(WyHttpReply *reply)
{
    g_free(reply->url);
    g_free(reply->content_type);
    g_string_free(reply->body, true);
    g_free(reply);
}

typedef struct {
    FILE *file;
    WyHash *hash;
} Download;

static bool save(const void *data, size_t size, void *context, GError **error)
{
    Download *download = context;
    wy_hash_add(download->hash, data, size);
    return wy_file_sink(data, size, download->file, error);
}

char *wy_http_download(const char *url, const char *path, const char *expected, GError **error)
{
    g_autoptr(FILE) file = wy_file_open(path, "wb", error);
    if (!file)
        return NULL;
    g_autoptr(WyHash) hash = wy_hash_new();
    g_autoptr(CURL) curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    if (!perform(curl, url, &(Receiver){save, &(Download){file, hash}, WY_MAX_BLOB_BYTES}, error))
        return NULL;

    g_autofree char *sha256 = wy_hash_hex(hash);
    g_autofree char *shown = wy_text_redact(url);
    if (expected && !g_str_equal(expected, sha256))
        return wy_fail_null(error, WY_ERROR_FAILED, "%s has the sha256 %s, not the promised %s",
                            shown, sha256, expected);
    return g_steal_pointer(&sha256);
}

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

char *wy_url_sha256(const char *url)
{
    return wy_capture("#sha256=([0-9a-f]{64})$", url);
}
