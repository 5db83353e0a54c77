/* PTX that was made from the same IR under other numbers, such as `$str$16` for `$str$15`. */
#include "private.h"

#include <string.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_$"
#define LABEL_PREFIX "$L__"

/* The optimiser may name a copy or a part of a variable after it, by rules that are not known. */
static bool is_derived(const char *word, GHashTable *stems)
{
    if (!strchr(word, '$') || g_str_has_prefix(word, LABEL_PREFIX))
        return false;
    GHashTableIter each;
    void *stem;
    g_hash_table_iter_init(&each, stems);
    while (g_hash_table_iter_next(&each, &stem, NULL))
        if (strstr(word, stem))
            return true;
    return false;
}

GString *wy_ptx_rename(const GString *ptx, const GPtrArray *from, const GPtrArray *to)
{
    if (from->len != to->len)
        return NULL;
    g_autoptr(GHashTable) renames = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < from->len; i++) {
        char *old = from->pdata[i];
        g_hash_table_insert(renames, old, to->pdata[i]);
        if (g_str_equal(old, to->pdata[i]))
            continue;
        if (old[strspn(old, NAME_CHARACTERS)]) /* PTX would spell it in another way */
            return NULL;
        g_hash_table_add(stems, g_strndup(old, wy_name_stem(old, strlen(old))));
    }
    if (g_hash_table_size(stems) == 0)
        return g_string_new_len(ptx->str, (gssize)ptx->len);

    g_autoptr(GString) renamed = g_string_new(NULL), word = g_string_new(NULL);
    for (const char *at = ptx->str; at < ptx->str + ptx->len;) {
        const char *start = at;
        while (g_ascii_isalnum(*at) || *at == '_' || *at == '$')
            at++;
        if (at == start) {
            g_string_append_c(renamed, *at++);
            continue;
        }
        g_string_overwrite_len(g_string_truncate(word, 0), 0, start, at - start);
        const char *name = g_hash_table_lookup(renames, word->str);
        if (!name && is_derived(word->str, stems))
            return NULL;
        g_string_append(renamed, name ? name : word->str);
    }
    return g_steal_pointer(&renamed);
}
