/* Reads and checks a matrix file. */
#include "private.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/formats/version.h"

static const WyField matrix_fields[] = {
    WY_FIELD_WITH(WyMatrix, name, .required = true, .parse = wy_project_parse),
    WY_FIELD_AS(WyMatrix, source, .kind = WY_FIELD_STRUCT, .type = &wy_source_keys_type,
                .required = true),
    {0},
};
static const WyRecordType matrix_type = {sizeof(WyMatrix), matrix_fields};

/* The top level is read twice, each time passing over the other reading's keys. */
static const char *const beside_header[] = {"matrix", "overrides", "build",   "metadata",
                                            "audit",  "smoke",     "extends", NULL};
static const char *const beside_recipe[] = {"name", "source", "matrix", "overrides", NULL};
static const char *const beside_override[] = {"when", "source", NULL};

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
    wy_strings_extend(matrix->paths, source->patches);
    return true;
}

static bool read_grid(WyMatrix *matrix, const WyYaml *node, const char *const *others,
                      int64_t *cells, GError **error)
{
    WyGrid *grid = wy_grid_read(node, matrix->axes, others, error);
    if (!grid)
        return false;
    g_ptr_array_add(matrix->grids, grid);
    *cells += wy_grid_is_open(grid) ? 0 : wy_grid_size(grid);
    return *cells <= WY_MAX_CELLS || wy_yaml_fail(node, error,
                                                  "this makes %" G_GINT64_FORMAT
                                                  " cells, and the limit is %d; split the matrix",
                                                  *cells, WY_MAX_CELLS);
}

static bool add_rule(WyMatrix *matrix, GPtrArray *rules, const WyYaml *node, GError **error)
{
    if (rules->len == WY_MAX_RULES)
        return wy_yaml_fail(node, error, "more than %d rules; join some with lists", WY_MAX_RULES);
    WyRule *rule = wy_rule_read(node, matrix->axes, error);
    if (rule)
        g_ptr_array_add(rules, rule);
    return rule;
}

static bool read_axes(WyMatrix *matrix, GError **error)
{
    static const char *const beside_axes[] = {"axes", "exclude", "include", NULL};
    const WyYaml *node = wy_yaml_get(matrix->root, "matrix");
    if (!node)
        return wy_yaml_fail(
            matrix->root, error,
            "the key \"matrix\" is missing; add it, with torch, cuda, python and os");
    int64_t cells = 0;
    matrix->axes = wy_variant_axes_read(wy_yaml_get(node, "axes"), error);
    if (!matrix->axes || !read_grid(matrix, node, beside_axes, &cells, error))
        return false;

    const WyYaml *excludes = wy_yaml_get(node, "exclude"), *includes = wy_yaml_get(node, "include");
    for (guint i = 0; i < wy_yaml_count(excludes); i++)
        if (!add_rule(matrix, matrix->excludes, wy_yaml_item(excludes, i), error))
            return false;
    for (guint i = 0; i < wy_yaml_count(includes); i++)
        if (!read_grid(matrix, wy_yaml_item(includes, i), wy_variant_axes_names(matrix->axes),
                       &cells, error))
            return false;
    return true;
}

/* Settings are read again for each cell. Reading them once here finds every mistake. */
static bool check_settings(WyMatrix *matrix, const WyYaml *node, const char *const *others,
                           GError **error)
{
    WyRecipe *recipe = wy_recipe_new();
    g_ptr_array_add(matrix->settings, recipe);
    const WyYaml *source = node == matrix->root ? NULL : wy_yaml_get(node, "source");
    if (!wy_yaml_read(node, &wy_recipe_keys_type, recipe, others, error) ||
        (source && !wy_yaml_read(source, &wy_override_source_keys_type, recipe, NULL, error)))
        return false;
    WY_EACH (const char, patch, recipe->patches)
        if (wy_strings_add_once(matrix->paths, patch))
            wy_strings_add(matrix->cell_patches, patch);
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
        if (!add_rule(matrix, matrix->whens, when, error))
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
    matrix->files = wy_strings_new();
    matrix->paths = wy_strings_new();
    matrix->smoke_scripts = wy_strings_new();
    matrix->cell_patches = wy_strings_new();
    matrix->source.patch_sets = wy_strings_new();
    matrix->settings = wy_record_list(&wy_recipe_type);
    matrix->grids = g_ptr_array_new_with_free_func(wy_grid_free);
    matrix->excludes = g_ptr_array_new_with_free_func(wy_rule_free);
    matrix->whens = g_ptr_array_new_with_free_func(wy_rule_free);
    wy_strings_add(matrix->source.submodules, "all");

    bool valid = wy_yaml_read(root, &matrix_type, matrix, beside_header, error) &&
                 check_source(matrix, error) && read_axes(matrix, error) &&
                 check_settings(matrix, root, beside_recipe, error) &&
                 read_overrides(matrix, error);
    return valid ? g_steal_pointer(&matrix) : NULL;
}

/* libyaml has read it, so it is UTF-8 or else UTF-16 behind a byte order mark. */
static char *as_utf8(const char *text, size_t size)
{
    return g_utf8_validate_len(text, size, NULL)
               ? g_strndup(text, size)
               : g_convert(text, (gssize)size, "UTF-8", "UTF-16", NULL, NULL, NULL);
}

static char *as_json(const WyYaml *root)
{
    g_autoptr(json_t) json = wy_yaml_to_json(root);
    size_t size = json_dumpb(json, NULL, 0, 0);
    char *text = g_malloc0(size + 1);
    json_dumpb(json, text, size, 0);
    return text;
}

WyMatrix *wy_matrix_parse(const char *file, const char *text, size_t size, GError **error)
{
    g_autoptr(WyYaml) root = wy_yaml_parse(file, text, size, error);
    if (wy_yaml_get(root, "extends"))
        return wy_yaml_fail_null(wy_yaml_get(root, "extends"), error,
                                 "the coordinator cannot read the files that a matrix extends; "
                                 "send it with `wheelyard submit`");
    WyMatrix *matrix = from_tree(g_steal_pointer(&root), error);
    if (matrix)
        matrix->text = as_utf8(text, size);
    return matrix;
}

WyMatrix *wy_matrix_load(const char *path, GError **error)
{
    g_autoptr(GString) text = wy_file_read(path, WY_MAX_YAML_BYTES, error);
    g_autoptr(WyYaml) own = text ? wy_yaml_parse(path, text->str, text->len, error) : NULL;
    g_autoptr(GPtrArray) files = wy_strings_new();
    WyMatrix *matrix = own ? from_tree(wy_matrix_extend(own, files, error), error) : NULL;
    if (!matrix)
        return NULL;
    matrix->text =
        wy_yaml_get(own, "extends") ? as_json(matrix->root) : as_utf8(text->str, text->len);
    wy_strings_extend(matrix->files, files);
    return matrix;
}

void wy_matrix_free(WyMatrix *matrix)
{
    wy_yaml_unref(matrix->root);
    g_free(matrix->text);
    g_ptr_array_unref(matrix->files);
    wy_record_free(&wy_fixed_type, matrix->fixed);
    g_ptr_array_unref(matrix->paths);
    g_ptr_array_unref(matrix->smoke_scripts);
    g_ptr_array_unref(matrix->cell_patches);
    g_clear_pointer(&matrix->axes, wy_variant_axes_free);
    g_ptr_array_unref(matrix->source.patch_sets);
    g_ptr_array_unref(matrix->settings);
    g_ptr_array_unref(matrix->grids);
    g_ptr_array_unref(matrix->excludes);
    g_ptr_array_unref(matrix->whens);
    wy_record_free(&matrix_type, matrix);
}

GPtrArray *wy_matrix_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)wy_matrix_free);
}

const char *wy_matrix_label(const WyMatrix *matrix)
{
    return matrix->root->file;
}

const char *wy_matrix_name(const WyMatrix *matrix)
{
    return matrix->name;
}

const WySourceSpec *wy_matrix_source(const WyMatrix *matrix)
{
    return &matrix->source;
}

const char *wy_matrix_text(const WyMatrix *matrix)
{
    return matrix->text;
}

const GPtrArray *wy_matrix_files(const WyMatrix *matrix)
{
    return matrix->files;
}

const GPtrArray *wy_matrix_paths(const WyMatrix *matrix)
{
    return matrix->paths;
}

const GPtrArray *wy_matrix_smoke_scripts(const WyMatrix *matrix)
{
    return matrix->smoke_scripts;
}

const GPtrArray *wy_matrix_cell_patches(const WyMatrix *matrix)
{
    return matrix->cell_patches;
}

static void expand_axes(const WyMatrix *matrix, const WyBuildConfig *config, GHashTable *map)
{
    g_autoptr(GPtrArray) names = wy_map_keys(map);
    WY_EACH (const char, name, names)
        g_hash_table_replace(
            map, g_strdup(name),
            wy_variant_expand(matrix->axes, config->variant, g_hash_table_lookup(map, name)));
}

char *wy_matrix_recipe_id(const WyMatrix *matrix, const WyBuildConfig *config)
{
    GString *id = g_string_new(NULL);
    WY_EACH (const WyRule, when, matrix->whens)
        g_string_append_c(id, wy_rule_matches(when, config) ? '1' : '0');
    g_string_append(id, config->variant ? config->variant : "");
    return g_string_free(id, false);
}

WyRecipe *wy_matrix_recipe(const WyMatrix *matrix, const WyBuildConfig *config)
{
    WyRecipe *recipe = wy_recipe_new();
    recipe->build.adjust = WY_ADJUST_ALL;
    wy_yaml_read(matrix->root, &wy_recipe_keys_type, recipe, beside_recipe, NULL);
    const WyYaml *overrides = wy_yaml_get(matrix->root, "overrides");
    WY_EACH (const WyRule, when, matrix->whens) {
        if (!wy_rule_matches(when, config))
            continue;
        wy_yaml_read(wy_yaml_item(overrides, when_index), &wy_recipe_keys_type, recipe,
                     beside_override, NULL);
        const WyRecipe *own = matrix->settings->pdata[when_index + 1];
        WY_EACH (const char, patch, own->patches)
            if (!wy_strings_has(matrix->source.patches, patch))
                wy_strings_add_once(recipe->patches, patch);
    }

    expand_axes(matrix, config, recipe->build.env);
    expand_axes(matrix, config, recipe->build.config_settings);
    return recipe;
}
