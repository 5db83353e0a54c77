#include "wheelyard/util/base/text_file.h"

#include "wheelyard/util/base/file.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

GString *wy_text_file_read(const char *path, const char *name, int64_t limit, GError **error)
{
    g_autoptr(GString) text = wy_file_read(path, limit, error);
    if (!text)
        return NULL;
    if (strlen(text->str) != text->len)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "%s holds NUL bytes, as UTF-16 does; save it as UTF-8", name);
    if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
        g_string_erase(text, 0, strlen(BYTE_ORDER_MARK));
    return g_steal_pointer(&text);
}
