#include "wheelyard/matrix/matrix.h"

#include "rule.h"
#include "wheelyard/base/limits.h"
#include "wheelyard/base/version.h"
#include "wheelyard/stack/releases.h"

/* The `matrix` section's axes, or an entry of `include`. */
typedef struct {
    GPtrArray *torch, *cuda, *python, *os;
} Axes;
WY_DECLARE_RECORD(Axes, matrix_axes);

#define AXIS(name, parser)                                                                         \
    WY_FIELD_WITH(Axes, name, .required = true, .separators = ",;", .parse = (parser))
static const WyField matrix_axes_fields[] = {
    AXIS(torch, wy_parse_torch),
    AXIS(cuda, wy_parse_cuda),
    AXIS(python, wy_parse_python),
    AXIS(os, wy_parse_os),
    {0},
};
WY_DEFINE_RECORD(Axes, matrix_axes);

struct WyMatrix {
    char *name;
    WySourceSpec source;
    GPtrArray *paths, *smoke_scripts;

    WyYaml *root;
    GPtrArray *grids;    /* Axes: the matrix's own, then each include */
    GPtrArray *excludes; /* WyRule */
    GPtrArray *whens;    /* WyRule, one for each override */
};

static const WyField matrix_fields[] = {
    WY_FIELD_WITH(WyMatrix, name, .required = true, .parse = wy_project_parse),
    WY_FIELD_AS(WyMatrix, source, .kind = WY_FIELD_STRUCT, .type = &wy_source_spec_type,
                .required = true),
    {0},
};
static const WyRecordType matrix_type = {sizeof(WyMatrix), matrix_fields};

/* The top level is read twice, each time passing over the other reading's keys. */
static const char *const beside_header[] = {"matrix", "overrides", "build", "metadata",
                                            "audit",  "smoke",     NULL};
static const char *const beside_recipe[] = {"name", "source", "matrix", "overrides", NULL};
static const char *const beside_override[] = {"when", NULL};

static bool check_source(WyMatrix *matrix, GError **error)
{
    const WySourceSpec *source = &matrix->source;
    const WyYaml *node = wy_yaml_get(matrix->root, "source");
    if (!!source->git + !!source->path + !!source->sdist != 1)
        return wy_yaml_fail(node, error, "the source needs exactly one of git, path and sdist");
    for (const char *const *key = (const char *const[]){"ref", "submodules", NULL}; *key; key++)
        if (!source->git && wy_yaml_get(node, *key))
            return wy_yaml_fail(wy_yaml_get(node, *key), error, "\"%s\" goes with git; remove it",
                                *key);

    g_autoptr(WyRequirement) requirement =
        source->sdist ? wy_requirement_parse(source->sdist) : NULL;
    bool is_file = wy_source_sdist_is_file(source);
    if (source->sdist && !requirement && !is_file && !wy_matches("(?i)^https?://", source->sdist))
        return wy_yaml_fail(
            wy_yaml_get(node, "sdist"), error,
            "an sdist is a requirement such as fused-ops==1.2.0, a URL or an archive");

    if (source->path || is_file)
        wy_strings_add(matrix->paths, source->path ? source->path : source->sdist);
    WY_EACH (const char, patch, source->patches)
        wy_strings_add(matrix->paths, patch);
    return true;
}

static bool drop_repeats(GPtrArray *values, const WyYaml *node, GError **error)
{
    g_autoptr(GPtrArray) distinct = wy_strings_new();
    WY_EACH (const char, value, values)
        if (wy_strings_add_once(distinct, value) && distinct->len > WY_MAX_AXIS_VALUES)
            return wy_yaml_fail(node, error, "an axis has more than %d values; split the matrix",
                                WY_MAX_AXIS_VALUES);
    g_ptr_array_set_size(values, 0);
    wy_strings_extend(values, distinct);
    return true;
}

static bool read_grid(WyMatrix *matrix, const WyYaml *node, const char *const *others,
                      int64_t *cells, GError **error)
{
    Axes *axes = matrix_axes_new();
    g_ptr_array_add(matrix->grids, axes);
    if (!wy_yaml_read(node, &matrix_axes_type, axes, others, error))
        return false;

    int64_t product = 1;
    for (const WyField *axis = matrix_axes_fields; axis->name; axis++) {
        GPtrArray *values = WY_FIELD_IN(GPtrArray *, axes, axis);
        if (!drop_repeats(values, wy_yaml_get(node, axis->name), error))
            return false;
        product *= values->len;
    }
    *cells += product;
    return *cells <= WY_MAX_CELLS || wy_yaml_fail(node, error,
                                                  "this makes %" G_GINT64_FORMAT
                                                  " cells, and the limit is %d; split the matrix",
                                                  *cells, WY_MAX_CELLS);
}

static bool add_rule(GPtrArray *rules, const WyYaml *node, GError **error)
{
    if (rules->len == WY_MAX_RULES)
        return wy_yaml_fail(node, error, "more than %d rules; join some with lists", WY_MAX_RULES);
    WyRule *rule = wy_rule_read(node, error);
    if (rule)
        g_ptr_array_add(rules, rule);
    return rule;
}

static bool read_axes(WyMatrix *matrix, GError **error)
{
    static const char *const beside_axes[] = {"exclude", "include", NULL};
    const WyYaml *node = wy_yaml_get(matrix->root, "matrix");
    if (!node)
        return wy_yaml_fail(
            matrix->root, error,
            "the key \"matrix\" is missing; add it, with torch, cuda, python and os");
    int64_t cells = 0;
    if (!read_grid(matrix, node, beside_axes, &cells, error))
        return false;

    const WyYaml *excludes = wy_yaml_get(node, "exclude"), *includes = wy_yaml_get(node, "include");
    for (guint i = 0; i < wy_yaml_count(excludes); i++)
        if (!add_rule(matrix->excludes, wy_yaml_item(excludes, i), error))
            return false;
    for (guint i = 0; i < wy_yaml_count(includes); i++)
        if (!read_grid(matrix, wy_yaml_item(includes, i), NULL, &cells, error))
            return false;
    return true;
}

/* Settings are read again for each cell. Reading them once here finds every mistake. */
static bool check_settings(WyMatrix *matrix, const WyYaml *node, const char *const *others,
                           GError **error)
{
    g_autoptr(WyRecipe) recipe = wy_recipe_new();
    if (!wy_yaml_read(node, &wy_recipe_type, recipe, others, error))
        return false;
    if (recipe->build.before)
        wy_strings_add_once(matrix->paths, recipe->build.before);
    if (recipe->smoke.script && wy_strings_add_once(matrix->paths, recipe->smoke.script))
        wy_strings_add(matrix->smoke_scripts, recipe->smoke.script);
    return true;
}

static bool read_overrides(WyMatrix *matrix, GError **error)
{
    const WyYaml *overrides = wy_yaml_get(matrix->root, "overrides");
    for (guint i = 0; i < wy_yaml_count(overrides); i++) {
        const WyYaml *override = wy_yaml_item(overrides, i), *when = wy_yaml_get(override, "when");
        if (!check_settings(matrix, override, beside_override, error))
            return false;
        if (!when)
            return wy_yaml_fail(override, error,
                                "an override needs \"when\", as in when: {os: windows}");
        if (!add_rule(matrix->whens, when, error))
            return false;
    }
    return true;
}

static WyMatrix *from_tree(WyYaml *root, GError **error)
{
    if (!root)
        return NULL;
    g_autoptr(WyMatrix) matrix = wy_record_new(&matrix_type);
    matrix->root = root;
    matrix->paths = wy_strings_new();
    matrix->smoke_scripts = wy_strings_new();
    matrix->grids = wy_record_list(&matrix_axes_type);
    matrix->excludes = g_ptr_array_new_with_free_func(wy_rule_free);
    matrix->whens = g_ptr_array_new_with_free_func(wy_rule_free);
    wy_strings_add(matrix->source.submodules, "all");

    bool valid = wy_yaml_read(root, &matrix_type, matrix, beside_header, error) &&
                 check_source(matrix, error) && read_axes(matrix, error) &&
                 check_settings(matrix, root, beside_recipe, error) &&
                 read_overrides(matrix, error);
    return valid ? g_steal_pointer(&matrix) : NULL;
}

WyMatrix *wy_matrix_parse(const char *file, const char *text, size_t size, GError **error)
{
    return from_tree(wy_yaml_parse(file, text, size, error), error);
}

WyMatrix *wy_matrix_load(const char *path, GError **error)
{
    return from_tree(wy_yaml_load(path, error), error);
}

void wy_matrix_free(WyMatrix *matrix)
{
    wy_yaml_unref(matrix->root);
    g_ptr_array_unref(matrix->paths);
    g_ptr_array_unref(matrix->smoke_scripts);
    g_ptr_array_unref(matrix->grids);
    g_ptr_array_unref(matrix->excludes);
    g_ptr_array_unref(matrix->whens);
    wy_record_free(&matrix_type, matrix);
}

const char *wy_matrix_name(const WyMatrix *matrix)
{
    return matrix->name;
}

const WySourceSpec *wy_matrix_source(const WyMatrix *matrix)
{
    return &matrix->source;
}

const GPtrArray *wy_matrix_paths(const WyMatrix *matrix)
{
    return matrix->paths;
}

const GPtrArray *wy_matrix_smoke_scripts(const WyMatrix *matrix)
{
    return matrix->smoke_scripts;
}

static const WyField wy_planned_cell_fields[] = {
    WY_FIELD(WyPlannedCell, id),
    WY_STRUCT(WyPlannedCell, target, wy_target_type),
    WY_FIELD(WyPlannedCell, skipped),
    WY_FIELD(WyPlannedCell, reason),
    {0},
};
WY_DEFINE_RECORD(WyPlannedCell, wy_planned_cell);

static void plan_cell(GPtrArray *cells, GHashTable *ids, const WyTarget *target,
                      const GPtrArray *excludes)
{
    for (guint i = 0; excludes && i < excludes->len; i++)
        if (wy_rule_matches(excludes->pdata[i], target))
            return;
    g_autoptr(WyPlannedCell) cell = wy_planned_cell_new();
    cell->id = wy_target_id(target);
    if (g_hash_table_contains(ids, cell->id))
        return;
    g_hash_table_add(ids, cell->id);
    cell->target = (WyTarget){g_strdup(target->torch), g_strdup(target->cuda),
                              g_strdup(target->python), g_strdup(target->os)};
    cell->skipped = wy_releases_check(target, &cell->reason) == WY_NEVER_SHIPPED;
    g_ptr_array_add(cells, g_steal_pointer(&cell));
}

GPtrArray *wy_matrix_plan(const WyMatrix *matrix)
{
    GPtrArray *cells = wy_record_list(&wy_planned_cell_type);
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    WY_EACH (const Axes, axes, matrix->grids)
        WY_EACH (char, torch, axes->torch)
            WY_EACH (char, cuda, axes->cuda)
                WY_EACH (char, python, axes->python)
                    WY_EACH (char, os, axes->os)
                        plan_cell(cells, ids, &(WyTarget){torch, cuda, python, os},
                                  axes_index == 0 ? matrix->excludes : NULL);
    return cells;
}

WyRecipe *wy_matrix_recipe(const WyMatrix *matrix, const WyTarget *target)
{
    WyRecipe *recipe = wy_recipe_new();
    wy_yaml_read(matrix->root, &wy_recipe_type, recipe, beside_recipe, NULL);
    const WyYaml *overrides = wy_yaml_get(matrix->root, "overrides");
    WY_EACH (const WyRule, when, matrix->whens)
        if (wy_rule_matches(when, target))
            wy_yaml_read(wy_yaml_item(overrides, when_index), &wy_recipe_type, recipe,
                         beside_override, NULL);
    return recipe;
}
