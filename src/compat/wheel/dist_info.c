#include "dist_info.h"

#include <string.h>

static const WyField wy_headers_fields[] = {
    WY_FIELD(WyHeaders, lines),
    WY_FIELD(WyHeaders, body),
    {0},
};
WY_DEFINE_RECORD(WyHeaders, wy_headers);

/* Past the line that starts at `at`, and past its newline. */
static const char *next_line(const char *at)
{
    at += strcspn(at, "\n");
    return at + (*at == '\n');
}

static char *without_newline(const char *start, const char *end)
{
    while (end > start && (end[-1] == '\n' || end[-1] == '\r'))
        end--;
    return g_strndup(start, (size_t)(end - start));
}

WyHeaders *wy_headers_parse(const char *text)
{
    WyHeaders *headers = wy_headers_new();
    while (*text && *text != '\n' && *text != '\r') {
        const char *end = next_line(text);
        while (*end == ' ' || *end == '\t')
            end = next_line(end);
        g_ptr_array_add(headers->lines, without_newline(text, end));
        text = end;
    }
    headers->body = g_strdup(next_line(text));
    return headers;
}

char *wy_headers_format(const WyHeaders *headers)
{
    g_autofree char *lines = wy_strings_join(headers->lines, "\n");
    return g_strconcat(lines, "\n\n", headers->body, NULL);
}

static bool is_named(const char *line, const char *name)
{
    return g_ascii_strncasecmp(line, name, strlen(name)) == 0 && line[strlen(name)] == ':';
}

GPtrArray *wy_headers_all(const WyHeaders *headers, const char *name)
{
    GPtrArray *values = wy_strings_new();
    WY_EACH (const char, line, headers->lines)
        if (is_named(line, name))
            g_ptr_array_add(values, g_strstrip(g_strdup(line + strlen(name) + 1)));
    return values;
}

char *wy_headers_first(const WyHeaders *headers, const char *name)
{
    g_autoptr(GPtrArray) values = wy_headers_all(headers, name);
    return g_strdup(wy_list_at(values, 0));
}

void wy_headers_replace(WyHeaders *headers, const char *name, const GPtrArray *values)
{
    GPtrArray *lines = wy_strings_new();
    int place = -1;
    WY_EACH (const char, line, headers->lines)
        if (!is_named(line, name))
            wy_strings_add(lines, line);
        else if (place < 0)
            place = (int)lines->len;
    place = place < 0 ? (int)lines->len : place;
    WY_EACH (const char, value, values)
        g_ptr_array_insert(lines, place++, g_strdup_printf("%s: %s", name, value));
    g_ptr_array_unref(headers->lines);
    headers->lines = lines;
}

GHashTable *wy_rows_parse(const char *text)
{
    GHashTable *rows = wy_map_new();
    for (const char *end; *text; text = end) {
        end = next_line(text);
        /* Only the path can hold a comma, so a row is read from its end. */
        g_autofree char *row = without_newline(text, end);
        char *last = strrchr(row, ',');
        char *comma = last ? g_strrstr_len(row, last - row, ",") : NULL;
        if (!comma)
            continue;
        bool quoted = comma - row >= 2 && *row == '"' && comma[-1] == '"';
        comma[-quoted] = '\0';
        g_hash_table_replace(rows, quoted ? wy_replace(row + 1, "\"\"", "\"") : g_strdup(row),
                             g_strdup(comma + 1));
    }
    return rows;
}

void wy_rows_append(GString *text, const char *path, const char *rest)
{
    g_autofree char *escaped = wy_replace(path, "\"", "\"\"");
    const char *quote = strpbrk(path, ",\"") ? "\"" : "";
    g_string_append_printf(text, "%s%s%s,%s\n", quote, escaped, quote, rest);
}
