#include "variant.h"

#include "wheelyard/util/base/limits.h"

#include <string.h>

#define RESERVED "torch|cuda|python|os|gpu_archs|gpu_archs_sm|axes|include|exclude"

struct WyVariantAxes {
    GPtrArray *names;    /* ended by NULL */
    GPtrArray *values;   /* for each axis, a map from each part to its value */
    GPtrArray *declared; /* for each axis, the parts under `axes` */
};

static GPtrArray *lists_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

static bool add_axis(WyVariantAxes *axes, const WyYaml *key, GError **error)
{
    if (!wy_matches("^(?!(" RESERVED ")$)[a-z][a-z0-9_]*$", key->text))
        return wy_yaml_fail(key, error,
                            "\"%s\" cannot name an axis; use a new name in lower-case letters, "
                            "digits and _, such as head_dim",
                            key->text);
    if (axes->names->len * 3 > WY_MAX_VARIANT_CHARS)
        return wy_yaml_fail(key, error, "there are too many axes for a wheel's label");
    wy_strings_add(axes->names, key->text);
    g_ptr_array_add(axes->values, wy_map_new());
    return true;
}

WyVariantAxes *wy_variant_axes_read(const WyYaml *node, GError **error)
{
    g_autoptr(WyVariantAxes) axes = g_new0(WyVariantAxes, 1);
    axes->names = wy_strings_new();
    axes->values = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    if (node && node->kind != WY_YAML_MAP)
        return wy_yaml_fail_null(node, error,
                                 "\"axes\" must be a map, as in {head_dim: [64, 128]}");
    for (guint i = 0; node && i < node->keys->len; i++)
        if (!add_axis(axes, node->keys->pdata[i], error))
            return NULL;
    g_ptr_array_add(axes->names, NULL);
    axes->declared = wy_variant_parts(axes, node, error);
    return axes->declared ? g_steal_pointer(&axes) : NULL;
}

void wy_variant_axes_free(WyVariantAxes *axes)
{
    g_ptr_array_unref(axes->names);
    g_ptr_array_unref(axes->values);
    g_clear_pointer(&axes->declared, g_ptr_array_unref);
    g_free(axes);
}

const char *const *wy_variant_axes_names(const WyVariantAxes *axes)
{
    return (const char *const *)axes->names->pdata;
}

static bool add_part(GPtrArray *parts, const char *name, GHashTable *values, const WyYaml *value,
                     GError **error)
{
    if (value->kind != WY_YAML_TEXT || !wy_matches("[A-Za-z0-9]", value->text))
        return wy_yaml_fail(value, error, "a value of \"%s\" needs a letter or a digit", name);
    if (parts->len == WY_MAX_AXIS_VALUES)
        return wy_yaml_fail(value, error, "an axis has more than %d values; split the matrix",
                            WY_MAX_AXIS_VALUES);

    /* A version's label has room for nothing else. */
    g_autofree char *joined = g_strconcat(name, value->text, NULL);
    g_autofree char *plain = wy_substitute("[^A-Za-z0-9]", joined, "");
    g_autofree char *part = g_ascii_strdown(plain, -1);
    const char *earlier = g_hash_table_lookup(values, part);
    if (earlier && !g_str_equal(earlier, value->text))
        return wy_yaml_fail(value, error, "\"%s\" and \"%s\" would both be labelled %s; change one",
                            earlier, value->text, part);
    wy_map_set(values, part, value->text);
    wy_strings_add_once(parts, part);
    return true;
}

GPtrArray *wy_variant_parts(WyVariantAxes *axes, const WyYaml *map, GError **error)
{
    g_autoptr(GPtrArray) lists = lists_new();
    WY_EACH (GHashTable, values, axes->values) {
        const char *name = axes->names->pdata[values_index];
        const WyYaml *given = wy_yaml_get(map, name);
        GPtrArray *parts = wy_strings_new();
        g_ptr_array_add(lists, parts);
        if (given && wy_yaml_count(given) == 0)
            return wy_yaml_fail_null(given, error, "\"%s\" is empty; give at least one value",
                                     name);
        for (guint i = 0; i < wy_yaml_count(given); i++)
            if (!add_part(parts, name, values, wy_yaml_item(given, i), error))
                return NULL;
    }
    return g_steal_pointer(&lists);
}

static bool multiply(GPtrArray **variants, const GPtrArray *parts, const WyYaml *map,
                     GError **error)
{
    g_autoptr(GPtrArray) stems = g_steal_pointer(variants);
    *variants = wy_strings_new();
    if ((int64_t)stems->len * parts->len > WY_MAX_CELLS)
        return wy_yaml_fail(map, error, "this makes more than %d cells; split the matrix",
                            WY_MAX_CELLS);
    WY_EACH (const char, stem, stems)
        WY_EACH (const char, part, parts) {
            char *variant = stem ? g_strjoin(".", stem, part, NULL) : g_strdup(part);
            g_ptr_array_add(*variants, variant);
            if (strlen(variant) > WY_MAX_VARIANT_CHARS)
                return wy_yaml_fail(map, error,
                                    "the label %s is over %d characters; shorten names or values",
                                    variant, WY_MAX_VARIANT_CHARS);
        }
    return true;
}

GPtrArray *wy_variant_list(const WyVariantAxes *axes, const GPtrArray *parts, const WyYaml *map,
                           GError **error)
{
    g_autoptr(GPtrArray) variants = wy_strings_new();
    g_ptr_array_add(variants, NULL);
    WY_EACH (const GPtrArray, given, parts)
        if (!multiply(&variants, given->len ? given : axes->declared->pdata[given_index], map,
                      error))
            return NULL;
    return g_steal_pointer(&variants);
}

bool wy_variant_has_parts(const char *variant, const GPtrArray *parts)
{
    if (!variant)
        return true;
    g_autoptr(GPtrArray) own = wy_strings_split(variant, ".");
    WY_EACH (const GPtrArray, wanted, parts)
        if (wanted->len && !wy_strings_has(wanted, own->pdata[wanted_index]))
            return false;
    return true;
}

char *wy_variant_expand(const WyVariantAxes *axes, const char *variant, const char *text)
{
    GString *expanded = g_string_new(text);
    g_autoptr(GPtrArray) parts = wy_strings_split(variant ? variant : "", ".");
    WY_EACH (const char, part, parts) {
        g_autofree char *placeholder =
            g_strdup_printf("{%s}", (char *)axes->names->pdata[part_index]);
        g_string_replace(expanded, placeholder,
                         g_hash_table_lookup(axes->values->pdata[part_index], part), 0);
    }
    return g_string_free(expanded, false);
}
