#include "wheelyard/util/base/list.h"

#include <string.h>

void *wy_list_at(const GPtrArray *list, guint index)
{
    return index < list->len ? list->pdata[index] : NULL;
}

static int compare_items(const void *a, const void *b, void *compare)
{
    return (*(GCompareFunc *)compare)(*(void *const *)a, *(void *const *)b);
}

void wy_list_sort(GPtrArray *list, GCompareFunc compare)
{
    g_ptr_array_sort_with_data(list, compare_items, &compare);
}

GPtrArray *wy_strings_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void wy_strings_add_all(GPtrArray *list, const char *const *strv)
{
    for (; strv && *strv; strv++)
        wy_strings_add(list, *strv);
}

GPtrArray *wy_strings_from(const char *const *strv)
{
    GPtrArray *list = wy_strings_new();
    wy_strings_add_all(list, strv);
    return list;
}

GPtrArray *wy_strings_split(const char *text, const char *separators)
{
    GPtrArray *list = wy_strings_new();
    g_auto(GStrv) parts = g_strsplit_set(text, separators, -1);
    for (char **part = parts; *part; part++)
        if (*g_strstrip(*part))
            wy_strings_add(list, *part);
    return list;
}

void wy_strings_add(GPtrArray *list, const char *text)
{
    g_ptr_array_add(list, g_strdup(text));
}

void wy_strings_addf(GPtrArray *list, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_ptr_array_add(list, g_strdup_vprintf(format, args));
    va_end(args);
}

bool wy_strings_add_once(GPtrArray *list, const char *text)
{
    if (wy_strings_has(list, text))
        return false;
    wy_strings_add(list, text);
    return true;
}

void wy_strings_extend(GPtrArray *list, const GPtrArray *more)
{
    WY_EACH (const char, text, more)
        wy_strings_add(list, text);
}

bool wy_strings_has(const GPtrArray *list, const char *text)
{
    WY_EACH (const char, item, list)
        if (g_strcmp0(item, text) == 0)
            return true;
    return false;
}

bool wy_strings_match(const GPtrArray *patterns, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1); /* GLib's patterns abort on other text */
    WY_EACH (const char, pattern, patterns)
        if (g_pattern_match_simple(pattern, valid))
            return true;
    return false;
}

void wy_strings_sort(GPtrArray *list)
{
    wy_list_sort(list, (GCompareFunc)strcmp);
    guint distinct = 0;
    for (guint i = 0; i < list->len; i++) {
        char *item = g_steal_pointer(&list->pdata[i]);
        if (distinct > 0 && g_str_equal(item, list->pdata[distinct - 1]))
            g_free(item);
        else
            list->pdata[distinct++] = item;
    }
    g_ptr_array_set_size(list, (int)distinct);
}

char *wy_strings_join(const GPtrArray *list, const char *separator)
{
    GString *joined = g_string_new(NULL);
    WY_EACH (const char, item, list)
        g_string_append(g_string_append(joined, item_index ? separator : ""), item);
    return g_string_free(joined, false);
}

GHashTable *wy_map_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

GHashTable *wy_map_copy(GHashTable *map)
{
    GHashTable *copy = wy_map_new();
    wy_map_update(copy, map);
    return copy;
}

void wy_map_set(GHashTable *map, const char *key, const char *value)
{
    g_hash_table_replace(map, g_strdup(key), g_strdup(value));
}

void wy_map_update(GHashTable *map, GHashTable *more)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, more);
    for (void *key, *value; g_hash_table_iter_next(&each, &key, &value);)
        wy_map_set(map, key, value);
}

GPtrArray *wy_map_keys(GHashTable *map)
{
    g_autofree const char **unsorted = (const char **)g_hash_table_get_keys_as_array(map, NULL);
    GPtrArray *keys = wy_strings_from(unsorted);
    wy_strings_sort(keys);
    return keys;
}
