#include "wheelyard/server/catalog/simple.h"

#include "wheelyard/server/pipeline/publication.h"
#include "wheelyard/util/base/embedded.h"

#include <string.h>

#define API_VERSION "1.1"
#define SIMPLE "application/vnd.pypi.simple."

const char *wy_simple_content_type(WySimpleFormat format)
{
    static const char *const types[] = {"text/html; charset=utf-8", SIMPLE "v1+html",
                                        SIMPLE "v1+json"};
    return types[format];
}

WySimpleFormat wy_simple_negotiate(const char *accept)
{
    /* For each form, the media ranges that take it in, from the most exact. */
    static const char *const ranges[][5] = {
        [WY_SIMPLE_HTML] = {"text/html", "text/*", "*/*"},
        [WY_SIMPLE_V1_HTML] = {SIMPLE "v1+html", SIMPLE "latest+html", "application/*", "*/*"},
        [WY_SIMPLE_V1_JSON] = {SIMPLE "v1+json", SIMPLE "latest+json", "application/*", "*/*"},
    };
    g_autoptr(GPtrArray) entries = wy_strings_split(accept && *accept ? accept : "*/*", ",");
    WySimpleFormat best = WY_SIMPLE_UNACCEPTABLE;
    double best_score = 0;
    for (WySimpleFormat format = 0; format < WY_SIMPLE_UNACCEPTABLE; format++) {
        int exactness = G_MAXINT;
        double quality = 0;
        WY_EACH (const char, entry, entries) {
            g_autofree char *range = g_strndup(entry, strcspn(entry, "; "));
            int place = wy_enum_find(ranges[format], range);
            if (place < 0 || place >= exactness)
                continue;
            g_autofree char *given = wy_capture(";\\s*[qQ]=([\\d.]+)", entry);
            exactness = place;
            quality = given ? g_ascii_strtod(given, NULL) : 1;
        }
        /* Between equals, JSON wins where it was asked for by name, and HTML otherwise. */
        double score =
            quality > 0 && format == WY_SIMPLE_V1_JSON && exactness < 2 ? quality + 1e-6 : quality;
        if (score > best_score) {
            best = format;
            best_score = score;
        }
    }
    return best;
}

static GString *html_page(const char *title, const GString *links)
{
    g_autofree char *escaped = g_markup_escape_text(title, -1);
    GString *page = g_string_new(wy_embedded("src/server/catalog/simple.html")->data);
    g_string_replace(page, "{title}", escaped, 0);
    g_string_replace(page, "{links}", links->str, 1);
    return page;
}

static GString *json_page(json_t *body)
{
    g_autoptr(json_t) page = body;
    json_object_set_new(page, "meta", json_pack("{ss}", "api-version", API_VERSION));
    g_autofree char *text = wy_json_text(page);
    return g_string_new(text);
}

/* `attributes` holds pairs of a name and a value; those with no value are left out. */
static void add_link(GString *links, const char *text, const char *const attributes[][2],
                     size_t count)
{
    g_string_append(links, "    <a");
    for (size_t i = 0; i < count; i++) {
        g_autofree char *value =
            attributes[i][1] ? g_markup_escape_text(attributes[i][1], -1) : NULL;
        if (value)
            g_string_append_printf(links, " %s=\"%s\"", attributes[i][0], value);
    }
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append_printf(links, ">%s</a><br>\n", escaped);
}

GString *wy_simple_folders(const char *title, const GPtrArray *names, WySimpleFormat format)
{
    g_autoptr(json_t) projects = json_array();
    g_autoptr(GString) links = g_string_new(NULL);
    WY_EACH (const char, name, names) {
        g_autofree char *href = g_strconcat(name, "/", NULL);
        json_array_append_new(projects, json_pack("{ss}", "name", name));
        add_link(links, name, (const char *const[][2]){{"href", href}}, 1);
    }
    return format == WY_SIMPLE_V1_JSON ? json_page(json_pack("{sO}", "projects", projects))
                                       : html_page(title, links);
}

static json_t *file_json(const WyWheel *wheel, const char *url)
{
    g_autoptr(GDateTime) second = g_date_time_new_from_unix_utc(wheel->published_at / 1000);
    g_autoptr(GDateTime) published = g_date_time_add(second, wheel->published_at % 1000 * 1000);
    g_autofree char *time = g_date_time_format(published, "%FT%T.%fZ");
    json_t *yanked =
        wheel->yanked && *wheel->yanked ? json_string(wheel->yanked) : json_boolean(wheel->yanked);
    /* PEP 714: the older key, dist-info-metadata, crashes some versions of pip. */
    return json_pack("{ss ss s{ss} s{ss} ss* sI ss so}", "filename", wheel->filename, "url", url,
                     "hashes", "sha256", wheel->sha256, "core-metadata", "sha256", wheel->metadata,
                     "requires-python", wheel->requires_python, "size", wheel->size, "upload-time",
                     time, "yanked", yanked);
}

/* Told of metadata by its older attribute, pip 23.0 refuses a name that is spelled with "_". */
static void add_file_link(GString *links, const WyWheel *wheel, const char *url)
{
    g_autofree char *href = g_strconcat(url, "#sha256=", wheel->sha256, NULL);
    g_autofree char *metadata = g_strconcat("sha256=", wheel->metadata, NULL);
    const char *const attributes[][2] = {
        {"href", href},
        {"data-requires-python", wheel->requires_python},
        {"data-core-metadata", metadata},
        {"data-yanked", wheel->yanked},
    };
    add_link(links, wheel->filename, attributes, G_N_ELEMENTS(attributes));
}

GString *wy_simple_project_at(const char *project, const GPtrArray *wheels, GHashTable *urls)
{
    g_autoptr(GString) links = g_string_new(NULL);
    WY_EACH (const WyWheel, wheel, wheels) {
        if (wy_publication_is_unlisted(wheel))
            continue;
        g_autofree char *beside = g_uri_escape_string(wheel->filename, NULL, false);
        add_file_link(links, wheel, urls ? g_hash_table_lookup(urls, wheel->sha256) : beside);
    }
    return html_page(project, links);
}

GString *wy_simple_project(const char *project, const GPtrArray *wheels, WySimpleFormat format)
{
    if (format != WY_SIMPLE_V1_JSON)
        return wy_simple_project_at(project, wheels, NULL);
    g_autoptr(json_t) files = json_array();
    g_autoptr(GPtrArray) versions = wy_strings_new();
    WY_EACH (const WyWheel, wheel, wheels) {
        if (wy_publication_is_unlisted(wheel))
            continue;
        g_autofree char *url = g_uri_escape_string(wheel->filename, NULL, false);
        g_autoptr(WyWheelName) name = wy_wheel_name_parse(wheel->filename, NULL);
        wy_strings_add_once(versions, name->version);
        json_array_append_new(files, file_json(wheel, url));
    }
    return json_page(json_pack("{ss so sO}", "name", project, "versions", wy_json_strings(versions),
                               "files", files));
}
