/* The table of a cell's legal state changes, and the two ways to change a row. */
#include "wheelyard/server/pipeline/cell_state.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>

/* A row for each state that a cell leaves, and a column for each that it enters. */
static const char *const legal[] = {
    /* queued, running, published, failed, cancelled, skipped, held */
    "QRPFCSH", "QRPFCSH", "Q.PFC..", "Q.PFC.H", "Q.PFC.H", "Q..F.S.", "Q.PFC.H",
};

typedef struct {
    WyScratch *folder;
    WyStore *store;
    WyRelease *release;
} State;

static void set_up(State *s, const void *unused)
{
    s->folder = wy_scratch_new(NULL);
    s->store = wy_store_open(s->folder, WY_STORE_WRITE, NULL);
    s->release = wy_release_new();
    s->release->project = g_strdup("demo");
    wy_store_add_release(s->store, s->release, NULL);
}

static void tear_down(State *s, const void *unused)
{
    wy_release_free(s->release);
    wy_store_close(s->store);
    wy_scratch_free(s->folder);
}

static WyCell *add_cell(const State *s, WyCellState state)
{
    static int count;
    WyCell *cell = wy_cell_new();
    cell->release = s->release->id;
    cell->name = g_strdup_printf("cell%d", ++count);
    cell->state = state;
    wy_store_add_cell(s->store, cell);
    return cell;
}

static WyCellState stored_state(const State *s, const WyCell *cell)
{
    g_autoptr(WyCell) row = wy_store_cell(s->store, cell->id);
    return row->state;
}

static void test_only_a_legal_change_is_saved(State *s, const void *unused)
{
    g_assert_cmpuint(g_strv_length((char **)wy_cell_state_names), ==, G_N_ELEMENTS(legal));
    for (WyCellState from = 0; wy_cell_state_names[from]; from++)
        for (WyCellState to = 0; wy_cell_state_names[to]; to++) {
            bool is_legal = legal[from][to] != '.';
            g_autoptr(WyCell) cell = add_cell(s, from);
            wy_store_begin(s->store);
            wy_cell_set_state(cell, to, WY_FAULT_NONE, NULL);
            wy_cell_save(s->store, cell);
            g_assert_cmpint(wy_store_commit(s->store, NULL), ==, is_legal);
            g_assert_cmpint(stored_state(s, cell), ==, is_legal ? to : from);
        }
}

static void test_a_job_cannot_run_a_finished_cell(State *s, const void *unused)
{
    g_autoptr(WyCell) cell = add_cell(s, WY_CELL_PUBLISHED);
    wy_store_add_job(s->store, cell->release, cell->id,
                     &(WyJobRequirements){.stage = WY_STAGE_BUILD});
    int64_t job = wy_store_open_job_of(s->store, cell->release, cell->id);

    g_autoptr(GError) error = NULL;
    wy_cell_follow_job(s->store, job, WY_CELL_RUNNING, NULL);
    g_assert_false(wy_store_check(s->store, &error));
    g_assert_nonnull(strstr(error->message, "of release 1 cannot go from published to running"));

    wy_store_close_job(s->store, job);
    wy_cell_follow_job(s->store, job, WY_CELL_RUNNING, NULL);
    g_assert_true(wy_store_check(s->store, NULL));
    g_assert_cmpint(stored_state(s, cell), ==, WY_CELL_PUBLISHED);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(name) g_test_add("/cell_state/" #name, State, NULL, set_up, test_##name, tear_down)
    ADD(only_a_legal_change_is_saved);
    ADD(a_job_cannot_run_a_finished_cell);
    return g_test_run();
}
