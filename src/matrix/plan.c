/* The cells of a matrix. */
#include "private.h"

#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

static const WyField wy_planned_cell_fields[] = {
    WY_FIELD(WyPlannedCell, id),
    WY_STRUCT(WyPlannedCell, target, wy_build_config_type),
    WY_FIELD(WyPlannedCell, skipped),
    WY_FIELD(WyPlannedCell, reason),
    {0},
};
WY_DEFINE_RECORD(WyPlannedCell, wy_planned_cell);

typedef struct {
    const WyMatrix *matrix;
    GPtrArray *cells;
    GHashTable *ids;
    bool included; /* the grid at hand is an entry of `include` */
    bool listed;   /* its builds of torch are on the index, whatever the tables say */
} Planning;

/* The few settings that planning needs, borrowed. A whole recipe for each cell would be slow. */
static WyBuildSettings build_of(const WyMatrix *matrix, const WyBuildConfig *config)
{
    const WyYaml *overrides = wy_yaml_get(matrix->root, "overrides");
    WyBuildSettings build = ((const WyRecipe *)matrix->settings->pdata[0])->build;
    WY_EACH (const WyRule, when, matrix->whens) {
        if (!wy_rule_matches(when, config))
            continue;
        const WyBuildSettings *own = &((WyRecipe *)matrix->settings->pdata[when_index + 1])->build;
        build.torch_source = own->torch_source ? own->torch_source : build.torch_source;
        build.toolkit = own->toolkit ? own->toolkit : build.toolkit;
        if (wy_yaml_get(wy_yaml_get(wy_yaml_item(overrides, when_index), "build"), "gpu_archs"))
            build.gpu_archs = own->gpu_archs;
    }
    return build;
}

/* The toolkits that compile for an architecture; NULL if there is no such thing. */
static const char *toolkits_for(const char *arch)
{
    static const char *const table[][2] = {
        {"^3\\.[57](\\+|$)", "<12"},
        {"^(5\\.[023]|6\\.[012]|7\\.[02])(\\+|$)", "<13"},
        {"^(7\\.5|8\\.[067])(\\+|$)", ""},
        {"^(8\\.9|9\\.0)(\\+|$)", ">=11.8"},
        {"^9\\.0a", ">=12.0"},
        {"^(10|12)\\.0", ">=12.8"},
        {"^10\\.1", ">=12.8,<13"},
        {"^(10\\.3|12\\.1)", ">=12.9"},
        {"^(8\\.8(\\+|$)|\\d\\d)", ">=13"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (wy_matches(table[i][0], arch))
            return table[i][1];
    return NULL;
}

/* nvcc or torch would refuse these too, but only after the downloads. */
static bool check_arch(const char *arch, const char *toolkit, const char *cell, GError **error)
{
    const char *toolkits = toolkits_for(arch);
    if (!toolkits)
        return wy_fail(error, WY_ERROR_INPUT, "there is no GPU architecture %s; fix gpu_archs",
                       arch);
    if (strchr(arch, 'f'))
        return wy_fail(error, WY_ERROR_INPUT,
                       "torch's builder has no family targets, such as %s; in gpu_archs, drop the "
                       "f or write a in its place",
                       arch);
    return wy_specifier_admits(toolkits, toolkit) ||
           wy_fail(error, WY_ERROR_INPUT,
                   "%s: CUDA %s cannot compile for %s, which needs CUDA %s; remove it from "
                   "gpu_archs, or give such cells their own list in an override",
                   cell, toolkit, arch, toolkits);
}

static bool check_archs(const WyMatrix *matrix, const GPtrArray *cells, GError **error)
{
    g_autoptr(GHashTable) checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WY_EACH (const WyPlannedCell, cell, cells) {
        if (cell->skipped || !wy_build_config_has_cuda(&cell->target))
            continue;
        WyBuildSettings build = build_of(matrix, &cell->target);
        const char *toolkit = build.toolkit ? build.toolkit : cell->target.cuda;
        WY_EACH (const char, arch, build.gpu_archs)
            if (g_hash_table_add(checked, g_strjoin(" ", arch, toolkit, NULL)) &&
                !check_arch(arch, toolkit, cell->id, error))
                return false;
    }
    return true;
}

static void plan_cell(Planning *planning, WyBuildConfig config)
{
    if (!planning->included)
        WY_EACH (const WyRule, exclude, planning->matrix->excludes)
            if (wy_rule_matches(exclude, &config))
                return;
    config.torch_source = build_of(planning->matrix, &config).torch_source;
    g_autoptr(WyPlannedCell) cell = wy_planned_cell_new();
    cell->id = wy_build_config_id(&config);
    if (g_hash_table_contains(planning->ids, cell->id))
        return;
    g_hash_table_add(planning->ids, cell->id);
    cell->target = (WyBuildConfig){.torch = g_strdup(config.torch),
                                   .cuda = g_strdup(config.cuda),
                                   .python = g_strdup(config.python),
                                   .os = g_strdup(config.os),
                                   .torch_source = g_strdup(config.torch_source),
                                   .variant = g_strdup(config.variant)};
    /* The tables know only the official builds. */
    cell->skipped = !planning->listed && !config.torch_source &&
                    wy_torch_was_shipped(&config, &cell->reason) == WY_NEVER_SHIPPED;
    g_ptr_array_add(planning->cells, g_steal_pointer(&cell));
}

static void plan_variants(Planning *planning, const WyGrid *grid, WyBuildConfig config)
{
    WY_EACH (char, variant, grid->variants) {
        config.variant = variant;
        plan_cell(planning, config);
    }
}

static void plan_closed_grid(Planning *planning, const WyGrid *grid)
{
    WY_EACH (char, torch, grid->torch)
        WY_EACH (char, cuda, grid->cuda)
            WY_EACH (char, python, grid->python)
                WY_EACH (char, os, grid->os)
                    plan_variants(planning, grid, (WyBuildConfig){torch, cuda, python, os});
}

static bool plan_open_grid(Planning *planning, const WyGrid *grid, GError **error)
{
    g_autoptr(GPtrArray) builds = wy_grid_choose(grid, planning->matrix->fixed->builds);
    if (planning->cells->len + (int64_t)builds->len * grid->variants->len > WY_MAX_CELLS)
        return wy_yaml_fail(planning->matrix->root, error,
                            "the open axes make more than %d cells; split the matrix",
                            WY_MAX_CELLS);
    WY_EACH (const WyBuildConfig, build, builds)
        plan_variants(planning, grid, *build);
    return true;
}

/* "python=3.12,torch>=2.6,torch<2.9" is the rule {python: "3.12", torch: ">=2.6,<2.9"}. */
static WyRule *rule_of_choice(const WyMatrix *matrix, const char *choice, GError **error)
{
    g_autoptr(json_t) map = json_object();
    g_auto(GStrv) terms = g_regex_split(wy_regex("\\s*,\\s*(?=[A-Za-z][\\w-]*[=<>!])"), choice, 0);
    for (char **term = terms; *term; term++) {
        g_autoptr(GPtrArray) parts = wy_captures("(?s)^([\\w-]*)=*(.*)", *term);
        const char *axis = parts->pdata[1], *earlier = wy_json_get_string(map, axis);
        g_autofree char *condition = g_strjoin(",", parts->pdata[2], earlier, NULL);
        json_object_set_new(map, axis, wy_json_string(condition));
    }
    g_autofree char *text = wy_json_text(map);
    g_autoptr(WyYaml) node = wy_yaml_parse("--only", text, strlen(text), error);
    return node ? wy_rule_read(node, matrix->axes, error) : NULL;
}

static bool mark_chosen(const WyMatrix *matrix, const GPtrArray *cells, const char *choice,
                        bool *chosen, GError **error)
{
    bool is_rule = strpbrk(choice, "=<>"), found = false;
    g_autoptr(WyRule) rule = is_rule ? rule_of_choice(matrix, choice, error) : NULL;
    if (is_rule && !rule)
        return false;
    WY_EACH (const WyPlannedCell, cell, cells)
        if (rule ? wy_rule_matches(rule, &cell->target) : wy_cell_id_matches(choice, cell->id))
            found = chosen[cell_index] = true;
    return found || wy_fail(error, WY_ERROR_INPUT,
                            "--only %s picks no cell of the matrix; give a cell's id, a part of it "
                            "such as py3.12, or a rule such as python=3.12",
                            choice);
}

static GPtrArray *choose(const WyMatrix *matrix, const GPtrArray *cells, const GPtrArray *only,
                         GError **error)
{
    g_autofree bool *chosen = g_new0(bool, cells->len + 1);
    WY_EACH (const char, choice, only)
        if (!mark_chosen(matrix, cells, choice, chosen, error))
            return NULL;
    GPtrArray *picked = wy_record_list(&wy_planned_cell_type);
    WY_EACH (const WyPlannedCell, cell, cells)
        if (chosen[cell_index])
            g_ptr_array_add(picked, wy_record_copy(&wy_planned_cell_type, cell));
    return picked;
}

static GPtrArray *all_cells(const WyMatrix *matrix, GError **error)
{
    if (wy_matrix_is_open(matrix))
        return wy_yaml_fail_null(matrix->root, error,
                                 "the coordinator does not look up open axes or a pattern of tags; "
                                 "send the matrix with `wheelyard submit`");
    g_autoptr(GPtrArray) cells = wy_record_list(&wy_planned_cell_type);
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    Planning planning = {matrix, cells, ids};
    WY_EACH (const WyGrid, grid, matrix->grids) {
        planning.included = grid_index > 0;
        planning.listed = wy_grid_is_open(grid);
        if (!planning.listed)
            plan_closed_grid(&planning, grid);
        else if (!plan_open_grid(&planning, grid, error))
            return NULL;
    }
    return g_steal_pointer(&cells);
}

bool wy_matrix_check_choice(const WyMatrix *matrix, const char *choice, GError **error)
{
    g_autoptr(GPtrArray) cells = all_cells(matrix, error), only = wy_strings_of(choice);
    g_autoptr(GPtrArray) chosen = cells ? choose(matrix, cells, only, error) : NULL;
    return chosen;
}

GPtrArray *wy_matrix_plan(const WyMatrix *matrix, const GPtrArray *only, GError **error)
{
    if (only->len > WY_MAX_RULES)
        return wy_fail_null(error, WY_ERROR_INPUT, "--only is given more than %d times",
                            WY_MAX_RULES);
    g_autoptr(GPtrArray) cells = all_cells(matrix, error);
    if (!cells)
        return NULL;
    g_autoptr(GPtrArray) chosen =
        only->len ? choose(matrix, cells, only, error) : g_ptr_array_ref(cells);
    return chosen && check_archs(matrix, chosen, error) ? g_steal_pointer(&chosen) : NULL;
}
