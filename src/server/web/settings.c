#include "wheelyard/server/web/settings.h"

#include "wheelyard/util/base/embedded.h"
#include "wheelyard/util/base/file.h"

#include <string.h>

static char *parse_text(const char *text, glong limit, GError **error)
{
    if (g_utf8_strlen(text, -1) > limit)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "this is longer than the limit of %ld characters; shorten it", limit);
    return g_strstrip(g_strdup(text));
}

static char *parse_title(const char *text, GError **error)
{
    return parse_text(text, WY_MAX_SITE_TITLE_CHARS, error);
}

static char *parse_contact(const char *text, GError **error)
{
    return parse_text(text, WY_MAX_SITE_CONTACT_CHARS, error);
}

static char *parse_notice(const char *text, GError **error)
{
    return parse_text(text, WY_MAX_SITE_NOTICE_CHARS, error);
}

static const WyField wy_site_settings_fields[] = {
    WY_FIELD_WITH(WySiteSettings, title, .parse = parse_title),
    WY_FIELD(WySiteSettings, logo),
    WY_FIELD_WITH(WySiteSettings, contact, .parse = parse_contact),
    WY_FIELD_WITH(WySiteSettings, notice, .parse = parse_notice),
    WY_FIELD(WySiteSettings, private_operations),
    {0},
};
WY_DEFINE_RECORD(WySiteSettings, wy_site_settings);

/* A logo is published, so a path that names some other file by mistake must not pass for one. */
static const char *image_type(const GString *image)
{
    static const struct {
        const char *pattern, *type;
    } kinds[] = {
        {"^\\x89PNG\\r\\n", "image/png"},
        {"^\\xff\\xd8\\xff", "image/jpeg"},
        {"^GIF8[79]a", "image/gif"},
        {"(?s)^RIFF.{4}WEBP", "image/webp"},
        {"(?s)^(\\xef\\xbb\\xbf)?\\s*(?=<).*?<svg[\\s>]", "image/svg+xml"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_regex_match_full(wy_regex(kinds[i].pattern), image->str, (gssize)image->len, 0, 0,
                               NULL, NULL))
            return kinds[i].type;
    return NULL;
}

static char *data_url(const GString *image)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)image->str, image->len);
    return g_strconcat("data:", image_type(image), ";base64,", encoded, NULL);
}

static char *beside(const char *config, const char *path)
{
    g_autofree char *file = g_canonicalize_filename(config, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    return g_str_has_prefix(path, "~/") ? wy_path(g_get_home_dir(), path + 2)
                                        : g_canonicalize_filename(path, folder);
}

bool wy_site_settings_load_logo(WySiteSettings *settings, const WyYaml *node, GError **error)
{
    if (!settings || !settings->logo)
        return true;
    const WyYaml *key = wy_yaml_get(node, "logo");
    if (strstr(settings->logo, "://"))
        return wy_yaml_fail(key, error,
                            "the pages load nothing from other sites; save the logo as a file, and "
                            "give its path");
    g_autofree char *path = beside(key->file, settings->logo);
    g_autoptr(GError) problem = NULL;
    g_autoptr(GString) image = wy_file_read(path, WY_MAX_SITE_LOGO_BYTES, &problem);
    if (!image)
        return wy_yaml_fail(key, error, "%s", problem->message);
    if (!image_type(image))
        return wy_yaml_fail(key, error, "%s is not an SVG, PNG, JPEG, GIF or WebP image", path);
    wy_take(&settings->logo, data_url(image));
    return true;
}

GString *wy_site_logo(const WySiteSettings *settings, const char **content_type)
{
    GString *image = g_string_new(NULL);
    if (settings && settings->logo) {
        gsize size = 0;
        g_autofree guchar *bytes = g_base64_decode(strchr(settings->logo, ',') + 1, &size);
        g_string_append_len(image, (const char *)bytes, (gssize)size);
    } else {
        g_string_append(image, wy_embedded("src/server/web/frame/icon.svg")->data);
    }
    *content_type = image_type(image);
    return image;
}

char *wy_site_logo_url(const WySiteSettings *settings)
{
    const char *type;
    g_autoptr(GString) image = wy_site_logo(settings, &type);
    return data_url(image);
}
