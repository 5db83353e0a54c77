/* The one C++ file: the distributions package no TOML library for C. */
#include "wheelyard/util/formats/toml.h"

extern "C" {
#include "wheelyard/util/base/error.h"
}

#include <toml++/toml.h>

/* Each dot of a key nests a table, and the library recurses over those without a limit. */
#define MAX_DOTS_IN_A_LINE 1000

static bool is_shallow(const char *text)
{
    for (int dots = 0; *text; text++)
        if ((dots = *text == '\n' ? 0 : dots + (*text == '.')) > MAX_DOTS_IN_A_LINE)
            return false;
    return true;
}

static json_t *to_json(const toml::node &node)
{
    if (const toml::table *table = node.as_table()) {
        json_t *object = json_object();
        for (const auto &[key, value] : *table)
            json_object_set_new(object, key.data(), to_json(value));
        return object;
    }
    if (const toml::array *items = node.as_array()) {
        json_t *array = json_array();
        for (const toml::node &item : *items)
            json_array_append_new(array, to_json(item));
        return array;
    }
    return node.is_string()    ? json_string(node.as_string()->get().c_str())
           : node.is_integer() ? json_integer(node.as_integer()->get())
           : node.is_boolean() ? json_boolean(node.as_boolean()->get())
                               : json_null();
}

json_t *wy_toml_parse(const char *name, const char *text, GError **error)
{
    if (!is_shallow(text)) {
        wy_error_set(error, WY_ERROR_INPUT, "%s has a line with more than %d dots", name,
                     MAX_DOTS_IN_A_LINE);
        return nullptr;
    }
    try {
        return to_json(toml::parse(text));
    } catch (const toml::parse_error &problem) {
        wy_error_set(error, WY_ERROR_INPUT, "%s:%u:%u: %s", name, problem.source().begin.line,
                     problem.source().begin.column, problem.what());
        return nullptr;
    }
}
