/* Where a wheel's files go at a target. */
#include "backend.h"

char *wy_site_path(const WyWheel *wheel, const char *suffix)
{
    return g_strconcat("whl/", wheel->channel, "/", wheel->project, "/", wheel->filename, suffix,
                       NULL);
}

char *wy_site_url(const WyPublishTarget *target, const char *path)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    return target->url ? g_strconcat(target->url, "/", escaped, NULL) : g_steal_pointer(&escaped);
}

char *wy_publish_expand(const char *pattern, const WyWheel *wheel)
{
    g_autofree char *cuda = g_path_get_dirname(wheel->channel);
    g_autofree char *torch = wy_substitute("^.*/torch", wheel->channel, "");
    GString *text = g_string_new(pattern);
    g_string_replace(text, "{project}", wheel->project, 0);
    g_string_replace(text, "{version}", wheel->version, 0);
    g_string_replace(text, "{cuda}", cuda, 0);
    g_string_replace(text, "{torch}", torch, 0);
    return g_string_free(text, false);
}
