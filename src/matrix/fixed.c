#include "private.h"

#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

static const WyField wy_fixed_fields[] = {
    WY_RECORDS(WyFixed, builds, wy_build_config_type),
    WY_FIELD(WyFixed, ref),
    WY_FIELD(WyFixed, sdist),
    WY_FIELD(WyFixed, commit),
    WY_FIELD(WyFixed, version),
    {0},
};
WY_DEFINE_RECORD(WyFixed, wy_fixed);

/* git allows none of these in a name. */
bool wy_ref_is_pattern(const char *ref)
{
    return ref && strpbrk(ref, "*?[");
}

bool wy_matrix_is_open(const WyMatrix *matrix)
{
    WY_EACH (const WyGrid, grid, matrix->grids)
        if (!matrix->fixed && wy_grid_is_open(grid))
            return true;
    return wy_ref_is_pattern(matrix->source.ref);
}

GPtrArray *wy_matrix_open_cudas(const WyMatrix *matrix, bool *any)
{
    GPtrArray *cudas = wy_strings_new();
    *any = false;
    WY_EACH (const WyGrid, grid, matrix->grids) {
        if (!wy_grid_is_open(grid))
            continue;
        WY_EACH (const char, cuda, grid->cuda)
            if (wy_grid_value_is_open(cuda))
                *any = true;
            else
                wy_strings_add_once(cudas, cuda);
    }
    return cudas;
}

void wy_matrix_choose_builds(const WyMatrix *matrix, const GPtrArray *builds, WyFixed *fixed)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    WY_EACH (const WyGrid, grid, matrix->grids) {
        if (!wy_grid_is_open(grid))
            continue;
        g_autoptr(GPtrArray) own = wy_grid_choose(grid, builds);
        WY_EACH (WyBuildConfig, build, own)
            g_hash_table_add(chosen, build);
    }
    WY_EACH (const WyBuildConfig, build, builds)
        if (g_hash_table_contains(chosen, build))
            g_ptr_array_add(fixed->builds, wy_record_copy(&wy_build_config_type, build));
}

/* These values become parts of paths and of wheels' names, and a request may hold any. */
static bool is_canonical(GHashTable *passed, WyTextParser parse, const char *value)
{
    if (value && g_hash_table_lookup(passed, value) == (void *)parse)
        return true;
    g_autofree char *parsed = value ? parse(value, NULL) : NULL;
    if (!parsed || !g_str_equal(parsed, value))
        return false;
    g_hash_table_insert(passed, (char *)value, (void *)parse);
    return true;
}

static bool check_builds(const GPtrArray *builds, GError **error)
{
    if (builds->len > WY_MAX_TORCH_BUILDS)
        return wy_fail(error, WY_ERROR_INPUT, "the open axes admit more than %d builds of torch",
                       WY_MAX_TORCH_BUILDS);
    g_autoptr(GHashTable) passed = g_hash_table_new(g_str_hash, g_str_equal);
    WY_EACH (const WyBuildConfig, build, builds)
        if (!build || !is_canonical(passed, wy_parse_torch, build->torch) ||
            !is_canonical(passed, wy_parse_cuda, build->cuda) ||
            !is_canonical(passed, wy_parse_python, build->python) ||
            !is_canonical(passed, wy_parse_os, build->os))
            return wy_fail(error, WY_ERROR_INPUT,
                           "each fixed build needs torch, cuda, python and os, as a cell spells "
                           "them");
    return true;
}

bool wy_matrix_fix(WyMatrix *matrix, const WyFixed *fixed, GError **error)
{
    if (!check_builds(fixed->builds, error))
        return false;
    g_autoptr(WyRequirement) sdist = fixed->sdist ? wy_requirement_parse(fixed->sdist) : NULL;
    if (fixed->sdist && !(sdist && matrix->source.sdist))
        return wy_fail(error, WY_ERROR_INPUT, "\"%s\" cannot be this matrix's sdist", fixed->sdist);

    if (fixed->ref && wy_ref_is_pattern(matrix->source.ref))
        wy_set(&matrix->source.ref, fixed->ref);
    if (fixed->sdist && !wy_source_sdist_is_file(&matrix->source))
        wy_set(&matrix->source.sdist, fixed->sdist);
    wy_fixed_free(matrix->fixed);
    matrix->fixed = wy_record_copy(&wy_fixed_type, fixed);
    return true;
}

const WyFixed *wy_matrix_fixed(const WyMatrix *matrix)
{
    return matrix->fixed;
}
