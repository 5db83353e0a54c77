/* Lists are GPtrArrays that own their items. A "strings" list owns C strings. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* WY_EACH (const char, name, names) { ... }. The body may append to the list, and may break. */
#define WY_EACH(Type, item, list)                                                                  \
    for (guint item##_index = 0, item##_go = 1; item##_go && item##_index < (list)->len;           \
         item##_index++, item##_go = !item##_go)                                                   \
        for (Type *item = (list)->pdata[item##_index]; item##_go; item##_go = !item##_go)

/* The item at `index`, or NULL past the end. */
void *wy_list_at(const GPtrArray *list, guint index);

/* A stable sort; `compare` takes two items. */
void wy_list_sort(GPtrArray *list, GCompareFunc compare);

GPtrArray *wy_strings_new(void);
#define wy_strings_of(...) wy_strings_from((const char *const[]){__VA_ARGS__, NULL})
GPtrArray *wy_strings_from(const char *const *strv);

/* Splits at any of `separators`, trims the parts and drops the empty ones. */
GPtrArray *wy_strings_split(const char *text, const char *separators);

/* These copy their arguments. wy_strings_add_once() says whether the string was new. */
void wy_strings_add(GPtrArray *list, const char *text);
void wy_strings_addf(GPtrArray *list, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool wy_strings_add_once(GPtrArray *list, const char *text);
void wy_strings_add_all(GPtrArray *list, const char *const *strv); /* which may be NULL */
void wy_strings_extend(GPtrArray *list, const GPtrArray *more);

bool wy_strings_has(const GPtrArray *list, const char *text);
/* Whether any of the patterns, with * and ?, matches the whole text. */
bool wy_strings_match(const GPtrArray *patterns, const char *text);
/* Sorts by bytes and drops repeats. */
void wy_strings_sort(GPtrArray *list);
char *wy_strings_join(const GPtrArray *list, const char *separator);

/* A map that owns its string keys and string values. */
GHashTable *wy_map_new(void);
GHashTable *wy_map_copy(GHashTable *map);
void wy_map_set(GHashTable *map, const char *key, const char *value);
/* Sets each key of `more`. */
void wy_map_update(GHashTable *map, GHashTable *more);
/* The string keys of any hash table, sorted. */
GPtrArray *wy_map_keys(GHashTable *map);
