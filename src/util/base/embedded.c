#include "wheelyard/util/base/embedded.h"

#include <glib.h>

const WyEmbedded *wy_embedded_find(const char *name)
{
    for (const WyEmbedded *file = wy_embedded_files; file->name; file++)
        if (g_str_equal(file->name, name))
            return file;
    return NULL;
}

const WyEmbedded *wy_embedded(const char *name)
{
    const WyEmbedded *file = wy_embedded_find(name);
    if (!file)
        g_error("%s is not embedded: add it to meson.build", name);
    return file;
}
