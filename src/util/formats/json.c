#include "wheelyard/util/formats/json.h"

#include "wheelyard/util/base/list.h"

json_t *wy_json_parse(const char *text, size_t size, GError **error)
{
    json_error_t problem;
    json_t *json = json_loadb(text, size, 0, &problem);
    if (!json)
        wy_error_set(error, WY_ERROR_INPUT, "not valid JSON: %s", problem.text);
    return json;
}

static int append(const char *piece, size_t size, void *text)
{
    g_string_append_len(text, piece, (gssize)size);
    return 0;
}

char *wy_json_text(const json_t *json)
{
    GString *text = g_string_new(NULL);
    json_dump_callback(json, append, text, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    return g_string_free(text, false);
}

json_t *wy_json_string(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

json_t *wy_json_strings(const GPtrArray *strings)
{
    json_t *array = json_array();
    WY_EACH (const char, text, strings)
        json_array_append_new(array, wy_json_string(text));
    return array;
}

const char *wy_json_get_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

int64_t wy_json_get_int(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}
