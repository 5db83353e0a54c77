#include "wheelyard/cli/release/recipes.h"

#include "wheelyard/build/source/folder.h"
#include "wheelyard/matrix/folder.h"
#include "wheelyard/matrix/order.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>

static bool fix(WyUpstream *upstream, WyMatrix *matrix, WyFixDepth depth, GError **error)
{
    if (wy_upstream_fix(upstream, matrix, depth, error))
        return true;
    g_prefix_error(error, "%s: ", wy_matrix_label(matrix));
    return false;
}

WyMatrix *wy_cli_load_matrix(const char *path, const char *torch_index, GError **error)
{
    g_autoptr(WyUpstream) upstream = wy_upstream_new(torch_index);
    g_autoptr(WyMatrix) matrix = wy_matrix_load(path, error);
    return matrix && fix(upstream, matrix, WY_FIX_OPEN, error) ? g_steal_pointer(&matrix) : NULL;
}

static bool add_paths(GPtrArray *paths, const char *argument, GError **error)
{
    if (!wy_file_is_folder(argument)) {
        wy_strings_add(paths, argument);
        return true;
    }
    g_autoptr(GPtrArray) files = wy_recipe_folder_list(argument, error);
    for (guint i = 0; files && i < files->len; i++)
        g_ptr_array_add(paths, wy_path(argument, (char *)files->pdata[i]));
    return files;
}

static GPtrArray *paths_of(const GPtrArray *arguments, GError **error)
{
    g_autoptr(GPtrArray) all = wy_strings_new(), seen = wy_strings_new();
    WY_EACH (const char, argument, arguments)
        if (!add_paths(all, argument, error))
            return NULL;
    g_autoptr(GPtrArray) paths = wy_strings_new();
    WY_EACH (const char, path, all) {
        g_autofree char *absolute = g_canonicalize_filename(path, NULL);
        /* A shell's *.yaml names the shared defaults too. */
        if (wy_strings_add_once(seen, absolute) && (all->len == 1 || wy_file_may_be_recipe(path)))
            wy_strings_add(paths, path);
    }
    if (paths->len == 0)
        return wy_fail_null(error, WY_ERROR_INPUT, "none of these files has a name or a source");
    return g_steal_pointer(&paths);
}

GPtrArray *wy_cli_load_recipes(const GPtrArray *arguments, const char *torch_index,
                               WyFixDepth depth, GError **error)
{
    g_autoptr(GPtrArray) paths = paths_of(arguments, error);
    if (!paths)
        return NULL;
    g_autoptr(GPtrArray) matrices = wy_matrix_list_new();
    WY_EACH (const char, path, paths) {
        WyMatrix *matrix = wy_matrix_load(path, error);
        if (!matrix)
            return NULL;
        g_ptr_array_add(matrices, matrix);
    }
    g_autoptr(GArray) order = wy_matrix_order(matrices, error);
    if (!order)
        return NULL;
    g_autoptr(WyUpstream) upstream = wy_upstream_new(torch_index);
    WY_EACH (WyMatrix, matrix, matrices)
        if (!fix(upstream, matrix, depth, error))
            return NULL;

    GPtrArray *ordered = wy_matrix_list_new();
    for (guint i = 0; i < order->len; i++)
        g_ptr_array_add(ordered, matrices->pdata[g_array_index(order, guint, i)]);
    g_ptr_array_set_free_func(matrices, NULL);
    return ordered;
}

static void plan_free(void *pointer)
{
    WyRecipePlan *plan = pointer;
    g_ptr_array_unref(plan->only);
    g_clear_pointer(&plan->cells, g_ptr_array_unref);
    g_free(plan);
}

/*
 * Gives the choice to each plan that it picks from. Matrices differ in their cells and their axes.
 */
static bool share_choice(const GPtrArray *plans, const char *choice, GError **error)
{
    g_autoptr(GError) problem = NULL;
    bool picks_any = false;
    WY_EACH (WyRecipePlan, plan, plans) {
        if (!wy_matrix_check_choice(plan->matrix, choice, problem ? NULL : &problem))
            continue;
        wy_strings_add(plan->only, choice);
        picks_any = true;
    }
    if (!picks_any)
        g_propagate_error(error, g_steal_pointer(&problem));
    return picks_any;
}

GPtrArray *wy_cli_plan_each(const GPtrArray *matrices, GStrv only, GError **error)
{
    g_autoptr(GPtrArray) plans = g_ptr_array_new_with_free_func(plan_free);
    WY_EACH (const WyMatrix, matrix, matrices)
        g_ptr_array_add(plans,
                        g_memdup2(&(WyRecipePlan){matrix, wy_strings_new()}, sizeof(WyRecipePlan)));
    for (char **choice = only; choice && *choice; choice++)
        if (!share_choice(plans, *choice, error))
            return NULL;
    for (guint i = plans->len; only && i-- > 0;)
        if (((WyRecipePlan *)plans->pdata[i])->only->len == 0)
            g_ptr_array_remove_index(plans, i);

    WY_EACH (WyRecipePlan, plan, plans)
        if (!(plan->cells = wy_matrix_plan(plan->matrix, plan->only, error))) {
            g_prefix_error(error, "%s: ", wy_matrix_label(plan->matrix));
            return NULL;
        }
    return g_steal_pointer(&plans);
}

/*
 * The snapshot leaves out the matrix, its patches and smoke scripts: those concern only some cells.
 */
static char *pack_folder(WyPackedRecipe *packed, const WyMatrix *matrix, const char *folder,
                         GError **error)
{
    const char *beside = packed->submission->folder;
    g_autoptr(GPtrArray) leave_out = wy_strings_new();
    wy_strings_extend(leave_out, wy_matrix_files(matrix));
    WY_EACH (const char, script, wy_matrix_smoke_scripts(matrix))
        if (!strchr(script, '/'))
            g_ptr_array_add(leave_out, wy_path(beside, script));
    WY_EACH (const char, patch, wy_matrix_cell_patches(matrix))
        g_ptr_array_add(leave_out, g_canonicalize_filename(patch, beside));

    if (!wy_file_is_folder(folder))
        return wy_fail_null(error, WY_ERROR_NOT_FOUND, "there is no folder %s", folder);
    if (!(packed->scratch = wy_scratch_new(error)))
        return NULL;
    g_autofree char *archive = wy_path(packed->scratch, "source.tar");
    return wy_source_pack_folder(folder, archive, leave_out, error) ? g_steal_pointer(&archive)
                                                                    : NULL;
}

static bool add_file(WyPackedRecipe *packed, const WyMatrix *matrix, const char *name,
                     GError **error)
{
    if (g_hash_table_contains(packed->paths, name))
        return true;
    g_autofree char *path = g_canonicalize_filename(name, packed->submission->folder);
    if (wy_equal(name, wy_matrix_source(matrix)->path))
        wy_take(&path, pack_folder(packed, matrix, path, error));
    g_autofree char *sha256 = path ? wy_hash_file(path, error) : NULL;
    if (!sha256) {
        g_prefix_error(error, "%s names \"%s\": ", wy_matrix_label(matrix), name);
        return false;
    }
    wy_map_set(packed->paths, name, path);
    wy_map_set(packed->submission->files, name, sha256);
    return true;
}

WyPackedRecipe *wy_packed_recipe_new(const WyMatrix *matrix, GError **error)
{
    g_autoptr(WyPackedRecipe) packed = g_new(WyPackedRecipe, 1);
    *packed = (WyPackedRecipe){wy_submission_new(), wy_map_new()};
    WySubmission *submission = packed->submission;
    submission->file = g_strdup(wy_matrix_label(matrix));
    submission->folder = g_path_get_dirname(wy_matrix_files(matrix)->pdata[0]);
    submission->matrix = g_strdup(wy_matrix_text(matrix));
    submission->fixed = wy_record_copy(&wy_fixed_type, wy_matrix_fixed(matrix));
    WY_EACH (const char, name, wy_matrix_paths(matrix))
        if (!add_file(packed, matrix, name, error))
            return NULL;
    return g_steal_pointer(&packed);
}

void wy_packed_recipe_free(WyPackedRecipe *packed)
{
    wy_submission_free(packed->submission);
    g_hash_table_unref(packed->paths);
    g_clear_pointer(&packed->scratch, wy_scratch_free);
    g_free(packed);
}

bool wy_packed_recipe_upload(const WyPackedRecipe *packed, WyClient *client, GError **error)
{
    g_autoptr(GPtrArray) names = wy_map_keys(packed->paths);
    WY_EACH (const char, name, names) {
        char *sha256 = wy_client_upload(client, g_hash_table_lookup(packed->paths, name), error);
        if (!sha256) {
            g_prefix_error(error, "%s names \"%s\": ", packed->submission->file, name);
            return false;
        }
        /* The file may have been saved again since it was hashed. */
        g_hash_table_replace(packed->submission->files, g_strdup(name), sha256);
    }
    return true;
}
