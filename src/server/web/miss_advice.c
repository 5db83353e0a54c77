/* What would give a wheel to those who found none. */
#include "wheelyard/server/web/misses.h"

#include "wheelyard/protocol/release_report.h"
#include "wheelyard/server/db/catalog.h"
#include "wheelyard/server/db/db.h"
#include "wheelyard/util/formats/version.h"

#include <inttypes.h>

/* What the farm has done about a cell. */
typedef struct {
    bool known;      /* it has had a release of the project, or has a recipe */
    char *recipe;    /* a file */
    bool wanted;     /* by the recipe */
    int64_t release; /* the latest that has the cell, or 0 */
    WyCellState state;
    int64_t wheel;
} History;
WY_DECLARE_RECORD(History, miss_history);
static const WyField miss_history_fields[] = {
    WY_FIELD(History, known),
    WY_FIELD(History, recipe),
    WY_FIELD(History, wanted),
    WY_FIELD(History, release),
    WY_FIELD(History, wheel),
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

static const char *recipe_of(const History *history)
{
    return history->recipe ? history->recipe : "its matrix";
}

static void advise_on_row(WyMiss *miss, const History *history, const char *row)
{
    if (history->wanted) {
        wy_setf(&miss->advice, "%s wants it, so the next sync builds it", history->recipe);
        return;
    }
    miss->line = g_strdup(row);
    if (history->known)
        wy_setf(&miss->advice, "add this to `matrix.include` in %s", recipe_of(history));
    else
        wy_set(&miss->advice, "the farm has no matrix for it; start one with `wheelyard init`, and "
                              "add this to `matrix.include`");
}

/* The cell is published, so its wheel lacks something. No setting helps if torch lacks it too. */
static void advise_on_wheel(WyMiss *miss, const History *history, WyStore *store,
                            WyProfileSet *profile_set)
{
    g_autoptr(WyWheel) wheel = wy_store_wheel(store, history->wheel);
    g_autoptr(WyManifest) manifest = wheel ? wy_store_manifest(store, wheel->id) : NULL;
    if (!manifest)
        return;
    if (wheel->yanked) {
        wy_setf(&miss->advice, "its wheel was yanked; submit %s again with --rebuild",
                recipe_of(history));
        return;
    }
    if (miss->version && !wy_specifier_admits(miss->version, wheel->version)) {
        wy_setf(&miss->advice, "the farm has version %s; submit a matrix with the source of %s",
                wheel->version, miss->version);
        return;
    }

    g_autoptr(WyStack) stack = wy_miss_stack(miss);
    g_autoptr(WyVerdict) verdict = wy_verdict_judge(manifest, stack, wheel->evidence, profile_set);
    bool lacks_code = false, is_hopeless = false, needs_glibc = false;
    WY_EACH (const WyFinding, finding, verdict->findings) {
        if (finding->weight != WY_FINDING_PROOF)
            continue;
        wy_strings_add(miss->notes, finding->text);
        is_hopeless |= g_str_has_prefix(finding->text, "torch");
        lacks_code |= wy_equal(finding->part, "gpu");
        needs_glibc |= wy_equal(finding->part, "glibc");
    }
    if (is_hopeless || !(lacks_code || needs_glibc)) {
        wy_setf(&miss->advice,
                "release %" PRId64 " built it, but that wheel does not serve these users",
                history->release);
        return;
    }
    miss->line = g_strdup(lacks_code ? miss->gpu : miss->glibc);
    wy_setf(&miss->advice, "%s in %s",
            lacks_code ? "add this to `build.gpu_archs`" : "set `build.glibc` to this",
            recipe_of(history));
}

bool wy_miss_advise(WyMiss *miss, WyStore *store, WyProfileSet *profile_set)
{
    const WyCatalog catalog = wy_store_catalog(store);
    const WyQuery query = {miss->project, miss->variant, miss->version, .base_url = ""};
    g_autoptr(WyStack) stack = wy_miss_stack(miss);
    g_autoptr(WyAnswer) answer = wy_which(&catalog, profile_set, &query, stack);
    if (answer->match)
        return false;

    g_autofree char *cell = wy_build_config_id(&(WyBuildConfig){
        miss->torch, miss->cuda, miss->python, miss->os, .variant = miss->variant});
    g_autoptr(History) history = wy_db_record(
        store, "miss_history", json_pack("{ss ss}", "project", miss->project, "cell", cell),
        &miss_history_type);
    if (!history) /* the store has failed */
        return false;
    if (history->state == WY_CELL_PUBLISHED)
        advise_on_wheel(miss, history, store, profile_set);
    else if (history->release)
        advise_on_cell(miss, history, cell);
    else if (answer->matrix_row)
        advise_on_row(miss, history, answer->matrix_row);
    else
        wy_strings_extend(miss->notes, answer->notes);
    return true;
}
