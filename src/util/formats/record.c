#include "wheelyard/util/formats/record.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/limits.h"

#include <string.h>

#define AT(Type) WY_FIELD_IN(Type, record, field)
#define IN_PLACE ((char *)record + field->offset)

static void init(const WyRecordType *type, void *record)
{
    memset(record, 0, type->size);
    for (const WyField *field = type->fields; field->name; field++) {
        if (field->kind == WY_FIELD_STRINGS)
            AT(GPtrArray *) = wy_strings_new();
        else if (field->kind == WY_FIELD_RECORDS)
            AT(GPtrArray *) = wy_record_list(field->type);
        else if (field->kind == WY_FIELD_MAP)
            AT(GHashTable *) = wy_map_new();
        else if (field->kind == WY_FIELD_STRUCT)
            init(field->type, IN_PLACE);
    }
}

static void clear(const WyRecordType *type, void *record)
{
    for (const WyField *field = type->fields; field->name; field++) {
        if (field->kind == WY_FIELD_STRING)
            g_free(AT(char *));
        else if (field->kind == WY_FIELD_STRINGS || field->kind == WY_FIELD_RECORDS)
            g_ptr_array_unref(AT(GPtrArray *));
        else if (field->kind == WY_FIELD_MAP)
            g_hash_table_unref(AT(GHashTable *));
        else if (field->kind == WY_FIELD_STRUCT)
            clear(field->type, IN_PLACE);
        else if (field->kind == WY_FIELD_RECORD)
            wy_record_free(field->type, AT(void *));
    }
}

void *wy_record_new(const WyRecordType *type)
{
    void *record = g_malloc(type->size);
    init(type, record);
    return record;
}

void wy_record_free(const WyRecordType *type, void *record)
{
    if (record)
        clear(type, record);
    g_free(record);
}

GPtrArray *wy_record_list(const WyRecordType *type)
{
    return g_ptr_array_new_with_free_func(type->free);
}

int wy_enum_find(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (g_ascii_strcasecmp(names[i], name) == 0)
            return i;
    return -1;
}

/* Writing JSON. */

static json_t *map_to_json(GHashTable *map)
{
    json_t *object = json_object();
    g_autoptr(GPtrArray) keys = wy_map_keys(map);
    WY_EACH (const char, key, keys)
        json_object_set_new(object, key, wy_json_string(g_hash_table_lookup(map, key)));
    return object;
}

json_t *wy_field_to_json(const WyField *field, const void *record)
{
    switch (field->kind) {
    case WY_FIELD_STRING:
        return wy_json_string(AT(char *));
    case WY_FIELD_INT:
        return json_integer(AT(int64_t));
    case WY_FIELD_BOOL:
        return json_boolean(AT(bool));
    case WY_FIELD_ENUM:
        return json_string(field->names[AT(int)]);
    case WY_FIELD_STRINGS:
        /* A record on the stack leaves the lists that it does not use as NULL. */
        return AT(GPtrArray *) ? wy_json_strings(AT(GPtrArray *)) : json_array();
    case WY_FIELD_MAP:
        return map_to_json(AT(GHashTable *));
    case WY_FIELD_STRUCT:
        return wy_record_to_json(field->type, IN_PLACE);
    case WY_FIELD_RECORD:
        return wy_record_to_json(field->type, AT(void *));
    case WY_FIELD_RECORDS:
        return wy_records_to_json(field->type, AT(GPtrArray *));
    }
    g_assert_not_reached();
}

json_t *wy_record_to_json(const WyRecordType *type, const void *record)
{
    if (!record)
        return json_null();
    json_t *object = json_object();
    for (const WyField *field = type->fields; field->name; field++)
        json_object_set_new_nocheck(object, field->name, wy_field_to_json(field, record));
    return object;
}

json_t *wy_records_to_json(const WyRecordType *type, const GPtrArray *records)
{
    json_t *array = json_array();
    WY_EACH (const void, record, records)
        json_array_append_new(array, wy_record_to_json(type, record));
    return array;
}

char *wy_record_to_text(const WyRecordType *type, const void *record)
{
    g_autoptr(json_t) json = wy_record_to_json(type, record);
    return wy_json_text(json);
}

bool wy_record_save(const WyRecordType *type, const void *record, const char *path, GError **error)
{
    g_autofree char *text = wy_record_to_text(type, record);
    return wy_file_write(path, text, -1, error);
}

/* Reading JSON. */

static bool fill(const WyRecordType *type, void *record, const json_t *json, GError **error)
{
    if (!json_is_object(json))
        return wy_fail(error, WY_ERROR_INPUT, "expected a JSON object");
    for (const WyField *field = type->fields; field->name; field++)
        if (!wy_field_from_json(field, record, json_object_get(json, field->name), error))
            return false;
    return true;
}

static bool mistyped(const WyField *field, GError **error)
{
    return wy_fail(error, WY_ERROR_INPUT, "\"%s\" has a value of the wrong kind", field->name);
}

static bool fill_list(const WyField *field, GPtrArray *list, const json_t *array, GError **error)
{
    if (!json_is_array(array))
        return mistyped(field, error);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *json = json_array_get(array, i);
        void *item = field->type ? wy_record_from_json(field->type, json, error)
                                 : g_strdup(json_string_value(json));
        if (!item)
            return field->type ? false : mistyped(field, error);
        g_ptr_array_add(list, item);
    }
    return true;
}

static bool fill_map(const WyField *field, GHashTable *map, const json_t *object, GError **error)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        if (!json_is_string(value))
            return mistyped(field, error);
        wy_map_set(map, key, json_string_value(value));
    }
    return json_is_object(object) || mistyped(field, error);
}

bool wy_field_from_json(const WyField *field, void *record, const json_t *json, GError **error)
{
    if (!json || json_is_null(json))
        return true;

    switch (field->kind) {
    case WY_FIELD_STRING:
        wy_set(&AT(char *), json_string_value(json));
        return json_is_string(json) || mistyped(field, error);
    case WY_FIELD_INT:
        AT(int64_t) = json_integer_value(json);
        return json_is_integer(json) || mistyped(field, error);
    case WY_FIELD_BOOL:
        AT(bool) = json_is_true(json);
        return json_is_boolean(json) || mistyped(field, error);
    case WY_FIELD_ENUM:
        AT(int) = json_is_string(json) ? wy_enum_find(field->names, json_string_value(json)) : -1;
        return AT(int) >= 0 || mistyped(field, error);
    case WY_FIELD_STRINGS:
    case WY_FIELD_RECORDS:
        return fill_list(field, AT(GPtrArray *), json, error);
    case WY_FIELD_MAP:
        return fill_map(field, AT(GHashTable *), json, error);
    case WY_FIELD_STRUCT:
        return fill(field->type, IN_PLACE, json, error);
    case WY_FIELD_RECORD:
        return (AT(void *) = wy_record_from_json(field->type, json, error));
    }
    g_assert_not_reached();
}

void *wy_record_from_json(const WyRecordType *type, const json_t *json, GError **error)
{
    void *record = wy_record_new(type);
    if (fill(type, record, json, error))
        return record;
    wy_record_free(type, record);
    return NULL;
}

void *wy_record_from_text(const WyRecordType *type, const char *text, GError **error)
{
    g_autoptr(json_t) json = wy_json_parse(text, strlen(text), error);
    return json ? wy_record_from_json(type, json, error) : NULL;
}

void *wy_record_load(const WyRecordType *type, const char *path, GError **error)
{
    g_autoptr(GString) text = wy_file_read(path, WY_MAX_JSON_BYTES, error);
    return text ? wy_record_from_text(type, text->str, error) : NULL;
}

void wy_record_assign(const WyRecordType *type, void *to, const void *from)
{
    g_autoptr(json_t) json = wy_record_to_json(type, from);
    clear(type, to);
    init(type, to);
    fill(type, to, json, NULL);
}

void *wy_record_copy(const WyRecordType *type, const void *record)
{
    if (!record)
        return NULL;
    g_autoptr(json_t) json = wy_record_to_json(type, record);
    return wy_record_from_json(type, json, NULL);
}
