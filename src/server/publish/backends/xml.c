#include "../backend.h"

typedef struct {
    GPtrArray *elements;
    GString *text; /* since the last tag */
} Reader;

static void on_start(GMarkupParseContext *context, const char *name, const char **attributes,
                     const char **values, void *reader, GError **error)
{
    g_string_truncate(((Reader *)reader)->text, 0);
}

static void on_text(GMarkupParseContext *context, const char *text, gsize size, void *reader,
                    GError **error)
{
    g_string_append_len(((Reader *)reader)->text, text, (gssize)size);
}

static void on_end(GMarkupParseContext *context, const char *name, void *pointer, GError **error)
{
    Reader *reader = pointer;
    wy_strings_add(reader->elements, name);
    wy_strings_add(reader->elements, reader->text->str);
    g_string_truncate(reader->text, 0);
}

GPtrArray *wy_xml_elements(const GString *xml)
{
    static const GMarkupParser parser = {
        .start_element = on_start, .end_element = on_end, .text = on_text};
    g_autoptr(GPtrArray) elements = wy_strings_new();
    g_autoptr(GString) text = g_string_new(NULL);
    Reader reader = {elements, text};
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, &reader, NULL);
    size_t bom = g_str_has_prefix(xml->str, "\xef\xbb\xbf") ? 3 : 0;
    if (!g_markup_parse_context_parse(context, xml->str + bom, (gssize)(xml->len - bom), NULL) ||
        !g_markup_parse_context_end_parse(context, NULL))
        g_ptr_array_set_size(elements, 0);
    return g_steal_pointer(&elements);
}

const char *wy_xml_text(const GPtrArray *elements, const char *name)
{
    for (guint i = 0; i < elements->len; i += 2)
        if (g_str_equal(elements->pdata[i], name))
            return elements->pdata[i + 1];
    return NULL;
}
