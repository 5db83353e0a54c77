#include "overview.h"

#include "cell_grid.h"
#include "wheelyard/cli/common/cli.h"

#include <inttypes.h>

#define CAUSES_SHOWN 20
#define NAMES_SHOWN 5

static char *tally_of(const WyCellCounts *counts)
{
    g_autofree char *held = g_strdup_printf(", %" PRId64 " held", counts->held);
    return g_strdup_printf("%" PRId64 " published, %" PRId64 " failing, %" PRId64
                           " building, %" PRId64 " missing%s",
                           counts->published, counts->failing, counts->building, counts->missing,
                           counts->held ? held : "");
}

/* Takes the start of a row. A dash for 0 lets the other numbers stand out. */
static void add_counts(GPtrArray *table, GPtrArray *row, const WyCellCounts *counts, bool held)
{
    const int64_t numbers[] = {counts->published, counts->failing, counts->building,
                               counts->missing, counts->held};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers) - !held; i++)
        g_ptr_array_add(row, numbers[i] ? g_strdup_printf("%" PRId64, numbers[i]) : g_strdup("-"));
    g_ptr_array_add(table, row);
}

#define COUNT_HEADINGS(held) "PUBLISHED", "FAILING", "BUILDING", "MISSING", (held) ? "HELD" : NULL

static void print_projects(const WyFarmReport *farm)
{
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    wy_cli_table_add(table, "PROJECT", "VERSION", COUNT_HEADINGS(farm->counts.held));
    WY_EACH (const WyProjectReport, project, farm->projects)
        add_counts(table, wy_strings_of(project->name, project->version ? project->version : "-"),
                   &project->counts, farm->counts.held);
    wy_cli_print("\n");
    wy_cli_print_table(table);
}

static void print_torches(const WyFarmReport *farm)
{
    if (farm->torches->len < 2)
        return;
    g_autoptr(GPtrArray) table = wy_cli_table_new();
    wy_cli_table_add(table, "TORCH", COUNT_HEADINGS(farm->counts.held));
    WY_EACH (const WyTorchCounts, torch, farm->torches)
        add_counts(table, wy_strings_of(torch->torch), &torch->counts, farm->counts.held);
    wy_cli_print("\n");
    wy_cli_print_table(table);
}

static char *some_of(const GPtrArray *names)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, NAMES_SHOWN); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
    if (names->len > NAMES_SHOWN)
        g_string_append_printf(text, " and %u more", names->len - NAMES_SHOWN);
    return g_string_free(text, false);
}

static void print_failures(const GPtrArray *groups)
{
    for (guint i = 0; i < MIN(groups->len, CAUSES_SHOWN); i++) {
        const WyFailureGroup *group = groups->pdata[i];
        const WyFailedCell *first = wy_list_at(group->cells, 0);
        g_autofree char *projects = some_of(group->projects);
        wy_cli_print("\n%u cell%s of %s failed at %s: %s\n", group->cells->len,
                     wy_plural(group->cells->len), projects, wy_stage_names[group->stage],
                     group->cause);
        if (first)
            wy_cli_print("  wheelyard logs %" PRId64 " %s\n", first->release, first->cell);
    }
    if (groups->len > CAUSES_SHOWN)
        wy_cli_print("\n--json lists the other %u cause%s.\n", groups->len - CAUSES_SHOWN,
                     wy_plural(groups->len - CAUSES_SHOWN));
}

static void print_problems(const GPtrArray *problems)
{
    WY_EACH (const char, problem, problems)
        wy_cli_print("%sproblem: %s\n", problem_index ? "" : "\n", problem);
}

static char *cpu_time_of(int64_t ms)
{
    return ms >= 3600000 ? g_strdup_printf("%.1f hours", (double)ms / 3600000)
                         : wy_text_duration((ms + 999) / 1000);
}

void wy_overview_print_compiles(const WyCompiles *compiles)
{
    if (!compiles || compiles->spent_ms + compiles->saved_ms == 0)
        return;
    g_autofree char *spent = cpu_time_of(compiles->spent_ms);
    g_autofree char *saved = cpu_time_of(compiles->saved_ms);
    wy_cli_print("\nCompiling took %s of CPU time, and the cache saved %s.\n", spent, saved);
}

void wy_overview_print_farm(const WyFarmReport *farm)
{
    g_autofree char *tally = tally_of(&farm->counts);
    wy_cli_print("The farm's %u project%s: %s\n", farm->projects->len,
                 wy_plural(farm->projects->len), tally);
    print_projects(farm);
    print_torches(farm);
    wy_overview_print_compiles(farm->compiles);
    print_failures(farm->failures);
    print_problems(farm->problems);
}

static char *label_of(const WyProjectCell *cell, const char *newest)
{
    if (cell->state == WY_COVERAGE_FAILING)
        return g_strconcat("FAILING ", wy_stage_names[cell->stage], NULL);
    if (cell->state != WY_COVERAGE_PUBLISHED)
        return g_strdup(cell->state == WY_COVERAGE_MISSING ? "MISSING"
                                                           : wy_coverage_names[cell->state]);
    return g_strjoin(" ", cell->imported ? "imported" : "published",
                     wy_equal(cell->version, newest) ? NULL : cell->version, NULL);
}

/* Why cells wait or are missing, once for each reason. */
static void print_reasons(const GPtrArray *cells)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WY_EACH (const WyProjectCell, cell, cells) {
        if (!cell->reason || cell->state == WY_COVERAGE_FAILING)
            continue;
        char *line = g_strjoin(": ", wy_coverage_names[cell->state], cell->reason, NULL);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, line));
        g_hash_table_insert(counts, line, GUINT_TO_POINTER(count + 1));
    }
    g_autoptr(GPtrArray) lines = wy_map_keys(counts);
    WY_EACH (const char, line, lines)
        wy_cli_print("%s%u %s\n", line_index ? "" : "\n",
                     GPOINTER_TO_UINT(g_hash_table_lookup(counts, line)), line);
}

void wy_overview_print_project(const WyProjectReport *project)
{
    g_autofree char *title = g_strjoin(" ", project->name, project->version, NULL);
    g_autofree char *tally = tally_of(&project->counts);
    wy_cli_print("%s: %s\n", title, tally);

    g_autoptr(WyCellGrid) grid = wy_cell_grid_new();
    WY_EACH (const WyProjectCell, cell, project->cells)
        wy_cell_grid_add(grid, WY_CONFIG_OF(cell), label_of(cell, project->version));
    wy_cell_grid_print(grid);

    if (project->cells->len == 0 && project->wheels)
        wy_cli_print("\nIts %" PRId64 " imported wheel%s no cell. `wheelyard import --test` "
                     "tests a wheel for one.\n",
                     project->wheels, project->wheels == 1 ? " fills" : "s fill");
    wy_overview_print_compiles(project->compiles);
    print_reasons(project->cells);
    print_failures(project->failures);
    print_problems(project->problems);
}
