#include "wheelyard/web/site.h"

#include "wheelyard/base/text.h"

const WyEmbedded *wy_site_file(const char *name)
{
    g_autofree char *path = g_strconcat("src/web/", name, NULL);
    return wy_embedded_find(path);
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
