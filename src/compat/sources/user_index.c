#include "user_index.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/text.h"
#include "wheelyard/util/base/text_file.h"
#include "wheelyard/util/formats/json.h"
#include "wheelyard/util/formats/toml.h"

#define MAX_SETTINGS_BYTES (1 << 20)

/* In pip's settings, the key's value in one section. */
#define PIP_INDEX_IN(section)                                                                      \
    "(?m)^\\[" section "\\].*\\n(?:(?:[^[\\n].*)?\\n)*?index[-_]url\\s*[=:]\\s*(\\S+)"

/* uv allows "NAME=URL". */
static char *url_in(const char *setting)
{
    return setting ? wy_capture("^(?:[\\w-]+=)?((?:https?|file)://\\S+)", setting) : NULL;
}

/* A file that cannot be read names nothing here. Its own program will say what is wrong with it. */
static char *read_settings(const char *path)
{
    GString *text = wy_text_file_read(path, path, MAX_SETTINGS_BYTES, NULL);
    return text ? g_string_free(text, false) : NULL;
}

static char *index_of_uv(const char *path)
{
    g_autofree char *text = read_settings(path);
    g_autoptr(json_t) file = text ? wy_toml_parse(path, text, NULL) : NULL;
    json_t *settings = g_str_has_suffix(path, "pyproject.toml")
                           ? json_object_get(json_object_get(file, "tool"), "uv")
                           : file;
    size_t i;
    json_t *index;
    json_array_foreach (json_object_get(settings, "index"), i, index)
        if (json_is_true(json_object_get(index, "default")))
            return url_in(json_string_value(json_object_get(index, "url")));
    json_t *url = json_object_get(json_object_get(settings, "pip"), "index-url");
    return url_in(json_string_value(url ? url : json_object_get(settings, "index-url")));
}

static char *index_of_pip(const char *path)
{
    g_autofree char *text = read_settings(path);
    g_autofree char *url = text ? wy_capture(PIP_INDEX_IN("install"), text) : NULL;
    if (text && !url)
        url = wy_capture(PIP_INDEX_IN("global"), text);
    return url_in(url);
}

/* Adds a file below the folder, if this system has such a folder. */
static void add_file(GPtrArray *files, const char *folder, const char *name)
{
    if (folder)
        g_ptr_array_add(files, wy_path(folder, name));
}

/* Both lists begin with the file that overrides the others. */
static GPtrArray *files_of_uv(void)
{
    if (g_getenv("UV_CONFIG_FILE"))
        return wy_strings_of(g_getenv("UV_CONFIG_FILE"));
    if (g_getenv("UV_NO_CONFIG"))
        return wy_strings_new();
    GPtrArray *files = wy_strings_of("uv.toml", "pyproject.toml");
    add_file(files, g_getenv("APPDATA"), "uv/uv.toml");
    add_file(files, g_get_user_config_dir(), "uv/uv.toml");
    add_file(files, g_getenv("PROGRAMDATA"), "uv/uv.toml");
    add_file(files, "/etc", "uv/uv.toml");
    return files;
}

static GPtrArray *files_of_pip(void)
{
    const char *named = g_getenv("PIP_CONFIG_FILE");
    GPtrArray *files = wy_strings_of(named);
    if (wy_equal(named, "/dev/null") || wy_equal(named, "nul"))
        return files;
    add_file(files, g_getenv("APPDATA"), "pip/pip.ini");
    add_file(files, g_get_user_config_dir(), "pip/pip.conf");
    add_file(files, g_get_home_dir(), ".pip/pip.conf");
    add_file(files, g_getenv("PROGRAMDATA"), "pip/pip.ini");
    add_file(files, "/etc", "pip.conf");
    add_file(files, "/etc/xdg", "pip/pip.conf");
    return files;
}

static char *first_index(const GPtrArray *places, char *(*index_of)(const char *place))
{
    char *url = NULL;
    for (guint i = 0; !url && i < places->len; i++)
        url = index_of(places->pdata[i]);
    return url;
}

static char *index_of_variable(const char *name)
{
    return url_in(g_getenv(name));
}

char *wy_user_index(void)
{
    g_autoptr(GPtrArray) variables =
        wy_strings_of("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL");
    g_autoptr(GPtrArray) uv = files_of_uv();
    g_autoptr(GPtrArray) pip = files_of_pip();
    char *url = first_index(variables, index_of_variable);
    url = url ? url : first_index(uv, index_of_uv);
    return url ? url : first_index(pip, index_of_pip);
}
