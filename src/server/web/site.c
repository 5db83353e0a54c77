#include "wheelyard/server/web/site.h"

const WyEmbedded *wy_site_file(const char *name)
{
    g_autofree char *page = g_strconcat("src/server/web/pages/", name, NULL);
    g_autofree char *shared = g_strconcat("src/server/web/shared/", name, NULL);
    const WyEmbedded *file = wy_embedded_find(page);
    return file ? file : wy_embedded_find(shared);
}

GString *wy_site_page(const char *name)
{
    g_autofree char *filename = g_strconcat(name, ".html", NULL);
    const WyEmbedded *main = wy_site_file(filename);
    if (!main)
        return NULL;
    GString *page = g_string_new(wy_site_file("layout.html")->data);
    g_string_replace(page, "{{page}}", name, 0);
    g_string_replace(page, "{{main}}", main->data, 1);
    return page;
}
