/* Which wheels go to a target, and where their files go. */
#include "backend.h"

#include "wheelyard/util/formats/version.h"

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

bool wy_publish_chooses_project(const WyPublishTarget *target, const char *project)
{
    WY_EACH (const char, pattern, target->projects) {
        g_autofree char *normal = wy_project_normalise(pattern);
        if (g_utf8_validate(normal, -1, NULL) && g_pattern_match_simple(normal, project))
            return true;
    }
    return target->projects->len == 0;
}

bool wy_publish_chooses_channel(const WyPublishTarget *target, const char *channel)
{
    return target->channels->len == 0 || (channel && wy_strings_match(target->channels, channel));
}

bool wy_sync_takes_imports(const WySync *sync, const char *project)
{
    return (wy_publish_chooses_project(sync->target, project) &&
            wy_publish_chooses_channel(sync->target, NULL)) ||
           wy_strings_has(sync->imported, project);
}
