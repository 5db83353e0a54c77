#include "wheelyard/server/projects/status.h"

#include "failures.h"
#include "wheelyard/server/db/compiles.h"
#include "wheelyard/server/db/db.h"
#include "wheelyard/util/formats/version.h"

/* The newest torch first, and then as a matrix would list them. */
static int compare_cells(const void *a, const void *b)
{
    const WyProjectCell *x = a, *y = b;
    const char *const versions[][2] = {
        {y->torch, x->torch}, {x->cuda, y->cuda}, {x->python, y->python}};
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        int order = wy_equal(versions[i][0], versions[i][1])
                        ? 0
                        : wy_version_compare(versions[i][0], versions[i][1]);
        if (order)
            return order;
    }
    return g_strcmp0(x->id, y->id);
}

static int newest_torch_first(const void *a, const void *b)
{
    const char *x = ((const WyTorchCounts *)a)->torch, *y = ((const WyTorchCounts *)b)->torch;
    g_autofree char *x_version = wy_capture("^(\\d+(?:\\.\\d+)*)", x);
    g_autofree char *y_version = wy_capture("^(\\d+(?:\\.\\d+)*)", y);
    int order = wy_version_compare(y_version, x_version);
    return order ? order : g_strcmp0(x, y);
}

static WyCellCounts *counts_of_torch(GPtrArray *torches, const char *name)
{
    WY_EACH (WyTorchCounts, torch, torches)
        if (g_str_equal(torch->torch, name))
            return &torch->counts;
    WyTorchCounts *torch = wy_torch_counts_new();
    torch->torch = g_strdup(name);
    g_ptr_array_add(torches, torch);
    wy_list_sort(torches, newest_torch_first);
    return &torch->counts;
}

static void count_cells(const GPtrArray *cells, WyCellCounts *counts, GPtrArray *torches)
{
    WY_EACH (const WyProjectCell, cell, cells) {
        g_autofree char *torch = g_strjoin(".", cell->torch, cell->torch_source, NULL);
        wy_cell_counts_add(counts, cell->state);
        wy_cell_counts_add(counts_of_torch(torches, torch), cell->state);
    }
}

static void fill_in(WyStore *store, WyProjectReport *project)
{
    g_ptr_array_extend_and_steal(
        project->cells,
        wy_db_records(store, "project_cells", WY_NAME(project->name), &wy_project_cell_type));
    wy_list_sort(project->cells, compare_cells);
    count_cells(project->cells, &project->counts, project->torches);
    project->compiles = wy_store_compiles(store, 0, project->name);
}

WyProjectReport *wy_project_status(WyStore *store, const char *name)
{
    WyProjectReport *project =
        wy_db_record(store, "project_reports", WY_NAME(name), &wy_project_report_type);
    if (!project)
        return NULL;
    fill_in(store, project);
    g_autoptr(WyFailures) failures = wy_failures_new();
    wy_failures_add(failures, project->name, project->cells);
    wy_failures_list(failures, project->failures);
    g_ptr_array_extend_and_steal(project->problems,
                                 wy_db_strings(store, "farm_problems", WY_NAME(name)));
    return project;
}

WyFarmReport *wy_farm_status(WyStore *store)
{
    WyFarmReport *farm = wy_farm_report_new();
    farm->compiles = wy_store_compiles(store, 0, NULL);
    g_ptr_array_extend_and_steal(
        farm->projects,
        wy_db_records(store, "project_reports", WY_NAME(NULL), &wy_project_report_type));
    g_autoptr(WyFailures) failures = wy_failures_new();
    WY_EACH (WyProjectReport, project, farm->projects) {
        fill_in(store, project);
        count_cells(project->cells, &farm->counts, farm->torches);
        wy_failures_add(failures, project->name, project->cells);
        g_ptr_array_set_size(project->cells, 0);
    }
    wy_failures_list(failures, farm->failures);
    g_ptr_array_extend_and_steal(farm->problems,
                                 wy_db_strings(store, "farm_problems", WY_NAME(NULL)));
    return farm;
}

GPtrArray *wy_release_failures(WyStore *store, const char *project, int64_t release)
{
    g_autoptr(GPtrArray) cells =
        wy_db_records(store, "release_failures", WY_ID(release), &wy_project_cell_type);
    g_autoptr(WyFailures) failures = wy_failures_new();
    wy_failures_add(failures, project, cells);
    GPtrArray *groups = wy_record_list(&wy_failure_group_type);
    wy_failures_list(failures, groups);
    return groups;
}
