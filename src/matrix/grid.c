#include "grid.h"

#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define NEWEST "newest "

static bool is_comparison(const char *value)
{
    return *value && strchr("<>=!", *value);
}

static char *parse_newest(const char *text, GError **error)
{
    g_autofree char *count = wy_capture("(?i)^(?:newest|latest)[ :]*([1-9]\\d?|)$", text);
    if (!count)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" is not a number of torch versions; write it as newest 3", text);
    return g_strconcat(NEWEST, *count ? count : "1", NULL);
}

static char *parse_value(WyAxis axis, const char *text, GError **error)
{
    static const WyTextParser parsers[] = {wy_parse_torch, wy_parse_cuda, wy_parse_python,
                                           wy_parse_os};
    if (axis != WY_AXIS_OS && g_ascii_strcasecmp(text, WY_ALL) == 0)
        return g_strdup(WY_ALL);
    if (axis == WY_AXIS_TORCH && wy_matches("(?i)^(newest|latest)", text))
        return parse_newest(text, error);
    return parsers[axis](text, error);
}

/* A comma joins comparisons into one range, but parts values. Those leave here parted by ";". */
static char *parse_item(WyAxis axis, const char *text, GError **error)
{
    if (axis != WY_AXIS_OS && strpbrk(text, "<>=!") && !wy_matches("(?i)^(py)?torch", text))
        return wy_condition_parse(axis, text, error);
    g_autoptr(GPtrArray) parts = wy_strings_split(text, ","), values = wy_strings_new();
    WY_EACH (const char, part, parts) {
        char *value = parse_value(axis, part, error);
        if (!value)
            return NULL;
        g_ptr_array_add(values, value);
    }
    return wy_strings_join(values, ";");
}

static char *parse_torch(const char *text, GError **error)
{
    return parse_item(WY_AXIS_TORCH, text, error);
}

static char *parse_cuda(const char *text, GError **error)
{
    return parse_item(WY_AXIS_CUDA, text, error);
}

static char *parse_python(const char *text, GError **error)
{
    return parse_item(WY_AXIS_PYTHON, text, error);
}

static char *parse_os(const char *text, GError **error)
{
    return parse_item(WY_AXIS_OS, text, error);
}

#define AXIS(name)                                                                                 \
    WY_FIELD_WITH(WyGrid, name, .required = true, .separators = ";", .parse = parse_##name)
static const WyField grid_fields[] = {AXIS(torch), AXIS(cuda), AXIS(python), AXIS(os), {0}};
static const WyRecordType grid_type = {sizeof(WyGrid), grid_fields};

static GPtrArray *values_of(const WyGrid *grid, WyAxis axis)
{
    return WY_FIELD_IN(GPtrArray *, grid, &grid_fields[axis]);
}

/* Leaves one value in each item, and none twice. */
static bool tidy(GPtrArray *values, const WyYaml *node, const char *name, GError **error)
{
    g_autofree char *joined = wy_strings_join(values, ";");
    g_autoptr(GPtrArray) all = wy_strings_split(joined, ";");
    g_ptr_array_set_size(values, 0);
    WY_EACH (const char, value, all)
        if (wy_strings_add_once(values, value) && values->len > WY_MAX_AXIS_VALUES)
            return wy_yaml_fail(node, error, "an axis has more than %d values; split the matrix",
                                WY_MAX_AXIS_VALUES);
    return values->len ||
           wy_yaml_fail(node, error, "\"%s\" is empty; give at least one value", name);
}

WyGrid *wy_grid_read(const WyYaml *node, WyVariantAxes *axes, const char *const *others,
                     GError **error)
{
    g_autoptr(WyGrid) grid = wy_record_new(&grid_type);
    g_autoptr(GPtrArray) parts = wy_yaml_read(node, &grid_type, grid, others, error)
                                     ? wy_variant_parts(axes, node, error)
                                     : NULL;
    if (!parts || !(grid->variants = wy_variant_list(axes, parts, node, error)))
        return NULL;
    for (WyAxis axis = 0; axis < WY_AXES; axis++) {
        const char *name = grid_fields[axis].name;
        if (!tidy(values_of(grid, axis), wy_yaml_get(node, name), name, error))
            return NULL;
    }
    return g_steal_pointer(&grid);
}

void wy_grid_free(void *pointer)
{
    WyGrid *grid = pointer;
    g_clear_pointer(&grid->variants, g_ptr_array_unref);
    wy_record_free(&grid_type, grid);
}

bool wy_grid_value_is_open(const char *value)
{
    return is_comparison(value) || g_str_equal(value, WY_ALL) || g_str_has_prefix(value, NEWEST);
}

bool wy_grid_is_open(const WyGrid *grid)
{
    for (WyAxis axis = 0; axis < WY_AXES; axis++)
        WY_EACH (const char, value, values_of(grid, axis))
            if (wy_grid_value_is_open(value))
                return true;
    return false;
}

int64_t wy_grid_size(const WyGrid *grid)
{
    int64_t size = grid->variants->len;
    for (WyAxis axis = 0; axis < WY_AXES; axis++)
        size *= values_of(grid, axis)->len;
    return size;
}

/* Choosing among torch's builds. */

static const char *value_on(const WyBuildConfig *build, WyAxis axis)
{
    return (const char *[]){build->torch, build->cuda, build->python, build->os}[axis];
}

static int newest_first(const void *a, const void *b)
{
    return wy_version_compare(b, a);
}

/* The newest patch of each of the newest minor versions. */
static void add_newest(GHashTable *admitted, const GPtrArray *sorted, guint64 count)
{
    const char *last = NULL;
    WY_EACH (char, torch, sorted) {
        if (last && wy_version_same_prefix(torch, last, 2))
            continue;
        if (count-- == 0)
            return;
        g_hash_table_add(admitted, torch);
        last = torch;
    }
}

static bool admits(const char *item, const char *value)
{
    if (g_str_equal(item, WY_ALL))
        return !g_str_equal(value, "cpu");
    return is_comparison(item) ? wy_condition_admits(item, value) : g_str_equal(item, value);
}

/* Thousands of builds have a few values among them, so each is judged once. */
static GPtrArray *narrow(const GPtrArray *builds, const WyGrid *grid, WyAxis axis)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    WY_EACH (const WyBuildConfig, build, builds)
        if (g_hash_table_add(seen, (char *)value_on(build, axis)))
            g_ptr_array_add(values, (char *)value_on(build, axis));
    wy_list_sort(values, newest_first);

    g_autoptr(GHashTable) admitted = g_hash_table_new(g_str_hash, g_str_equal);
    WY_EACH (const char, item, values_of(grid, axis)) {
        if (g_str_has_prefix(item, NEWEST))
            add_newest(admitted, values, g_ascii_strtoull(item + strlen(NEWEST), NULL, 10));
        WY_EACH (char, value, values)
            if (admits(item, value))
                g_hash_table_add(admitted, value);
    }
    GPtrArray *kept = g_ptr_array_new();
    WY_EACH (WyBuildConfig, build, builds)
        if (g_hash_table_contains(admitted, value_on(build, axis)))
            g_ptr_array_add(kept, build);
    return kept;
}

/* torch comes last, so that the newest are the newest of those that the other axes can use. */
GPtrArray *wy_grid_choose(const WyGrid *grid, const GPtrArray *builds)
{
    g_autoptr(GPtrArray) by_os = narrow(builds, grid, WY_AXIS_OS);
    g_autoptr(GPtrArray) by_python = narrow(by_os, grid, WY_AXIS_PYTHON);
    g_autoptr(GPtrArray) by_cuda = narrow(by_python, grid, WY_AXIS_CUDA);
    return narrow(by_cuda, grid, WY_AXIS_TORCH);
}
