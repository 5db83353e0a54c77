/* What a sync asks of each kind of target, and the helpers that the backends share. */
#pragma once

#include "wheelyard/compat/site/format.h"
#include "wheelyard/server/db/catalog.h"
#include "wheelyard/server/publish/credentials.h"
#include "wheelyard/server/publish/provenance.h"
#include "wheelyard/server/publish/sync.h"
#include "wheelyard/util/net/http.h"

/* A file that the target should hold. */
typedef struct {
    const char *path; /* as in a static site: "whl/cu130/torch2.13.0/fused-ops/NAME.whl" */
    const char *content_type;
    const char *sha256;
    int64_t size;
    const char *file;     /* where its bytes are, or */
    const char *text;     /* the bytes themselves; a backend is always given a file */
    const WyWheel *wheel; /* the wheel that it is, or belongs to; NULL for a page */
    bool is_wheel;
} WyPublishFile;

/* The last part of its path. */
const char *wy_publish_file_name(const WyPublishFile *file);

/* A file that the target does hold. */
typedef struct {
    char *handle; /* what the backend reads or removes it by */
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
    WySigner *signer;
    int64_t began_at;
    GArray *writes; /* the times of the writes that this sync has made */

    GPtrArray *wheels;         /* WyWheel: all that are meant for it */
    const GPtrArray *pages;    /* for an export, which has no upload records: those that it found */
    const GPtrArray *imported; /* likewise, the projects whose imported wheels it found */
    GHashTable *uploads;       /* WyUploadRecord, by path */
    GHashTable *listings;      /* by name */
    bool needs_another_pass;   /* a removal took other files along, so look at each once more */

    WySyncProgress progress;
    WySyncListener listener;
    void *context;
} WySync;

struct WyPublishBackend {
    const char *kind;
    size_t place;      /* the offset of the field of that name */
    const char *needs; /* required keys of the configuration, between spaces */
    const char *takes; /* optional keys */
    bool is_site;      /* it holds pages, which carry the yanks */
    bool wheels_only;  /* nothing can lie beside a wheel */
    int64_t max_bytes; /* or 0 */
    /* The default rate limits, if it has any. Upload records then stand in for listings. */
    int64_t writes_per_minute, writes_per_hour;

    /* The name of the listing that a file belongs in. */
    char *(*locate)(const WySync *sync, const WyPublishFile *file);
    bool (*list)(WySync *sync, WyListing *listing, GError **error);
    /* The sha256 of what the target gives for this copy. */
    char *(*read_back)(WySync *sync, const WyCopy *copy, GError **error);
    /* These keep the listing true. With no remove(), send() replaces a file in one step. */
    bool (*send)(WySync *sync, WyListing *listing, const WyPublishFile *file, GError **error);
    bool (*remove)(WySync *sync, WyListing *listing, const char *key, GError **error);
    /* For a site: removes a file that nothing names any more. */
    bool (*delete)(WySync *sync, const WyCopy *copy, GError **error);
    /* Shows a yank or, with NULL, its end. With no label() and no pages, a yank is a removal. */
    bool (*label)(WySync *sync, WyCopy *copy, const char *label, GError **error);
};

extern const WyPublishBackend wy_folder_backend, wy_s3_backend, wy_github_backend,
    wy_pypiserver_backend, wy_devpi_backend;

const WyPublishBackend *wy_publish_backend_of(const WyPublishTarget *target);
const char *wy_publish_backend_place(const WyPublishTarget *target);

/* An error of this domain is about one file, and does not end the sync (P4). */
#define WY_REFUSAL (wy_refusal_quark())
GQuark wy_refusal_quark(void);
#define wy_refuse(error, ...) (g_set_error(error, WY_REFUSAL, 0, __VA_ARGS__), false)

/* paths.c */

/* "whl/CHANNEL/PROJECT/FILENAME" and a suffix. */
char *wy_site_path(const WyWheel *wheel, const char *suffix);
/* The path under the target's `url` or, if it has none, alone; escaped. */
char *wy_site_url(const WyPublishTarget *target, const char *path);
/* Fills in {project}, {version}, {cuda} (as "cu130") and {torch}. */
char *wy_publish_expand(const char *pattern, const WyWheel *wheel);

/* Whether the target's patterns choose a project, and a channel. */
bool wy_publish_chooses_project(const WyPublishTarget *target, const char *project);
bool wy_publish_chooses_channel(const WyPublishTarget *target, const char *channel);
/* Whether the site lists the project's imported wheels that are in no channel. */
bool wy_sync_takes_imports(const WySync *sync, const char *project);

/* credentials.c */

bool wy_sync_read_secrets(WySync *sync, GError **error);
/* One line, with no secret in it. */
char *wy_sync_redact(const WySync *sync, const char *text);

/* file.c */

GHashTable *wy_listings_new(void);
/* Sets `copy` to what the target has in the file's place, with its sha256; or to NULL. */
bool wy_publish_file_find(WySync *sync, const WyPublishFile *file, const WyCopy **copy,
                          GError **error);
/* Makes the target hold the file, or else records why the target refuses it. */
bool wy_publish_file_send(WySync *sync, const WyPublishFile *file, GError **error);
/*
 * The same for JSON, which may belong to a wheel. Clears `arrived`, unless NULL, if it is refused.
 */
bool wy_publish_json_send(WySync *sync, const WyWheel *wheel, const char *path, const char *text,
                          bool *arrived, GError **error);
/* Whether an upload record says that the target holds it. */
bool wy_publish_file_has_arrived(const WySync *sync, const WyPublishFile *file);
/* For a site: the sorted paths in one of its top folders, and the removal of one of them. */
GPtrArray *wy_publish_file_list(WySync *sync, const char *folder, GError **error);
bool wy_publish_file_delete(WySync *sync, const char *path, GError **error);

/* pace.c */

/*
 * Waits until a write may be made, and records it. If the hourly limit is reached, it fails and
 * sets `progress.resume_at`. A part of that limit is reserved for urgent writes.
 */
bool wy_pace_write(WySync *sync, bool urgent, GError **error);

/* xml.c */

/* Each element's name and then its text, in the order of their end tags. Empty unless it is XML. */
GPtrArray *wy_xml_elements(const GString *xml);
/* The text of the first element with this name, or NULL. */
const char *wy_xml_text(const GPtrArray *elements, const char *name);

/* request.c */

/* Sends a request at the target's pace. A rate limit is an error; any other status is not. */
WyHttpReply *wy_sync_request(WySync *sync, WyHttpRequest request, GError **error);
/* Whether there is a 2xx reply. A status that is in `refusals` gives a WY_REFUSAL. */
bool wy_sync_check_reply(const WyHttpReply *reply, const char *what, const char *refusals,
                         GError **error);
/* The sha256 in the reply to a request with `digest`. Takes the reply, which may be NULL. */
char *wy_sync_digest(WyHttpReply *reply, GError **error);

/* public.c: each gives NULL if the store lacks the wheel's manifest. */

WySiteEntry *wy_public_entry(WyStore *store, const WyWheel *wheel);
/* As one line of JSON. */
char *wy_public_manifest(WyStore *store, int64_t wheel);

/* catalog.c */

/*
 * Puts every file of the catalog but the root, whose text it gives, and adds their paths to the set
 * `paths`. `links` maps the sha256 of each published wheel that may be named to its URL.
 */
char *wy_site_put_catalog(WySync *sync, WyProfileSet *profile_set, GHashTable *links,
                          GHashTable *paths, GError **error);

/* proofs.c: `proofs` is an object that starts empty, and gathers the wheels that a site lists. */

void wy_site_proofs_add(const WySync *sync, json_t *proofs, const WyWheel *wheel);
bool wy_site_put_proofs(WySync *sync, json_t *proofs, GError **error);

/* prune.c */

/* Once the root is written: `used` is the set of the paths that it leads to. */
bool wy_site_prune_catalog(WySync *sync, GHashTable *used, GError **error);

/* site.c */

/* Refuses a place whose pages are somebody else's, and otherwise marks it as this farm's. */
bool wy_site_claim(WySync *sync, GError **error);
/* `urls` maps the path of each wheel that may be named to its URL, or to "" if the site has it. */
bool wy_site_write(WySync *sync, GHashTable *urls, GError **error);
/* "whl/CHANNEL/PROJECT/index.html" */
char *wy_site_project_page(const char *channel, const char *project);
/* The project pages of a local site that name any wheel. */
GPtrArray *wy_site_project_pages(const char *folder);
/* The projects whose imported wheels a local site lists. */
GPtrArray *wy_site_folder_imports(const char *folder);
