#include "wheelyard/server/web/site.h"

#include <string.h>

#define OPERATORS "src/server/web/pages/operators/"
/* A URL or a mail address, less the punctuation of the sentence around it. */
#define ADDRESS "(https?://[^\\s<>\"]*[^\\s<>\".,;:!?)]|[\\w.+-]+@[\\w-]+(?:\\.[\\w-]+)+)"

const WyEmbedded *wy_site_file(const char *name)
{
    static const char *const folders[] = {"src/server/web/pages/users/", OPERATORS,
                                          "src/server/web/shared/", "src/server/web/frame/"};
    const WyEmbedded *file = NULL;
    for (size_t i = 0; !file && i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_strconcat(folders[i], name, NULL);
        file = wy_embedded_find(path);
    }
    return file;
}

static const WyEmbedded *html_file(const char *name)
{
    g_autofree char *filename = g_strconcat(name, ".html", NULL);
    return wy_site_file(filename);
}

static char *with_links(const char *text)
{
    GString *markup = g_string_new(NULL);
    g_auto(GStrv) pieces = g_regex_split(wy_regex(ADDRESS), text ? text : "", 0);
    for (size_t i = 0; pieces[i]; i++) {
        g_autofree char *piece = g_markup_escape_text(pieces[i], -1);
        if (i % 2)
            g_string_append_printf(markup, "<a href=\"%s%s\">%s</a>",
                                   strstr(piece, "://") ? "" : "mailto:", piece, piece);
        else
            g_string_append(markup, piece);
    }
    return g_string_free(markup, false);
}

static char *setting_markup(const WySiteSettings *settings, const char *slot)
{
    const WySiteSettings own = settings ? *settings : (WySiteSettings){0};
    if (g_str_equal(slot, "title"))
        return g_markup_escape_text(own.title && *own.title ? own.title : "wheelyard", -1);
    if (g_str_equal(slot, "notice"))
        return with_links(own.notice);
    return g_str_equal(slot, "contact") ? with_links(own.contact) : NULL;
}

static void render(GString *page, const WySiteSettings *settings, const char *name,
                   GHashTable *markup)
{
    g_auto(GStrv) pieces = g_regex_split(wy_regex("\\{\\{(\\w+)\\}\\}"), html_file(name)->data, 0);
    for (size_t i = 0; pieces[i]; i++) {
        const char *given = i % 2 ? g_hash_table_lookup(markup, pieces[i]) : pieces[i];
        g_autofree char *setting = given ? NULL : setting_markup(settings, pieces[i]);
        if (given || setting)
            g_string_append(page, given ? given : setting);
        else
            render(page, settings, pieces[i], markup);
    }
}

GString *wy_site_render(const WySiteSettings *settings, const char *name, GHashTable *markup)
{
    GString *page = g_string_new(NULL);
    render(page, settings, name, markup);
    return page;
}

GString *wy_site_page(const WySiteSettings *settings, const char *name)
{
    g_autoptr(GHashTable) markup = wy_map_new();
    g_autoptr(GString) main = wy_site_render(settings, name, markup);
    wy_map_set(markup, "main", main->str);
    wy_map_set(markup, "page", name);
    if (!g_str_has_prefix(html_file(name)->name, OPERATORS))
        wy_map_set(markup, "tabs", "");
    return wy_site_render(settings, "layout", markup);
}
