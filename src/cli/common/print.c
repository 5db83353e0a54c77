#include "wheelyard/cli/common/cli.h"

#include <string.h>

void wy_cli_print(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    for (char *c = text; *c; c++)
        if (g_ascii_iscntrl(*c) && *c != '\n' && *c != '\t')
            *c = '?';
    fputs(text, stdout);
}

void wy_cli_print_json(const json_t *json)
{
    json_dumpf(json, stdout, JSON_INDENT(2));
    fputc('\n', stdout);
}

char *wy_cli_time(int64_t ms)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(ms / 1000);
    return time ? g_date_time_format(time, "%F %R") : g_strdup("-");
}

GPtrArray *wy_cli_table_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

void wy_cli_print_table(const GPtrArray *table)
{
    g_autoptr(GArray) widths = g_array_new(false, true, sizeof(int));
    WY_EACH (const GPtrArray, row, table) {
        g_array_set_size(widths, MAX(widths->len, row->len));
        WY_EACH (const char, text, row) {
            int *width = &g_array_index(widths, int, text_index);
            *width = MAX(*width, (int)strlen(text));
        }
    }
    WY_EACH (const GPtrArray, row, table) {
        g_autoptr(GString) line = g_string_new(NULL);
        WY_EACH (const char, text, row)
            g_string_append_printf(line, "%-*s  ", g_array_index(widths, int, text_index), text);
        wy_cli_print("%s\n", g_strchomp(line->str));
    }
}
