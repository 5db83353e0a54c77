/* Lays a matrix file over the files that it extends. */
#include "private.h"

#include "wheelyard/util/base/file.h"

#include <string.h>

/* A place in the file is its keys, each after a dot. An item of a list is at the list's place. */
#define ADDED_TO "^\\.(overrides|matrix\\.(exclude|include))$"
#define FREE_KEYS "\\.build\\.(env|config_settings)$"
#define MAY_BE_PATH                                                                                \
    "^(\\.overrides)?\\.(source\\.(git|path|sdist|patches)|build\\.before|smoke\\.script)$"

static char *place_of(const char *parent, const WyYaml *key)
{
    g_autofree char *folded = g_strdelimit(g_ascii_strdown(key->text, -1), "-", '_');
    return g_strjoin(".", parent, wy_matches(FREE_KEYS, parent) ? key->text : folded, NULL);
}

static bool is_relative_path(const char *place, char *text)
{
    if (!wy_matches(MAY_BE_PATH, place) || wy_matches("^([/\\\\]|[A-Za-z]:[/\\\\])", text))
        return false;
    if (g_str_has_suffix(place, ".git"))
        return wy_source_git_is_local(&(WySourceSpec){.git = text});
    return !g_str_has_suffix(place, ".sdist") ||
           wy_source_sdist_is_file(&(WySourceSpec){.sdist = text});
}

/* A base names files from its own folder, and the matrix must name them from the recipe's. */
static WyYaml *rebase(const WyYaml *node, const char *place, const char *folder)
{
    WyYaml *copy = wy_yaml_copy(node);
    if (node->kind == WY_YAML_TEXT && is_relative_path(place, node->text))
        wy_take(&copy->text, g_build_path("/", folder, node->text, NULL));
    for (guint i = 0; node->items && i < node->items->len; i++) {
        g_autofree char *inner =
            node->keys ? place_of(place, node->keys->pdata[i]) : g_strdup(place);
        wy_yaml_unref(copy->items->pdata[i]);
        copy->items->pdata[i] = rebase(node->items->pdata[i], inner, folder);
    }
    return copy;
}

static WyYaml *concatenate(const WyYaml *base, const WyYaml *own)
{
    WyYaml *list = wy_yaml_new_at(own, WY_YAML_LIST);
    for (guint i = 0; i < wy_yaml_count(base); i++)
        g_ptr_array_add(list->items, wy_yaml_copy(wy_yaml_item(base, i)));
    for (guint i = 0; i < wy_yaml_count(own); i++)
        g_ptr_array_add(list->items, wy_yaml_copy(wy_yaml_item(own, i)));
    return list;
}

/* From the place of each of a map's keys to its value. */
static GHashTable *values_by_place(const WyYaml *map, const char *place)
{
    GHashTable *values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WY_EACH (const WyYaml, key, map->keys)
        g_hash_table_insert(values, place_of(place, key), map->items->pdata[key_index]);
    return values;
}

static void add_entry(WyYaml *map, const WyYaml *key, WyYaml *value)
{
    g_ptr_array_add(map->keys, wy_yaml_copy(key));
    g_ptr_array_add(map->items, value);
}

static WyYaml *merge(const WyYaml *base, const WyYaml *own, const char *place)
{
    if (wy_matches(ADDED_TO, place))
        return concatenate(base, own);
    if (base->kind != WY_YAML_MAP || own->kind != WY_YAML_MAP)
        return wy_yaml_copy(own);

    WyYaml *map = wy_yaml_new_at(own, WY_YAML_MAP);
    g_autoptr(GHashTable) inherited = values_by_place(base, place);
    g_autoptr(GHashTable) given = values_by_place(own, place);
    WY_EACH (const WyYaml, key, base->keys) {
        g_autofree char *inner = place_of(place, key);
        if (!g_hash_table_contains(given, inner))
            add_entry(map, key, wy_yaml_copy(base->items->pdata[key_index]));
    }
    WY_EACH (const WyYaml, key, own->keys) {
        g_autofree char *inner = place_of(place, key);
        const WyYaml *under = g_hash_table_lookup(inherited, inner);
        const WyYaml *value = own->items->pdata[key_index];
        /* A key with no value takes back what the file would inherit. */
        if (!under || value->kind != WY_YAML_NULL)
            add_entry(map, key, under ? merge(under, value, inner) : wy_yaml_copy(value));
    }
    return map;
}

static WyYaml *without(const WyYaml *map, const WyYaml *value)
{
    WyYaml *rest = wy_yaml_new_at(map, WY_YAML_MAP);
    WY_EACH (const WyYaml, item, map->items)
        if (item != value)
            add_entry(rest, map->keys->pdata[item_index], wy_yaml_copy(item));
    return rest;
}

typedef struct {
    GPtrArray *files; /* every one that has been read, as an absolute path */
    GPtrArray *chain; /* those that are being read */
} Reading;

static WyYaml *extend(Reading *reading, const WyYaml *root, GError **error);

static WyYaml *read_base(Reading *reading, const WyYaml *name, GError **error)
{
    g_autofree char *relative = g_strdelimit(g_strdup(name->text), "\\", '/');
    g_autofree char *beside = g_path_get_dirname(name->file);
    bool as_written = g_path_is_absolute(relative) || g_str_equal(beside, ".");
    g_autofree char *path = as_written ? g_strdup(relative) : wy_path(beside, relative);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    if (wy_strings_has(reading->chain, absolute))
        return wy_yaml_fail_null(name, error, "%s extends this file in turn; remove one of the two",
                                 name->text);
    if (reading->files->len > WY_MAX_BASES)
        return wy_yaml_fail_null(name, error, "a matrix may extend at most %d files; join some",
                                 WY_MAX_BASES);
    if (!wy_file_exists(absolute) || wy_file_is_folder(absolute))
        return wy_yaml_fail_null(name, error, "there is no file %s to extend", path);

    g_autoptr(WyYaml) root = wy_yaml_load(path, error);
    if (root && root->kind != WY_YAML_MAP && root->kind != WY_YAML_NULL)
        return wy_yaml_fail_null(root, error, "this must be a map of \"key: value\" lines");
    g_autoptr(WyYaml) whole = root ? extend(reading, root, error) : NULL;
    g_autofree char *folder = g_path_get_dirname(relative);
    if (!whole || g_str_equal(folder, "."))
        return g_steal_pointer(&whole);
    return rebase(whole, "", folder);
}

static WyYaml *extend(Reading *reading, const WyYaml *root, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(root->file, NULL);
    wy_strings_add(reading->files, absolute);
    const WyYaml *names = wy_yaml_get(root, "extends");
    if (!names)
        return wy_yaml_copy(root);

    g_autoptr(WyYaml) bases = wy_yaml_new_at(root, WY_YAML_MAP);
    wy_strings_add(reading->chain, absolute);
    for (guint i = 0; i < wy_yaml_count(names); i++) {
        const WyYaml *name = wy_yaml_item(names, i);
        if (name->kind != WY_YAML_TEXT)
            return wy_yaml_fail_null(name, error, "\"extends\" takes a file, or a list of files");
        g_autoptr(WyYaml) base = read_base(reading, name, error);
        if (!base)
            return NULL;
        g_autoptr(WyYaml) earlier = g_steal_pointer(&bases);
        bases = base->kind == WY_YAML_MAP ? merge(earlier, base, "") : g_steal_pointer(&earlier);
    }
    g_ptr_array_set_size(reading->chain, (int)reading->chain->len - 1);
    g_autoptr(WyYaml) own = without(root, names);
    return merge(bases, own, "");
}

WyYaml *wy_matrix_extend(const WyYaml *root, GPtrArray *files, GError **error)
{
    g_autoptr(GPtrArray) chain = wy_strings_new();
    return extend(&(Reading){files, chain}, root, error);
}
