/*
 * Preprocessed text names each header by its path, and a fetched toolkit is in another folder on
 * each worker. With -lineinfo, those paths reach the GPU code, and GCC has no option to map them.
 */
#include "private.h"

#include "wheelyard/util/base/file.h"

#include <string.h>

static GString *without_folder(const GString *text, const char *toolkits)
{
    g_autofree char *path = g_strdup_printf("\"%s/", toolkits);
    GString *settled = g_string_sized_new(text->len);
    const char *end = text->str + text->len;
    for (const char *line = text->str, *next; line < end; line = next) {
        next = memchr(line, '\n', (size_t)(end - line));
        next = next ? next + 1 : end;
        size_t number = *line == '#' ? strspn(line, "# 0123456789") : 0;
        if (number && strncmp(line + number, path, strlen(path)) == 0) {
            g_string_append_printf(settled, "%.*s\"toolkits/", (int)number, line);
            line += number + strlen(path);
        }
        g_string_append_len(settled, line, next - line);
    }
    return settled;
}

bool wy_line_markers_settle(WyNvccStep *cicc, const char *toolkits, GError **error)
{
    g_autoptr(GString) text = wy_file_read(cicc->input, WY_MAX_INTERMEDIATE_BYTES, error);
    if (!text)
        return false;
    g_autoptr(GString) settled = without_folder(text, toolkits);

    /* The rule for make may yet be written from the original. */
    guint place = 0;
    g_ptr_array_find_with_equal_func(cicc->argv, cicc->input, g_str_equal, &place);
    wy_setf(&cicc->input, "%s.settled.ii", cicc->input);
    wy_set((char **)&cicc->argv->pdata[place], cicc->input);
    return wy_intermediate_write(cicc->input, settled->str, (gssize)settled->len, error);
}
