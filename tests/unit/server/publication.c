/* Holds, back-off and the coverage table, on more stacks than a test machine could build for. */
#include "wheelyard/server/pipeline/publication.h"
#include "wheelyard/server/db/targets.h"
#include "wheelyard/server/publish/coverage.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>

#define CELL "2.13.0 13.0 3.12 linux"

typedef struct {
    WyScratch *folder;
    WyStore *store;
    GPtrArray *wheels;
} State;

static void set_up(State *s, const void *unused)
{
    s->folder = wy_scratch_new(NULL);
    s->store = wy_store_open(s->folder, WY_STORE_WRITE, NULL);
    s->wheels = wy_record_list(&wy_wheel_type);
    const WyTargetReport target = {"site", "folder", "/site", .refused = s->wheels};
    wy_store_configure_target(s->store, &target, "/site", NULL);
}

static void tear_down(State *s, const void *unused)
{
    g_autoptr(GError) error = NULL;
    wy_store_check(s->store, &error);
    g_assert_no_error(error);
    g_ptr_array_unref(s->wheels);
    wy_store_close(s->store);
    wy_scratch_free(s->folder);
}

static WyWheel *add_wheel(State *s, const char *filename)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, NULL);
    WyWheel *wheel = wy_wheel_new();
    wy_wheel_set_name(wheel, name);
    wheel->filename = g_strdup(filename);
    wheel->sha256 = wy_hash_bytes(filename, strlen(filename));
    wheel->audited = g_strdup(wheel->sha256);
    wheel->smoked = g_strdup(wheel->sha256);
    g_autofree char *blob = wy_store_blob_path(s->store, wheel->sha256);
    g_assert_true(wy_file_write(blob, filename, -1, NULL));
    wy_store_add_wheel(s->store, wheel);
    g_ptr_array_add(s->wheels, wheel);
    return wheel;
}

/* Passes the wheel for "TORCH CUDA PYTHON OS" in a release of its own, which it returns. */
static int64_t admit(State *s, WyWheel *wheel, const char *stack, bool hold)
{
    g_autoptr(WyRelease) release = wy_release_new();
    release->project = g_strdup(wheel->project);
    wy_store_add_release(s->store, release, NULL);
    if (hold)
        wy_publication_hold(s->store, release->id);

    g_autoptr(GPtrArray) axes = wy_strings_split(stack, " ");
    const WyBuildConfig config = {axes->pdata[0], axes->pdata[1], axes->pdata[2], axes->pdata[3]};
    g_autoptr(WyCell) cell = wy_cell_new();
    wy_record_assign(&wy_build_config_type, &cell->target, &config);
    cell->release = release->id;
    cell->name = wy_build_config_id(&config);
    cell->wheel = wheel->id;
    wy_store_add_cell(s->store, cell);
    wy_publication_admit(s->store, release, cell, wheel);
    wy_cell_save(s->store, cell);
    return release->id;
}

static bool is_yanked(const State *s, const WyWheel *wheel)
{
    g_autoptr(WyWheel) now = wy_store_wheel(s->store, wheel->id);
    return now->yanked;
}

static void test_a_held_rebuild_replaces_nothing_yet(State *s, const void *unused)
{
    WyWheel *first = add_wheel(s, "demo-1.0-cp312-cp312-manylinux_2_34_x86_64.whl");
    admit(s, first, CELL, false);
    wy_store_end_sync(s->store, "site", wy_store_target_due(s->store, "site"), &(WySyncProgress){0},
                      1);

    int64_t release =
        admit(s, add_wheel(s, "demo-1.0-1-cp312-cp312-manylinux_2_28_x86_64.whl"), CELL, true);
    g_assert_false(is_yanked(s, first));
    g_assert_cmpint(wy_store_target_due(s->store, "site"), ==, 0);

    g_assert_cmpuint(wy_publication_promote(s->store, release), ==, 1);
    g_assert_true(is_yanked(s, first));
    g_assert_cmpint(wy_store_target_due(s->store, "site"), >, 0);
}

static void test_a_late_promotion_does_not_outrank_a_rebuild(State *s, const void *unused)
{
    WyWheel *first = add_wheel(s, "demo-1.0-cp312-cp312-manylinux_2_34_x86_64.whl");
    WyWheel *second = add_wheel(s, "demo-1.0-1-cp312-cp312-manylinux_2_28_x86_64.whl");
    int64_t release = admit(s, first, CELL, true);
    admit(s, second, CELL, false);
    wy_publication_promote(s->store, release);
    g_assert_true(is_yanked(s, first));
    g_assert_false(is_yanked(s, second));
}

static void test_the_wait_doubles_to_an_hour_and_then_ends(State *s, const void *unused)
{
    enum { ATTEMPTS = 70 };
    for (int64_t failures = 1, wait_s = 1; failures <= ATTEMPTS; failures++) {
        int64_t before = wy_store_now();
        wy_store_end_sync(s->store, "site", 1, &(WySyncProgress){.problem = "it is down"},
                          ATTEMPTS);
        g_autoptr(GPtrArray) reports = wy_store_target_reports(s->store);
        const WyTargetReport *report = reports->pdata[0];
        g_assert_cmpint(report->state, ==, failures < ATTEMPTS ? WY_SYNC_WAITING : WY_SYNC_FAILED);
        if (report->state == WY_SYNC_WAITING) {
            g_assert_cmpint(report->next_attempt_at, >=, before + 1000 * wait_s);
            g_assert_cmpint(report->next_attempt_at, <=, wy_store_now() + 1000 * wait_s);
        }
        wait_s = MIN(2 * wait_s, 3600);
    }
    g_assert_cmpint(wy_store_target_due(s->store, "site"), ==, 0);
    wy_store_queue_target(s->store, "site", false);
    g_assert_cmpint(wy_store_target_due(s->store, "site"), >, 0);
}

static void test_coverage(State *s, const void *unused)
{
    static const char *const cells[][2] = {
        {"demo-1.9+a-py3-none-any.whl", "2.9.0 cpu 3.12 linux"},
        {"demo-1.10+b-py3-none-any.whl", "2.9.0 cpu 3.12 linux"},
        {"demo-1.10+c-py3-none-any.whl", "2.9.0 12.8 3.12 windows"},
        {"demo-1.10+d-py3-none-any.whl", "2.10.0 12.8 3.14t linux"},
        {"demo-1.10+e-py3-none-any.whl", "2.10.0 12.8 3.10 linux"},
        {"demo-1.10+e-1-py3-none-any.whl", "2.10.0 12.8 3.10 linux"},
    };
    g_autoptr(GHashTable) links = wy_map_new();
    WyWheel *wheel = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        wheel = add_wheel(s, cells[i][0]);
        admit(s, wheel, cells[i][1], false);
        wy_map_set(links, wheel->sha256, wheel->build ? "https://example.org/rebuilt" : "relative");
    }
    admit(s, wheel, "2.10.0 12.8 3.9 linux", false);

    g_autoptr(GString) text = wy_coverage_tables(s->store, s->wheels, links);
    g_assert_cmpstr(text->str, ==,
                    "### demo 1.10\n\n"
                    "| torch | CUDA | Python on linux | Python on windows |\n"
                    "|---|---|---|---|\n"
                    "| 2.10.0 | 12.8 | [3.9](https://example.org/rebuilt), "
                    "[3.10](https://example.org/rebuilt), 3.14t | none |\n"
                    "| 2.9.0 | 12.8 | none | 3.12 |\n"
                    "| 2.9.0 | cpu | 3.12 | none |\n\n"
                    "### demo 1.9\n\n"
                    "| torch | CUDA | Python on linux |\n"
                    "|---|---|---|\n"
                    "| 2.9.0 | cpu | 3.12 |\n");
}

#define ADD(name) g_test_add("/publication/" #name, State, NULL, set_up, test_##name, tear_down)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(a_held_rebuild_replaces_nothing_yet);
    ADD(a_late_promotion_does_not_outrank_a_rebuild);
    ADD(the_wait_doubles_to_an_hour_and_then_ends);
    ADD(coverage);
    return g_test_run();
}
