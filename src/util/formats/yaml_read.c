/* Fills records from a YAML tree. */
#include "wheelyard/util/formats/yaml.h"

#include "wheelyard/util/base/embedded.h"

#define AT(Type) WY_FIELD_IN(Type, record, field)

static bool key_is(const WyYaml *key, const char *name)
{
    const char *c = key->text;
    for (; *c && (*c == '-' ? '_' : g_ascii_tolower(*c)) == *name; c++)
        name++;
    return !*c && !*name;
}

static bool key_among(const WyYaml *key, const char *const *names)
{
    for (; names && *names; names++)
        if (key_is(key, *names))
            return true;
    return false;
}

const WyYaml *wy_yaml_get(const WyYaml *map, const char *key)
{
    if (!map || map->kind != WY_YAML_MAP)
        return NULL;
    WY_EACH (const WyYaml, candidate, map->keys)
        if (key_is(candidate, key))
            return map->items->pdata[candidate_index];
    return NULL;
}

static bool expect_text(const WyYaml *node, const WyField *field, GError **error)
{
    if (node->kind == WY_YAML_NULL)
        return wy_yaml_fail(node, error, "\"%s\" has no value; give one, or remove the key",
                            field->name);
    if (node->kind != WY_YAML_TEXT)
        return wy_yaml_fail(node, error,
                            "expected a plain value for \"%s\"; put quotes around text that holds "
                            "brackets, braces or \": \"",
                            field->name);
    return true;
}

static char *parse_text(const WyYaml *node, const char *text, const WyField *field, GError **error)
{
    g_autoptr(GError) problem = NULL;
    char *value = field->parse ? field->parse(text, &problem) : g_strdup(text);
    if (problem)
        wy_yaml_error(node, error, "%s", problem->message);
    return value;
}

static bool read_strings(const WyYaml *list, const WyField *field, GPtrArray *out, GError **error)
{
    g_ptr_array_set_size(out, 0);
    for (guint i = 0; i < wy_yaml_count(list); i++) {
        const WyYaml *item = wy_yaml_item(list, i);
        /* An alias of a list, inside a list, is spliced in. */
        for (guint j = 0; j < MAX(wy_yaml_count(item), 1); j++) {
            const WyYaml *leaf = wy_yaml_count(item) ? wy_yaml_item(item, j) : item;
            if (!expect_text(leaf, field, error))
                return false;
            g_autoptr(GPtrArray) parts = field->separators
                                             ? wy_strings_split(leaf->text, field->separators)
                                             : wy_strings_of(leaf->text);
            WY_EACH (const char, part, parts) {
                char *value = parse_text(leaf, part, field, error);
                if (!value)
                    return false;
                g_ptr_array_add(out, value);
            }
        }
    }
    return true;
}

static bool read_map(const WyYaml *map, const WyField *field, GHashTable *out, GError **error)
{
    if (map->kind == WY_YAML_NULL)
        return true;
    if (map->kind != WY_YAML_MAP)
        return wy_yaml_fail(map, error, "\"%s\" must be a map, as in {NAME: value}", field->name);
    WY_EACH (const WyYaml, key, map->keys) {
        const WyYaml *value = map->items->pdata[key_index];
        g_autofree char *name = parse_text(key, key->text, field, error);
        if (!name || (!value->text && !expect_text(value, field, error)))
            return false;
        wy_map_set(out, name, value->text);
    }
    return true;
}

static bool read_records(const WyYaml *list, const WyField *field, GPtrArray *out, GError **error)
{
    g_ptr_array_set_size(out, 0);
    for (guint i = 0; i < wy_yaml_count(list); i++) {
        g_ptr_array_add(out, wy_record_new(field->type));
        if (!wy_yaml_read(wy_yaml_item(list, i), field->type, out->pdata[i], NULL, error))
            return false;
    }
    return true;
}

static bool read_int(const WyYaml *node, const WyField *field, int64_t *out, GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (field->parse_int)
        return field->parse_int(node->text, out, &problem) ||
               wy_yaml_fail(node, error, "%s", problem->message);
    return g_ascii_string_to_signed(node->text, 10, 1, G_MAXINT, out, NULL) ||
           wy_yaml_fail(node, error, "\"%s\" must be a whole number from 1 up", field->name);
}

static bool read_bool(const WyYaml *node, const WyField *field, bool *out, GError **error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", NULL};
    int word = wy_enum_find(words, node->text);
    *out = word % 2 == 1;
    return word >= 0 || wy_yaml_fail(node, error, "\"%s\" must be true or false", field->name);
}

static bool read_enum(const WyYaml *node, const WyField *field, int *out, GError **error)
{
    /* A program that rewrites YAML 1.1 turns a bare `off` into `false`. */
    bool is_off = wy_matches("(?i)^(false|no)$", node->text);
    int value = wy_enum_find(field->names, is_off ? "off" : node->text);
    if (value < 0) {
        g_autoptr(GPtrArray) choices = wy_strings_from(field->names);
        g_autofree char *hint = wy_text_suggest(node->text, choices);
        return wy_yaml_fail(node, error, "\"%s\" cannot be \"%s\"; %s", field->name, node->text,
                            hint);
    }
    *out = value;
    return true;
}

static bool read_field(const WyYaml *node, const WyField *field, void *record, GError **error)
{
    switch (field->kind) {
    case WY_FIELD_STRING:
        if (!expect_text(node, field, error))
            return false;
        wy_take(&AT(char *), parse_text(node, node->text, field, error));
        return AT(char *);
    case WY_FIELD_INT:
        return expect_text(node, field, error) && read_int(node, field, &AT(int64_t), error);
    case WY_FIELD_BOOL:
        return expect_text(node, field, error) && read_bool(node, field, &AT(bool), error);
    case WY_FIELD_ENUM:
        return expect_text(node, field, error) && read_enum(node, field, &AT(int), error);
    case WY_FIELD_STRINGS:
        if (!read_strings(node, field, AT(GPtrArray *), error))
            return false;
        return !field->required || AT(GPtrArray *)->len > 0 ||
               wy_yaml_fail(node, error, "\"%s\" is empty; give at least one value", field->name);
    case WY_FIELD_MAP:
        return read_map(node, field, AT(GHashTable *), error);
    case WY_FIELD_STRUCT:
        return wy_yaml_read(node, field->type, (char *)record + field->offset, NULL, error);
    case WY_FIELD_RECORD:
        if (!AT(void *))
            AT(void *) = wy_record_new(field->type);
        return wy_yaml_read(node, field->type, AT(void *), NULL, error);
    case WY_FIELD_RECORDS:
        return read_records(node, field, AT(GPtrArray *), error);
    }
    g_assert_not_reached();
}

static char *suggest_key(const char *word, const WyRecordType *type, const char *const *others)
{
    g_autoptr(GPtrArray) names = wy_strings_from(others);
    for (const WyField *field = type->fields; field->name; field++)
        wy_strings_add(names, field->name);
    return wy_text_suggest(word, names);
}

static const WyField *find_field(const WyRecordType *type, const WyYaml *key)
{
    for (const WyField *field = type->fields; field->name; field++)
        if (key_is(key, field->name))
            return field;
    return NULL;
}

static bool read_entries(const WyYaml *map, const WyRecordType *type, void *record,
                         const char *const *others, GError **error)
{
    g_autoptr(GPtrArray) seen = wy_strings_new();
    WY_EACH (const WyYaml, key, map->keys) {
        if (*key->text == '.' || g_str_has_prefix(key->text, "x-"))
            continue;
        const WyField *field = find_field(type, key);
        if (!field && !key_among(key, others)) {
            g_autofree char *hint = suggest_key(key->text, type, others);
            return wy_yaml_fail(key, error, "unknown key \"%s\"; %s", key->text, hint);
        }
        g_autofree char *folded = g_strdelimit(g_ascii_strdown(key->text, -1), "-", '_');
        if (!wy_strings_add_once(seen, folded))
            return wy_yaml_fail(key, error, "duplicate key \"%s\"; remove one", key->text);
        if (field && !read_field(map->items->pdata[key_index], field, record, error))
            return false;
    }
    return true;
}

bool wy_yaml_read(const WyYaml *map, const WyRecordType *type, void *record,
                  const char *const *others, GError **error)
{
    if (map->kind == WY_YAML_TEXT || map->kind == WY_YAML_LIST) {
        g_autofree char *hint = suggest_key("", type, others);
        return wy_yaml_fail(map, error, "this must be a map of \"key: value\" lines; %s", hint);
    }
    if (map->kind == WY_YAML_MAP && !read_entries(map, type, record, others, error))
        return false;
    for (const WyField *field = type->fields; field->name; field++)
        if (field->required && !wy_yaml_get(map, field->name))
            return wy_yaml_fail(map, error, "the key \"%s\" is missing; add it", field->name);
    return true;
}

static void *read_embedded(const char *name, const WyRecordType *type)
{
    const WyEmbedded *file = wy_embedded(name);
    GError *error = NULL;
    g_autoptr(WyYaml) root = wy_yaml_parse(name, file->data, file->size, &error);
    void *record = wy_record_new(type);
    if (!root || !wy_yaml_read(root, type, record, NULL, &error))
        g_error("%s", error->message);
    return record;
}

const void *wy_yaml_read_embedded(const char *name, const WyRecordType *type)
{
    static GRecMutex lock; /* checking one table's values may need another table */
    static GHashTable *by_type;
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locked = g_rec_mutex_locker_new(&lock);
    if (!by_type)
        by_type = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(by_type, type))
        g_hash_table_insert(by_type, (void *)type, read_embedded(name, type));
    return g_hash_table_lookup(by_type, type);
}
