/* What is kept of a stack that has no wheel, and what would build one. miss_counter.c counts them.
 */
#include "wheelyard/server/web/misses.h"

#include "wheelyard/protocol/release_report.h"
#include "wheelyard/server/db/db.h"
#include "wheelyard/server/db/overview.h"
#include "wheelyard/util/formats/version.h"

#include <inttypes.h>

static const WyField wy_miss_fields[] = {
    WY_FIELD(WyMiss, project), WY_FIELD(WyMiss, torch),
    WY_FIELD(WyMiss, cuda),    WY_FIELD(WyMiss, python),
    WY_FIELD(WyMiss, os),      WY_FIELD(WyMiss, gpu),
    WY_FIELD(WyMiss, driver),  WY_FIELD(WyMiss, glibc),
    WY_FIELD(WyMiss, version), WY_FIELD(WyMiss, variant),
    WY_FIELD(WyMiss, count),   WY_FIELD(WyMiss, asked_at),
    WY_FIELD(WyMiss, line),    WY_FIELD(WyMiss, advice),
    WY_FIELD(WyMiss, notes),   {0},
};
WY_DEFINE_RECORD(WyMiss, wy_miss);

static char *part_of(const char *pattern, const char *text)
{
    return text ? wy_capture(pattern, text) : NULL;
}

/* Every nightly of a version counts as one. */
static char *torch_of(const WyStack *stack)
{
    g_autofree char *release = part_of("^(\\d\\d?\\.\\d\\d?\\.\\d\\d?)(?!\\d)", stack->torch);
    return release ? g_strconcat(release, wy_stack_is_prerelease(stack) ? ".dev0" : "", NULL)
                   : NULL;
}

static WyStack *stack_of(const WyMiss *miss)
{
    WyStack *stack = wy_stack_new();
    stack->torch = g_strdup(miss->torch);
    stack->cuda = g_strdup(miss->cuda);
    stack->python = g_strdup(miss->python);
    stack->driver = g_strdup(miss->driver);
    stack->glibc = g_strdup(miss->glibc);
    wy_stack_set(stack, "os", miss->os, NULL);
    if (miss->gpu)
        wy_stack_add_gpu(stack, miss->gpu, miss->gpu);
    return stack;
}

static bool is_first(const WyListedWheel *listed, void *found)
{
    return !*(bool *)found;
}

static void note_found(const WyMatch *match, const WyListedWheel *wheels, void *found)
{
    *(bool *)found = true;
}

static bool has_wheel(const WyMiss *miss, WyStore *store, WyProfileSet *profile_set)
{
    const WyCatalog catalog = wy_store_catalog(store);
    g_autoptr(WyStack) stack = stack_of(miss);
    bool found = false;
    wy_which_visit(&catalog, profile_set, miss->project, stack,
                   &(WyFitVisitor){is_first, note_found, &found});
    return found;
}

static void add_details(WyMiss *miss, WyStore *store, const WyQuery *query, const WyStack *stack)
{
    const WyGpu *gpu = wy_list_at(stack->gpus, 0);
    g_autoptr(GPtrArray) variants = wy_store_published_variants(store, miss->project);
    miss->gpu = part_of("^(\\d\\d?\\.\\d)\\z", gpu ? gpu->capability : NULL);
    miss->driver = part_of("^(\\d{3,4}(\\.\\d{1,3}){0,2})\\z", stack->driver);
    miss->glibc = part_of("^(2\\.\\d\\d?)\\z", stack->glibc);
    miss->version = part_of("^(([<>=!~.,* \\d]|(?<=\\d\\.)post){1,32})\\z", query->version);
    if (query->variant && wy_strings_has(variants, query->variant))
        miss->variant = g_strdup(query->variant);
}

WyMiss *wy_miss_describe(WyStore *store, WyProfileSet *profile_set, const WyQuery *query,
                         const WyStack *stack)
{
    g_autofree char *project = wy_project_normalise(query->project);
    g_autofree char *python = stack->python ? wy_python_minor(stack->python) : NULL;
    g_autoptr(WyMiss) miss = wy_miss_new();
    miss->project = part_of("^([a-z0-9]([a-z0-9-]{0,62}[a-z0-9])?)\\z", project);
    miss->torch = torch_of(stack);
    miss->cuda = part_of("^(cpu|xpu|(rocm)?\\d\\d?\\.\\d\\d?)\\z", stack->cuda);
    miss->python = part_of("^(3\\.\\d\\d?t?)\\z", python);
    miss->os = part_of("^(linux|linux-aarch64|windows|macos)\\z", wy_stack_platform(stack));
    if (!miss->project || !miss->torch || !miss->cuda || !miss->python || !miss->os)
        return NULL;
    if (has_wheel(miss, store, profile_set))
        add_details(miss, store, query, stack);
    return g_steal_pointer(&miss);
}

/* What the farm has done about a cell. */
typedef struct {
    bool known;      /* it has had a release of the project, or has a recipe */
    char *recipe;    /* a file */
    bool wanted;     /* by the recipe */
    int64_t release; /* the latest that has the cell, or 0 */
    WyCellState state;
} History;
WY_DECLARE_RECORD(History, miss_history);
static const WyField miss_history_fields[] = {
    WY_FIELD(History, known),
    WY_FIELD(History, recipe),
    WY_FIELD(History, wanted),
    WY_FIELD(History, release),
    WY_ENUM(History, state, wy_cell_state_names),
    {0},
};
WY_DEFINE_RECORD(History, miss_history);

static void advise_on_cell(WyMiss *miss, const History *history, const char *cell)
{
    int64_t release = history->release;
    if (history->state == WY_CELL_HELD) {
        wy_setf(&miss->advice, "it is built, and release %" PRId64 " is held", release);
        wy_setf(&miss->line, "wheelyard promote %" PRId64, release);
    } else if (wy_cell_is_finished(history->state)) {
        wy_setf(&miss->advice, "it %s in release %" PRId64,
                history->state == WY_CELL_FAILED ? "failed" : "was cancelled", release);
        wy_setf(&miss->line, "wheelyard retry %" PRId64 " %s", release, cell);
    } else {
        wy_setf(&miss->advice, "release %" PRId64 " is building it", release);
    }
}

static void advise_on_row(WyMiss *miss, const History *history, const char *row)
{
    if (history->wanted) {
        wy_setf(&miss->advice, "%s wants it, so the next sync builds it", history->recipe);
        return;
    }
    miss->line = g_strdup(row);
    if (history->known)
        wy_setf(&miss->advice, "add this to `matrix.include` in %s",
                history->recipe ? history->recipe : "its matrix");
    else
        wy_setf(&miss->advice, "it has no matrix here; start one with `wheelyard init`, and add "
                               "this to `matrix.include`");
}

bool wy_miss_advise(WyMiss *miss, WyStore *store, WyProfileSet *profile_set)
{
    const WyCatalog catalog = wy_store_catalog(store);
    const WyQuery query = {miss->project, miss->variant, miss->version, .base_url = ""};
    g_autoptr(WyStack) stack = stack_of(miss);
    g_autoptr(WyAnswer) answer = wy_which(&catalog, profile_set, &query, stack);
    if (answer->match)
        return false;

    g_autofree char *cell = wy_build_config_id(&(WyBuildConfig){
        miss->torch, miss->cuda, miss->python, miss->os, .variant = miss->variant});
    g_autoptr(History) history = wy_db_record(
        store, "miss_history", json_pack("{ss ss}", "project", miss->project, "cell", cell),
        &miss_history_type);
    if (!history)
        return false;
    const WyRejection *nearest = wy_list_at(answer->rejected, 0);
    bool is_published = history->release && history->state == WY_CELL_PUBLISHED;
    if (is_published && nearest)
        wy_strings_extend(miss->notes, nearest->reasons);
    if (history->known || !answer->matrix_row)
        wy_strings_extend(miss->notes, answer->notes);

    if (is_published)
        wy_setf(&miss->advice,
                "release %" PRId64 " built this cell, but its wheel does not serve these users",
                history->release);
    else if (history->release)
        advise_on_cell(miss, history, cell);
    else if (answer->matrix_row)
        advise_on_row(miss, history, answer->matrix_row);
    return true;
}
