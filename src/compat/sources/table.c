#include "wheelyard/compat/sources/table.h"

#include "user_index.h"
#include "wheelyard/compat/stack/data.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/formats/yaml.h"
#include "wheelyard/util/net/http.h"

#include <string.h>

#define REPOSITORY "[\\w.-]+/[\\w.-]+?"

static char *parse_repository(const char *text, GError **error)
{
    if (!wy_matches("^" REPOSITORY "$", text))
        return wy_fail_null(error, WY_ERROR_INPUT, "\"%s\" is not of the form OWNER/REPO", text);
    return g_strdup(text);
}

static char *parse_specifier(const char *text, GError **error)
{
    if (!wy_specifier_is_valid(text))
        return wy_fail_null(error, WY_ERROR_INPUT, "\"%s\" is not a specifier, such as >=2", text);
    return g_strdup(text);
}

static char *parse_pattern(const char *text, GError **error)
{
    if (strlen(text) > WY_MAX_LABEL_PATTERN || !g_str_is_ascii(text))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "a label's pattern is at most %d ASCII characters",
                            WY_MAX_LABEL_PATTERN);
    return g_strdup(text);
}

static const WyField wy_wheel_source_fields[] = {
    WY_FIELD_WITH(WyWheelSource, name, .required = true),
    WY_FIELD_WITH(WyWheelSource, publisher, .required = true),
    WY_FIELD_WITH(WyWheelSource, github, .parse = parse_repository),
    WY_FIELD(WyWheelSource, index),
    WY_FIELD(WyWheelSource, links),
    WY_FIELD(WyWheelSource, os),
    WY_FIELD_WITH(WyWheelSource, labels, .parse = parse_pattern),
    {0},
};
WY_DEFINE_RECORD(WyWheelSource, wy_wheel_source);

static const WyField wy_gpu_support_fields[] = {
    WY_FIELD_WITH(WyGpuSupport, capability, .required = true, .parse = parse_specifier),
    WY_FIELD(WyGpuSupport, title),
    WY_FIELD(WyGpuSupport, except_version),
    WY_FIELD(WyGpuSupport, instead),
    {0},
};
WY_DECLARE_RECORD(WyGpuSupport, wy_gpu_support);
WY_DEFINE_RECORD(WyGpuSupport, wy_gpu_support);

static const WyField wy_undeclared_fields[] = {
    WY_FIELD_WITH(WyUndeclared, torch, .parse = parse_specifier),
    WY_FIELD_WITH(WyUndeclared, requirement, .required = true),
    {0},
};
WY_DECLARE_RECORD(WyUndeclared, wy_undeclared);
WY_DEFINE_RECORD(WyUndeclared, wy_undeclared);

static const WyField wy_public_project_fields[] = {
    WY_FIELD_WITH(WyPublicProject, name, .required = true, .parse = wy_project_parse),
    WY_FIELD_WITH(WyPublicProject, aliases, .parse = wy_project_parse),
    WY_FIELD(WyPublicProject, own),
    WY_FIELD(WyPublicProject, others),
    WY_FIELD(WyPublicProject, source),
    WY_FIELD(WyPublicProject, subdir),
    WY_RECORD(WyPublicProject, gpus, wy_gpu_support_type),
    WY_RECORDS(WyPublicProject, undeclared, wy_undeclared_type),
    {0},
};
WY_DECLARE_RECORD(WyPublicProject, wy_public_project);
WY_DEFINE_RECORD(WyPublicProject, wy_public_project);

static const WyField wy_source_table_fields[] = {
    WY_FIELD_WITH(WySourceTable, labels, .parse = parse_pattern),
    WY_RECORDS(WySourceTable, sources, wy_wheel_source_type),
    WY_RECORDS(WySourceTable, projects, wy_public_project_type),
    {0},
};
WY_DEFINE_RECORD(WySourceTable, wy_source_table);

const char *wy_wheel_source_url(const WyWheelSource *source)
{
    return source->index ? source->index : source->links;
}

const WyPublicProject *wy_source_table_project(const WySourceTable *table, const char *name)
{
    WY_EACH (const WyPublicProject, project, table->projects)
        if (g_str_equal(project->name, name) || wy_strings_has(project->aliases, name))
            return project;
    return NULL;
}

const WyWheelSource *wy_source_table_source(const WySourceTable *table, const char *name)
{
    WY_EACH (const WyWheelSource, source, table->sources)
        if (g_str_equal(source->name, name))
            return source;
    return NULL;
}

static bool check_names(const WySourceTable *table, const GPtrArray *names, GError **error)
{
    WY_EACH (const char, name, names)
        if (!wy_source_table_source(table, name))
            return wy_fail(error, WY_ERROR_INPUT, "the list of sources has none named \"%s\"",
                           name);
    return true;
}

static bool check(const void *record, GError **error)
{
    const WySourceTable *table = record;
    WY_EACH (const WyWheelSource, source, table->sources)
        if (!!source->github + !!source->index + !!source->links != 1)
            return wy_fail(error, WY_ERROR_INPUT,
                           "the source \"%s\" needs exactly one of github, index and links",
                           source->name);
    WY_EACH (const WyPublicProject, project, table->projects)
        if (!check_names(table, project->own, error) || !check_names(table, project->others, error))
            return false;
    return true;
}

const WyDataTable wy_sources_table = {"sources.yaml", &wy_source_table_type, check};

static bool read_file(WySourceTable *table, const char *path, GError **error)
{
    g_autoptr(WyYaml) yaml = wy_yaml_load(path, error);
    if (!yaml)
        g_prefix_error(error, "WHEELYARD_SOURCES takes \"off\" or a file of sources: ");
    return yaml && wy_yaml_read(yaml, &wy_source_table_type, table, NULL, error);
}

static void follow_users_index(WySourceTable *table)
{
    WyWheelSource *pypi = (WyWheelSource *)wy_source_table_source(table, "pypi");
    char *url = pypi && pypi->index && !pypi->named ? wy_user_index() : NULL;
    if (url) {
        wy_take(&pypi->index, url);
        pypi->named = true;
    }
}

WySourceTable *wy_source_table_load(GError **error)
{
    const WySourceTable *bundled = wy_data_table(&wy_sources_table);
    const char *setting = g_getenv("WHEELYARD_SOURCES");
    g_autoptr(WySourceTable) table = wy_source_table_new();
    if (setting && *setting)
        wy_strings_extend(table->labels, bundled->labels);
    else
        wy_record_assign(&wy_source_table_type, table, bundled);

    bool names_file = setting && *setting && !g_str_equal(setting, "off");
    if (names_file && !(read_file(table, setting, error) && check(table, error)))
        return NULL;
    follow_users_index(table);
    return g_steal_pointer(&table);
}

WyWheelSource *wy_wheel_source_parse(const char *text, GError **error)
{
    bool is_url = wy_url_is_remote(text) || g_str_has_prefix(text, "file://");
    g_autofree char *shown = wy_url_public(text);
    if (!is_url && !wy_file_exists(text))
        return wy_fail_null(error, WY_ERROR_NOT_FOUND,
                            "the source \"%s\" is no URL, folder or file; give an index, a page of "
                            "links, a GitHub repository or a wheel",
                            shown);

    g_autofree char *path = is_url ? NULL : g_canonicalize_filename(text, NULL);
    g_autofree char *url = is_url ? g_strdup(text) : g_filename_to_uri(path, NULL, error);
    if (!url)
        return NULL;
    WyWheelSource *source = wy_wheel_source_new();
    source->name = g_strdup(shown);
    source->publisher = g_strdup(shown);
    source->named = true;
    source->github = wy_capture("(?i)^https?://(?:www\\.|api\\.)?github\\.com/(?:repos/)?"
                                "(" REPOSITORY ")(?:\\.git)?(?:/releases(?:/latest|/tag/.+)?)?/?$",
                                url);
    if (source->github)
        return source;
    source->links = g_strdup(url);
    if (!wy_matches("\\.(whl|html?|json)([?#]|$)", url))
        source->index = g_strdup(url);
    return source;
}
