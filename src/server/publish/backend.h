/* What a delivery asks of each kind of target, and what it lends them. */
#pragma once

#include "wheelyard/server/db/catalog.h"
#include "wheelyard/server/publish/sync.h"
#include "wheelyard/util/net/http.h"

/* A file that the target should hold. */
typedef struct {
    const char *path; /* as in a static site: "whl/cu130/torch2.13.0/fused-ops/NAME.whl" */
    const char *content_type;
    const char *sha256;
    int64_t size;
    const char *file;     /* where its bytes are, or */
    const char *text;     /* the bytes themselves; a carrier is always given a file */
    const WyWheel *wheel; /* that it is, or lies beside; NULL for a page */
    bool is_wheel;
} WyPublishFile;

/* The last part of its path. */
const char *wy_publish_file_name(const WyPublishFile *file);

/* A file that the target does hold. */
typedef struct {
    char *handle; /* what the carrier reads or removes it by */
    char *url;    /* where people fetch it, if the target says */
    int64_t size; /* or -1 */
    char *sha256; /* once it is known */
    char *label;
    bool partial; /* all that is left of an upload that broke off */
} WyCopy;

/* Files that a target lists together: a folder, a release or a project's page. */
typedef struct {
    char *name;
    char *upload_url;
    GHashTable *copies; /* WyCopy: in a site by path, and elsewhere by file name */
} WyListing;

/* Takes the handle, and replaces any copy with this key. */
WyCopy *wy_listing_add(WyListing *listing, const char *key, char *handle, int64_t size);

typedef struct WyPublishBackend WyPublishBackend;

typedef struct {
    WyStore *store;
    const WyPublishTarget *target;
    const WyPublishBackend *backend;
    const char *place; /* the value of the key that gives its kind */
    const char *scratch;
    char *user, *secret, *session_token;
    WyHttpSession *session;
    int64_t began_at;
    GArray *writes; /* the times of those that it has made */

    GPtrArray *wheels;      /* WyWheel: all that are meant for it */
    const GPtrArray *pages; /* for an export, which has no receipts: those that it found */
    GHashTable *receipts;   /* as they now are */
    GHashTable *listings;   /* by name */
    bool again;             /* a removal took other files along, so look at each once more */

    WySyncProgress note;
    WySyncListener listener;
    void *context;
} WySync;

struct WyPublishBackend {
    const char *kind;
    size_t place;      /* the offset of the field of that name */
    const char *needs; /* keys of the configuration, between spaces */
    const char *takes;
    bool is_site;      /* it holds pages, which carry the yanks */
    bool wheels_only;  /* nothing can lie beside a wheel */
    int64_t max_bytes; /* or 0 */
    /* Where requests are rationed: the default pace. Receipts then stand in for listings. */
    int64_t writes_per_minute, writes_per_hour;

    /* The name of the listing that a parcel belongs in. */
    char *(*locate)(const WySync *d, const WyPublishFile *file);
    bool (*list)(WySync *d, WyListing *listing, GError **error);
    /* The sha256 of what the target gives for this copy. */
    char *(*read_back)(WySync *d, const WyCopy *copy, GError **error);
    /* These keep the listing true. With no remove(), send() replaces a file in one step. */
    bool (*send)(WySync *d, WyListing *listing, const WyPublishFile *file, GError **error);
    bool (*remove)(WySync *d, WyListing *listing, const char *key, GError **error);
    /* Shows a yank or, with NULL, its end. With no label() and no pages, a yank is a removal. */
    bool (*label)(WySync *d, WyCopy *copy, const char *label, GError **error);
};

extern const WyPublishBackend wy_folder_backend, wy_s3_backend, wy_github_backend,
    wy_pypiserver_backend, wy_devpi_backend;

const WyPublishBackend *wy_publish_backend_of(const WyPublishTarget *target);
const char *wy_publish_backend_place(const WyPublishTarget *target);
/* Fills in {project}, {version}, {cuda} (as "cu130") and {torch}. */
char *wy_publish_backend_expand(const char *pattern, const WyWheel *wheel);

/* An error of this domain is about one parcel, and does not end the delivery (P4). */
#define WY_REFUSAL (wy_refusal_quark())
GQuark wy_refusal_quark(void);
#define wy_refuse(error, ...) (g_set_error(error, WY_REFUSAL, 0, __VA_ARGS__), false)

/* parcel.c */

GHashTable *wy_listings_new(void);
/* Sets `copy` to what the target has in the parcel's place, with its sha256; or to NULL. */
bool wy_publish_file_find(WySync *d, const WyPublishFile *file, const WyCopy **copy,
                          GError **error);
/* Makes the target hold the parcel, or else keeps a receipt that says why it will not. */
bool wy_publish_file_send(WySync *d, const WyPublishFile *file, GError **error);
/* Whether a receipt says that the target holds it. */
bool wy_publish_file_has_arrived(const WySync *d, const WyPublishFile *file);

/* pace.c */

/*
 * Waits until a write may be made, and records it. If the hour's writes are spent, it fails and
 * sets the note's `resume_at`. An urgent write may use a part that is kept back from the others.
 */
bool wy_pace_write(WySync *d, bool urgent, GError **error);

/* request.c */

/* The variable that a secret's source names, or NULL. The source may be NULL. */
char *wy_secret_variable(const char *source);
bool wy_sync_read_secrets(WySync *d, GError **error);
/* One line, with no secret in it. */
char *wy_sync_scrub(const WySync *d, const char *text);
/* Sends a request at the target's pace. A rate limit is an error; any other status is not. */
WyHttpReply *wy_sync_ask(WySync *d, WyHttpRequest request, GError **error);
/* Whether there is a reply that says yes. If its status is one of `refusals`, so is the error. */
bool wy_sync_accept(const WyHttpReply *reply, const char *what, const char *refusals,
                    GError **error);
/* The sha256 in the reply to a request with `digest`. Takes the reply, which may be NULL. */
char *wy_sync_digest(WyHttpReply *reply, GError **error);

/* site.c */

/* Refuses a place whose pages are somebody else's, and otherwise marks it as this farm's. */
bool wy_site_claim(WySync *d, GError **error);
/* `urls` maps the path of each wheel that may be named to its URL, or to "" if the site has it. */
bool wy_site_write(WySync *d, GHashTable *urls, GError **error);
/* "whl/CHANNEL/PROJECT/index.html" */
char *wy_site_project_page(const char *channel, const char *project);
/* Those of that kind in a folder on this machine which name any wheel. */
GPtrArray *wy_site_project_pages(const char *folder);
/* "whl/CHANNEL/PROJECT/FILENAME" and a suffix. */
char *wy_site_path(const WyWheel *wheel, const char *suffix);
/* The path under the target's `url` or, if it has none, alone; escaped. */
char *wy_site_url(const WyPublishTarget *target, const char *path);
