#include "backend.h"

#include "wheelyard/util/base/file.h"

#include <string.h>

static const WyPublishBackend *const backends[] = {
    &wy_folder_backend,     &wy_s3_backend,    &wy_github_backend,
    &wy_pypiserver_backend, &wy_devpi_backend,
};

static char *parse_as(const char *pattern, const char *text, const char *rule, GError **error)
{
    return wy_matches(pattern, text) ? g_strdup(text)
                                     : wy_fail_null(error, WY_ERROR_INPUT, "%s", rule);
}

static char *parse_name(const char *text, GError **error)
{
    return parse_as("^\\w[\\w.-]{0,63}\\z", text,
                    "a name is up to 64 letters, digits, dots, dashes and underscores", error);
}

static char *parse_folder(const char *text, GError **error)
{
    return parse_as(".", text, "the folder is empty; give its path", error);
}

static char *parse_repository(const char *text, GError **error)
{
    return parse_as("^\\w[\\w.-]*/(?!\\.+\\z)[\\w.-]+\\z", text,
                    "give the repository as OWNER/NAME", error);
}

static char *parse_prefix(const char *text, GError **error)
{
    g_autofree char *bare = wy_substitute("^/+|/+$", text, "");
    return parse_as("^(?!(.*/)?\\.+(/|\\z))[\\w.+=@-]+(/[\\w.+=@-]+)*\\z", bare,
                    "a prefix is a path of letters, digits and . _ - + = @", error);
}

static char *parse_tag(const char *text, GError **error)
{
    return parse_as("^([\\w.+-]|\\{(project|version|cuda|torch)\\})+\\z", text,
                    "a tag is letters, digits and . _ - +, with any of {project}, {version}, "
                    "{cuda} and {torch}",
                    error);
}

char *wy_publish_parse_url(const char *text, GError **error)
{
    if (wy_matches("^[^/]*//[^/]*@", text))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "this URL holds credentials; give them as \"user\" and \"secret\"");
    g_autofree char *bare = wy_substitute("/+$", text, "");
    return parse_as("^https?://[\\w.:\\[\\]-]+(/[\\w.~%+=@:{}/-]*)?\\z", bare,
                    "give a URL that starts with http:// or https://, with no query", error);
}

static const WyField wy_publish_target_fields[] = {
    WY_FIELD_WITH(WyPublishTarget, name, .required = true, .parse = parse_name),
    WY_FIELD_WITH(WyPublishTarget, folder, .parse = parse_folder),
    WY_FIELD_WITH(WyPublishTarget, s3, .parse = wy_publish_parse_url),
    WY_FIELD_WITH(WyPublishTarget, github, .parse = parse_repository),
    WY_FIELD_WITH(WyPublishTarget, pypiserver, .parse = wy_publish_parse_url),
    WY_FIELD_WITH(WyPublishTarget, devpi, .parse = wy_publish_parse_url),
    WY_FIELD(WyPublishTarget, projects),
    WY_FIELD(WyPublishTarget, channels),
    WY_FIELD(WyPublishTarget, attempts),
    WY_FIELD(WyPublishTarget, user),
    WY_FIELD(WyPublishTarget, secret),
    WY_FIELD(WyPublishTarget, session_token),
    WY_FIELD_WITH(WyPublishTarget, url, .parse = wy_publish_parse_url),
    WY_FIELD(WyPublishTarget, wheels_at),
    WY_FIELD(WyPublishTarget, overwrite),
    WY_RECORD(WyPublishTarget, site, wy_site_settings_type),
    WY_FIELD_WITH(WyPublishTarget, prefix, .parse = parse_prefix),
    WY_FIELD_WITH(WyPublishTarget, region, .parse = parse_name),
    WY_FIELD(WyPublishTarget, slash_pages),
    WY_FIELD_WITH(WyPublishTarget, api, .parse = wy_publish_parse_url),
    WY_FIELD_WITH(WyPublishTarget, tag, .parse = parse_tag),
    WY_FIELD(WyPublishTarget, writes_per_minute),
    WY_FIELD(WyPublishTarget, writes_per_hour),
    {0},
};
WY_DEFINE_RECORD(WyPublishTarget, wy_publish_target);

static const char *place_for(const WyPublishBackend *backend, const WyPublishTarget *target)
{
    return G_STRUCT_MEMBER(const char *, target, backend->place);
}

const WyPublishBackend *wy_publish_backend_of(const WyPublishTarget *target)
{
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++)
        if (place_for(backends[i], target))
            return backends[i];
    return NULL;
}

const char *wy_publish_backend_place(const WyPublishTarget *target)
{
    return place_for(wy_publish_backend_of(target), target);
}

static bool check_keys(const WyPublishTarget *target, const WyYaml *node, GError **error)
{
    const WyPublishBackend *backend = wy_publish_backend_of(target);
    if (!backend)
        return wy_yaml_fail(node, error,
                            "say where \"%s\" is, with one of folder, s3, github, pypiserver and "
                            "devpi",
                            target->name);
    g_autoptr(GPtrArray) needs = wy_strings_split(backend->needs, " ");
    WY_EACH (const char, key, needs)
        if (!wy_yaml_get(node, key))
            return wy_yaml_fail(node, error, "a %s target needs \"%s\"; add it", backend->kind,
                                key);

    g_autofree char *all = g_strjoin(" ", "name projects channels attempts", backend->kind,
                                     backend->needs, backend->takes, NULL);
    g_autoptr(GPtrArray) takes = wy_strings_split(all, " ");
    for (const WyField *field = wy_publish_target_fields; field->name; field++)
        if (wy_yaml_get(node, field->name) && !wy_strings_has(takes, field->name))
            return wy_yaml_fail(wy_yaml_get(node, field->name), error,
                                "a %s target has no \"%s\"; remove it", backend->kind, field->name);
    return true;
}

static void make_absolute(char **value, const char *start, const char *config)
{
    if (!*value || !g_str_has_prefix(*value, start))
        return;
    const char *path = *value + strlen(start);
    g_autofree char *file = g_canonicalize_filename(config, NULL);
    g_autofree char *beside = g_path_get_dirname(file);
    g_autofree char *absolute = g_str_has_prefix(path, "~/")
                                    ? wy_path(g_get_home_dir(), path + 2)
                                    : g_canonicalize_filename(path, beside);
    wy_take(value, g_strconcat(start, absolute, NULL));
}

static const WyPublishTarget *first_named(const GPtrArray *targets, const char *name)
{
    WY_EACH (const WyPublishTarget, target, targets)
        if (g_str_equal(target->name, name))
            return target;
    return NULL;
}

static bool check_neighbours(const GPtrArray *targets, const WyPublishTarget *target,
                             const WyYaml *node, GError **error)
{
    if (first_named(targets, target->name) != target)
        return wy_yaml_fail(node, error, "two targets are named \"%s\"; rename one", target->name);
    WY_EACH (const WyPublishTarget, other, targets)
        if (other != target && wy_publish_backend_of(target)->is_site &&
            wy_equal(wy_publish_backend_place(other), wy_publish_backend_place(target)) &&
            wy_equal(other->prefix, target->prefix))
            return wy_yaml_fail(node, error, "\"%s\" and \"%s\" would write each other's pages",
                                target->name, other->name);
    if (!target->wheels_at)
        return true;
    const WyPublishTarget *host = first_named(targets, target->wheels_at);
    return (host && !host->wheels_at && (host->github || host->url)) ||
           wy_yaml_fail(wy_yaml_get(node, "wheels_at"), error,
                        "\"wheels_at\" must name a github target, or one with a \"url\" that keeps "
                        "its own wheels");
}

bool wy_publish_targets_check(GPtrArray *targets, const WyYaml *list, GError **error)
{
    if (targets->len > WY_MAX_PUBLISH_TARGETS)
        return wy_yaml_fail(list, error, "there are more targets than the limit of %d",
                            WY_MAX_PUBLISH_TARGETS);
    WY_EACH (WyPublishTarget, target, targets) {
        if (!check_keys(target, wy_yaml_item(list, target_index), error))
            return false;
        make_absolute(&target->folder, "", list->file);
        make_absolute(&target->user, "file:", list->file);
        make_absolute(&target->secret, "file:", list->file);
        make_absolute(&target->session_token, "file:", list->file);
    }
    WY_EACH (const WyPublishTarget, target, targets)
        if (!check_neighbours(targets, target, wy_yaml_item(list, target_index), error))
            return false;
    return true;
}
