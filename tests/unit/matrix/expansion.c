/* Random matrices, against an oracle that sees an axis as small numbers and a rule as a mask. */
#include "../seeds.h"
#include "wheelyard/matrix/matrix.h"

#define SEEDS 300
#define MOST_VALUES 5
#define MOST_RULES 3

typedef struct {
    const char *in_id, *spellings[3];
    const char *bound; /* how a comparison names it; NULL if it has no order */
    int rank;
} Value;

enum { TORCH, CUDA, PYTHON, OS, HEAD_DIM, DTYPE, AXES };

static const struct {
    const char *name;
    int count;
    Value values[MOST_VALUES];
} axes[AXES] = {
    /* clang-format off */
    {"torch", 5, {{"2.6.0",  {"2.6.0",  "'2.6.0'",  "v2.6.0"},  "2.6",  6},
                  {"2.9.0",  {"2.9.0",  "'2.9.0'",  "v2.9.0"},  "2.9",  9},
                  {"2.9.1",  {"2.9.1",  "'2.9.1'",  "v2.9.1"},  "2.9",  9},
                  {"2.10.0", {"2.10.0", "'2.10.0'", "v2.10.0"}, "2.10", 10},
                  {"2.13.0", {"2.13.0", "'2.13.0'", "v2.13.0"}, "2.13", 13}}},
    {"cuda", 4, {{"cpu",   {"cpu",  "CPU",   "'cpu'"}},
                 {"cu118", {"11.8", "cu118", "11.8.0"}, "11.8", 118},
                 {"cu121", {"12.1", "cu121", "12.1.1"}, "12.1", 121},
                 {"cu130", {"13.0", "CU130", "'13.0'"}, "13.0", 130}}},
    {"python", 4, {{"3.9",   {"3.9",   "py39",    "cp39"},   "3.9",  9},
                   {"3.10",  {"3.10",  "'3.10'",  "cp310"},  "3.10", 10},
                   {"3.11",  {"3.11",  "py311",   "cp311"},  "3.11", 11},
                   {"3.14t", {"3.14t", "'3.14t'", "cp314t"}, "3.14", 14}}},
    {"os", 3, {{"linux",         {"linux",         "Linux",       "linux_x86_64"}},
               {"linux-aarch64", {"linux-aarch64", "linux_arm64", "LINUX-AARCH64"}},
               {"windows",       {"windows",       "Windows",     "win64"}}}},
    {"head_dim", 3, {{"headdim6",   {"6",   "6",   "'6'"}},
                     {"headdim64",  {"64",  "64",  "'64'"}},
                     {"headdim128", {"128", "128", "'128'"}}}},
    {"dtype", 2, {{"dtypefp16", {"fp16", "fp16", "'fp16'"}},
                  {"dtypebf16", {"bf16", "bf16", "'bf16'"}}}},
    /* clang-format on */
};

typedef int Cell[AXES];
typedef unsigned Rule[AXES]; /* for each axis, a bit for each value that meets it */

/* On each axis, some values in order, perhaps with repeats. */
typedef struct {
    int counts[AXES], values[AXES][MOST_VALUES];
} Grid;

typedef struct {
    GRand *random, *order; /* the second only decides where each axis's list starts */
    GString *text;
    int axes, grids, excludes, overrides;
    Grid grid[1 + MOST_RULES]; /* the matrix's own, then each include */
    Rule exclude[MOST_RULES], when[MOST_RULES];
} Model;

static int below(Model *model, int limit)
{
    return g_rand_int_range(model->random, 0, limit);
}

/* Writing a matrix. */

static void write_axis(Model *model, Grid *grid, int axis)
{
    int count = grid->counts[axis] = 1 + below(model, 3);
    int turn = g_rand_int_range(model->order, 0, count);
    const char *words[MOST_VALUES + 1] = {0};
    for (int i = 0; i < count; i++) {
        int place = (i + turn) % count;
        int value = grid->values[axis][place] = below(model, axes[axis].count);
        words[place] = axes[axis].values[value].spellings[below(model, 3)];
    }
    g_autofree char *list = g_strjoinv(", ", (char **)words);
    bool bare = count == 1 && below(model, 2);
    g_string_append_printf(model->text, bare ? "%s: %s, " : "%s: [%s], ", axes[axis].name, list);
}

/* Returns the values that meet it. */
static unsigned write_condition(Model *model, int axis)
{
    int chosen = below(model, axes[axis].count), sign = below(model, 4);
    const Value *value = &axes[axis].values[chosen];
    if (!value->bound || below(model, 2)) {
        g_string_append_printf(model->text, "%s, ", value->spellings[below(model, 3)]);
        return 1U << chosen;
    }
    static const char *const signs[] = {"<", "<=", ">", ">="};
    g_string_append_printf(model->text, "'%s%s', ", signs[sign], value->bound);
    unsigned met = 0;
    for (int i = 0; i < axes[axis].count; i++) {
        const Value *other = &axes[axis].values[i];
        int gap = other->rank - value->rank;
        const bool holds[] = {(gap < 0), (gap <= 0), (gap > 0), (gap >= 0)};
        met |= (unsigned)(other->bound && holds[sign]) << i;
    }
    return met;
}

static void write_rule(Model *model, Rule rule)
{
    int surely = below(model, model->axes);
    g_string_append(model->text, "{");
    for (int axis = 0; axis < model->axes; axis++) {
        rule[axis] = ~0U;
        if (axis != surely && below(model, 4))
            continue;
        g_string_append_printf(model->text, "%s: [", axes[axis].name);
        rule[axis] = write_condition(model, axis);
        rule[axis] |= below(model, 2) ? write_condition(model, axis) : 0;
        g_string_append(model->text, "], ");
    }
    g_string_append(model->text, "}, ");
}

static void write_include(Model *model, Grid *grid)
{
    *grid = model->grid[0]; /* for the own axes that it leaves out */
    g_string_append(model->text, "{");
    for (int axis = 0; axis < model->axes; axis++)
        if (axis <= OS || below(model, 2))
            write_axis(model, grid, axis);
    g_string_append(model->text, "}, ");
}

static const char *const override_archs[MOST_RULES] = {"8.0", "8.6", "8.9"};

/*
 * Override N adds the variable SETN, replaces LAST and gpu_archs, and if it is odd names a torch.
 */
static void write_override(Model *model, int n)
{
    g_string_append(model->text, "\n  {when: ");
    write_rule(model, model->when[n]);
    g_string_append_printf(model->text, "build: {env: {SET%d: x, LAST: %d}, gpu_archs: %s, %s}}, ",
                           n, n, override_archs[n], n % 2 ? "torch_source: patched" : "");
}

static void write_matrix(Model *model)
{
    GString *text = model->text;
    model->axes = HEAD_DIM + below(model, 3);
    model->excludes = below(model, MOST_RULES + 1);
    model->grids = 1 + below(model, MOST_RULES + 1);
    model->overrides = below(model, MOST_RULES + 1);

    g_string_append(text, "name: demo\nsource: {path: .}\nmatrix: {");
    for (int axis = 0; axis <= OS; axis++)
        write_axis(model, model->grid, axis);
    g_string_append(text, "axes: {");
    for (int axis = HEAD_DIM; axis < model->axes; axis++)
        write_axis(model, model->grid, axis);
    g_string_append(text, "},\n  exclude: [");
    for (int i = 0; i < model->excludes; i++)
        write_rule(model, model->exclude[i]);
    g_string_append(text, "],\n  include: [");
    for (int i = 1; i < model->grids; i++)
        write_include(model, &model->grid[i]);
    g_string_append(text, "]}\nbuild: {env: {LAST: none}, gpu_archs: [7.5, 9.0]}\noverrides: [");
    for (int i = 0; i < model->overrides; i++)
        write_override(model, i);
    g_string_append(text, "]\n");
}

/* The oracle. It and the product each give a line for a cell: its id, then its settings. */

static bool meets(const Model *model, const Rule rule, const Cell cell)
{
    for (int axis = 0; axis < model->axes; axis++)
        if (!(rule[axis] >> cell[axis] & 1))
            return false;
    return true;
}

static char *expected_line(const Model *model, const Cell cell)
{
    g_autoptr(GString) set = g_string_new(NULL);
    int last = -1;
    bool patched = false;
    for (int i = 0; i < model->overrides; i++)
        if (meets(model, model->when[i], cell)) {
            g_string_append_printf(set, " SET%d", last = i);
            patched |= i % 2 == 1;
        }

    static const char *const before[AXES] = {"torch", "-", "-py", "-", "-", "."};
    GString *line = g_string_new(NULL);
    for (int axis = 0; axis < model->axes; axis++)
        g_string_append_printf(line, "%s%s%s", before[axis], axes[axis].values[cell[axis]].in_id,
                               axis == TORCH && patched ? ".patched" : "");
    if (last < 0)
        g_string_append(line, " 7.5;9.0 none LAST");
    else
        g_string_append_printf(line, " %s %d LAST%s", override_archs[last], last, set->str);
    return g_string_free(line, false);
}

static void expand(const Model *model, const Grid *grid, Cell cell, int axis, GPtrArray *lines)
{
    if (axis < model->axes) {
        for (int i = 0; i < grid->counts[axis]; i++) {
            cell[axis] = grid->values[axis][i];
            expand(model, grid, cell, axis + 1, lines);
        }
        return;
    }
    for (int i = 0; grid == model->grid && i < model->excludes; i++)
        if (meets(model, model->exclude[i], cell))
            return;
    g_autofree char *line = expected_line(model, cell);
    wy_strings_add_once(lines, line);
}

static GPtrArray *planned_lines(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WyMatrix) matrix = wy_matrix_parse("random.yaml", text, strlen(text), &error);
    if (!matrix)
        return wy_strings_of(error->message);
    g_autoptr(GPtrArray) all = wy_strings_new();
    g_autoptr(GPtrArray) cells = wy_matrix_plan(matrix, all, NULL);
    g_autoptr(GPtrArray) ids = wy_strings_new();
    GPtrArray *lines = wy_strings_new();
    WY_EACH (const WyPlannedCell, cell, cells) {
        g_autoptr(WyRecipe) recipe = wy_matrix_recipe(matrix, &cell->target);
        g_autoptr(GPtrArray) names = wy_map_keys(recipe->build.env);
        g_autofree char *variables = wy_strings_join(names, " ");
        g_autofree char *archs = wy_strings_join(recipe->build.gpu_archs, ";");
        wy_strings_addf(lines, "%s %s %s %s",
                        wy_strings_add_once(ids, cell->id) ? cell->id : "a repeated id", archs,
                        (char *)g_hash_table_lookup(recipe->build.env, "LAST"), variables);
    }
    return lines;
}

static void expect_same(const char *text, const GPtrArray *got, const GPtrArray *wanted)
{
    for (guint i = 0; i < MAX(got->len, wanted->len); i++) {
        if (!wy_equal(wy_list_at(got, i), wy_list_at(wanted, i)))
            g_printerr("%s:\n%s", g_test_get_path(), text);
        g_assert_cmpstr(wy_list_at(got, i), ==, wy_list_at(wanted, i));
    }
}

/* Returns the plan, sorted. Only the order of each axis's values depends on `order`. */
static GPtrArray *check_matrix(guint32 seed, GRand *order)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new(NULL);
    Model model = {random, order, text};
    write_matrix(&model);

    g_autoptr(GPtrArray) wanted = wy_strings_new();
    for (int i = 0; i < model.grids; i++)
        expand(&model, &model.grid[i], (Cell){0}, 0, wanted);
    GPtrArray *got = planned_lines(text->str);
    expect_same(text->str, got, wanted);
    wy_strings_sort(got);
    return got;
}

static void the_plan_is_the_oracles_in_any_order(GRand *random)
{
    guint32 seed = g_rand_int(random);
    g_autoptr(GPtrArray) one = check_matrix(seed, random);
    g_autoptr(GPtrArray) other = check_matrix(seed, random);
    expect_same("the order of an axis's values matters\n", other, one);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_property("/expansion/oracle", the_plan_is_the_oracles_in_any_order, SEEDS);
    return g_test_run();
}
