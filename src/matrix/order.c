#include "wheelyard/matrix/order.h"

#include "private.h"
#include "wheelyard/util/formats/version.h"

/* A depth-first search from some projects through all that they need. */
typedef struct {
    const GPtrArray *matrices;
    WyListRequirements *list; /* for a project that has none of those matrices; may be NULL */
    void *context;
    GPtrArray *path;  /* the chain of projects that has led to the current one */
    GPtrArray *order; /* those that are done */
} Search;

static void search_clear(Search *search)
{
    g_ptr_array_unref(search->path);
    g_ptr_array_unref(search->order);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static GPtrArray *requirements_of(const Search *search, const char *project)
{
    GPtrArray *requirements = wy_strings_new();
    bool has_matrix = false;
    WY_EACH (const WyMatrix, matrix, search->matrices) {
        if (!g_str_equal(matrix->name, project))
            continue;
        has_matrix = true;
        WY_EACH (const WyRecipe, recipe, matrix->settings) {
            wy_strings_extend(requirements, recipe->build.requires);
            wy_strings_extend(requirements, recipe->smoke.requires);
        }
    }
    if (!has_matrix && search->list)
        search->list(project, requirements, search->context);
    return requirements;
}

static bool fail_as_cycle(const GPtrArray *path, guint start, GError **error)
{
    const char *first = path->pdata[start];
    g_autoptr(GString) between = g_string_new(NULL);
    for (guint i = start + 1; i < path->len; i++)
        g_string_append_printf(between, "%s, which needs ", (char *)path->pdata[i]);
    return wy_fail(error, WY_ERROR_INPUT,
                   "the dependencies form a cycle: %s needs %s%s; take one of them out of "
                   "build.requires or smoke.requires",
                   first, between->str, first);
}

static bool visit(Search *search, const char *project, GError **error)
{
    guint start;
    if (wy_strings_has(search->order, project))
        return true;
    if (g_ptr_array_find_with_equal_func(search->path, project, g_str_equal, &start))
        return fail_as_cycle(search->path, start, error);

    wy_strings_add(search->path, project);
    g_autoptr(GPtrArray) requirements = requirements_of(search, project);
    WY_EACH (const char, text, requirements) {
        g_autoptr(WyRequirement) requirement = wy_requirement_parse(text);
        /* A package may name itself, to ask for one of its own extras. */
        if (requirement && !g_str_equal(requirement->name, project) &&
            !visit(search, requirement->name, error))
            return false;
    }
    g_ptr_array_add(search->order, g_ptr_array_steal_index(search->path, search->path->len - 1));
    return true;
}

GArray *wy_matrix_order(const GPtrArray *matrices, GError **error)
{
    g_auto(Search) search = {matrices, .path = wy_strings_new(), .order = wy_strings_new()};
    WY_EACH (const WyMatrix, matrix, matrices)
        if (!visit(&search, matrix->name, error))
            return NULL;

    GArray *indexes = g_array_new(false, false, sizeof(guint));
    WY_EACH (const char, project, search.order)
        WY_EACH (const WyMatrix, matrix, matrices)
            if (g_str_equal(matrix->name, project))
                g_array_append_val(indexes, matrix_index);
    return indexes;
}

bool wy_matrix_check_cycle(const WyMatrix *matrix, WyListRequirements *list, void *context,
                           GError **error)
{
    g_autoptr(GPtrArray) matrices = g_ptr_array_new();
    g_ptr_array_add(matrices, (WyMatrix *)matrix);
    g_auto(Search) search = {matrices, list, context, wy_strings_new(), wy_strings_new()};
    return visit(&search, matrix->name, error);
}
