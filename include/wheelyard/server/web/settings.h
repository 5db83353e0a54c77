/* What makes the pages a farm's own: the key `site` of coordinator.yaml. */
#pragma once

#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/formats/yaml.h"

#define WY_MAX_SITE_TITLE_CHARS 80
#define WY_MAX_SITE_CONTACT_CHARS 200
#define WY_MAX_SITE_NOTICE_CHARS 2000
#define WY_MAX_SITE_LOGO_BYTES (256 * WY_KIB)

/* Text is NULL where the configuration is silent, and is never markup. */
typedef struct {
    char *title, *contact, *notice;
    char *logo;              /* a path in the file, and a data URL once it is loaded */
    bool private_operations; /* all but the wheels and the users' pages needs a token */
} WySiteSettings;
WY_DECLARE_RECORD(WySiteSettings, wy_site_settings);

/*
 * Reads the logo of settings that came from `node`, as from the folder of its file. Both may be
 * NULL.
 */
bool wy_site_settings_load_logo(WySiteSettings *settings, const WyYaml *node, GError **error);

/* The image that was loaded, or else wheelyard's own. `settings` may be NULL. */
GString *wy_site_logo(const WySiteSettings *settings, const char **content_type);
char *wy_site_logo_url(const WySiteSettings *settings);
