/* A configured place that wheels are sent to. See docs/operators/publishing.md. */
#pragma once

#include "wheelyard/server/web/settings.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/formats/yaml.h"

#define WY_MAX_PUBLISH_TARGETS 64
#define WY_MAX_SECRET_BYTES (64 * WY_KIB)

/* Numbers are 0, and text is NULL, where the configuration is silent. */
typedef struct {
    char *name;
    char *folder, *s3, *github, *pypiserver, *devpi; /* exactly one */
    GPtrArray *projects, *channels;                  /* patterns; with none, it takes all */
    int64_t attempts;

    /* Each is "env:VARIABLE", "file:PATH" or the text itself. */
    char *user, *secret, *session_token;

    /* A folder, or S3. */
    char *url;            /* where people reach it */
    char *wheels_at;      /* the target whose copies its pages link to, instead of its own */
    bool overwrite;       /* pages that are there, though this farm did not write them */
    WySiteSettings *site; /* the farm's, which the configuration gives to each; or NULL */

    char *prefix, *region; /* S3 */
    bool slash_pages;

    char *api, *tag; /* GitHub */
    int64_t writes_per_minute, writes_per_hour;
} WyPublishTarget;
WY_DECLARE_RECORD(WyPublishTarget, wy_publish_target);

/*
 * Checks the targets that were read from `list`, which may be NULL, and makes their paths absolute,
 * as from the folder of its file.
 */
bool wy_publish_targets_check(GPtrArray *targets, const WyYaml *list, GError **error);

/* An http or https URL with no credentials or query in it, less its final slashes. */
char *wy_publish_parse_url(const char *text, GError **error);
