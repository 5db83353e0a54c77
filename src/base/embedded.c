#include "wheelyard/base/embedded.h"

#include <glib.h>

const WyEmbedded *wy_embedded(const char *name)
{
    for (const WyEmbedded *file = wy_embedded_files; file->name; file++)
        if (g_str_equal(file->name, name))
            return file;
    g_error("%s is not embedded: add it to meson.build", name);
}
