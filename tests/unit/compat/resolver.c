/* The resolver over a catalog in memory. This program links the core alone, without SQLite. */
#include "wheelyard/compat/resolver/which.h"

#include <string.h>

typedef struct {
    const char *version, *tags, *torch_pin;
    const char *requires; /* another project, or NULL */
    const char *yanked;
    const char *fails_on; /* a Python, or NULL */
    const char *project;  /* NULL for "demo" */
} Row;

#define CP312 "cp312-cp312-linux_x86_64"

/* A row's id is its index. They are listed from the newest version, as a catalog gives them. */
static const Row rows[] = {
    {"4.0", CP312, "==2.10.0", .yanked = "wrong sums"},
    {"3.0", CP312, "==2.9.0"},
    {"2.5", CP312, "==2.10.0", .fails_on = "3.12"},
    {"2.0", CP312, "==2.10.0", .requires = "base"},
    {"1.0", CP312, "==2.10.0"},
    {"0.5", CP312, "==2.10.0", .project = "base"},
};

static const char *project_of(const Row *row)
{
    return row->project ? row->project : "demo";
}

static GPtrArray *list_projects(const WyCatalog *catalog)
{
    return wy_strings_of("base", "demo");
}

static GPtrArray *distinct(const char *project, bool pins)
{
    GPtrArray *values = wy_strings_new();
    for (size_t id = 0; id < G_N_ELEMENTS(rows); id++)
        if (g_str_equal(project_of(&rows[id]), project))
            wy_strings_add_once(values, pins ? rows[id].torch_pin : rows[id].tags);
    return values;
}

static GPtrArray *list_tags(const WyCatalog *catalog, const char *project)
{
    return distinct(project, false);
}

static GPtrArray *list_pins(const WyCatalog *catalog, const char *project)
{
    return distinct(project, true);
}

static GArray *find(const WyCatalog *catalog, const WyCatalogFilter *filter)
{
    GArray *ids = g_array_new(false, false, sizeof(int64_t));
    for (int64_t id = 0; id < (int64_t)G_N_ELEMENTS(rows); id++)
        if (g_str_equal(project_of(&rows[id]), filter->project) &&
            (!filter->tags || wy_strings_has(filter->tags, rows[id].tags)) &&
            (!filter->pins || wy_strings_has(filter->pins, rows[id].torch_pin)) &&
            (!filter->limit || ids->len < filter->limit))
            g_array_append_val(ids, id);
    return ids;
}

static char *filename_of(const Row *row)
{
    return g_strdup_printf("%s-%s-%s.whl", project_of(row), row->version, row->tags);
}

static WyWheel *get_wheel(const WyCatalog *catalog, int64_t id)
{
    WyWheel *wheel = wy_wheel_new();
    wheel->id = id;
    wheel->filename = filename_of(&rows[id]);
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(wheel->filename, NULL);
    wy_wheel_set_name(wheel, name);
    wheel->torch_pin = g_strdup(rows[id].torch_pin);
    wheel->yanked = g_strdup(rows[id].yanked);
    wheel->sha256 = g_strnfill(64, (char)('0' + id));
    wheel->channel = g_strdup("cpu");
    wheel->published_at = 1;
    return wheel;
}

static WyManifest *get_summary(const WyCatalog *catalog, int64_t id)
{
    WyManifest *manifest = wy_manifest_new();
    manifest->filename = filename_of(&rows[id]);
    wy_strings_add(manifest->tags, rows[id].tags);
    if (rows[id].requires)
        wy_strings_add(manifest->requires, rows[id].requires);
    return manifest;
}

/* The context counts the whole manifests that are read. */
static WyManifest *get_manifest(const WyCatalog *catalog, int64_t id)
{
    ++*(int *)catalog->context;
    return get_summary(catalog, id);
}

static char *get_path(const WyCatalog *catalog, const WyWheel *wheel)
{
    return g_strconcat("/wheels/", wheel->filename, NULL);
}

static WyEvidence *get_passed_test(const WyCatalog *catalog, int64_t id, const char *python)
{
    return NULL;
}

static GPtrArray *get_failed_tests(const WyCatalog *catalog, int64_t id, const char *python)
{
    GPtrArray *failures = wy_record_list(&wy_failed_test_type);
    if (wy_equal(rows[id].fails_on, python)) {
        WyFailedTest *failure = wy_failed_test_new();
        *failure = (WyFailedTest){.torch = g_strdup("2.10.0"),
                                  .python = g_strdup(python),
                                  .reason = g_strdup("it crashed")};
        g_ptr_array_add(failures, failure);
    }
    return failures;
}

static GPtrArray *get_tested_with(const WyCatalog *catalog, const WyWheel *wheel)
{
    return wy_record_list(&wy_wheel_type);
}

static WyAnswer *ask(const char *project, const char *torch, const char *python, int *reads)
{
    const WyCatalog catalog = {
        .context = reads,
        .projects = list_projects,
        .tags = list_tags,
        .torch_pins = list_pins,
        .find = find,
        .wheel = get_wheel,
        .manifest = get_manifest,
        .summary = get_summary,
        .path = get_path,
        .passed_test = get_passed_test,
        .failed_tests = get_failed_tests,
        .tested_with = get_tested_with,
    };
    g_autoptr(WyStack) stack = wy_stack_new();
    g_assert_true(wy_stack_set(stack, "torch", torch, NULL));
    g_assert_true(wy_stack_set(stack, "python", python, NULL));
    g_assert_true(wy_stack_set(stack, "os", "linux", NULL));
    wy_stack_assume_pypi(stack, NULL);
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(NULL);
    return wy_which(&catalog, profile_set, &(WyQuery){.project = project}, stack);
}

static void assert_rejected(const WyAnswer *answer, guint index, const char *reason)
{
    const WyRejection *rejection = answer->rejected->pdata[index];
    g_assert_nonnull(strstr(rejection->reasons->pdata[0], reason));
}

static void test_newest_that_fits(void)
{
    g_autoptr(WyAnswer) answer = ask("Demo", "2.10.0", "3.12", &(int){0});
    g_assert_cmpstr(answer->match->wheel, ==, "demo-2.0-" CP312 ".whl");
    g_assert_true(g_str_has_prefix(answer->match->url, "file:///wheels/demo-2.0-"));
    g_assert_cmpuint(answer->rejected->len, ==, 2);
    assert_rejected(answer, 0, "it was yanked: wrong sums");
    assert_rejected(answer, 1, "it failed its smoke test on Python 3.12");

    g_assert_cmpuint(answer->match->wheels->len, ==, 2);
    const WyDownload *dependency = answer->match->wheels->pdata[1];
    g_assert_cmpstr(dependency->wheel, ==, "base-0.5-" CP312 ".whl");
}

static void test_reads_one_manifest(void)
{
    int reads = 0;
    g_autoptr(WyAnswer) answer = ask("demo", "2.9.0", "3.12", &reads);
    g_assert_cmpstr(answer->match->wheel, ==, "demo-3.0-" CP312 ".whl");
    g_assert_cmpint(reads, ==, 1);
}

static void test_smallest_change(void)
{
    g_autoptr(WyAnswer) answer = ask("demo", "2.9.0", "3.13", &(int){0});
    g_assert_null(answer->match);
    g_assert_cmpstr(answer->nearest->advice, ==, "use Python 3.12");
    g_assert_cmpstr(answer->matrix_row, ==, "{torch: 2.9.0, cuda: 12.8, python: 3.13, os: linux}");
}

static void test_unknown_project(void)
{
    g_autoptr(WyAnswer) answer = ask("dmeo", "2.10.0", "3.12", &(int){0});
    g_assert_null(answer->match);
    g_assert_nonnull(strstr(answer->notes->pdata[0], "the catalog has no wheel of dmeo"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/resolver/newest-that-fits", test_newest_that_fits);
    g_test_add_func("/resolver/reads-one-manifest", test_reads_one_manifest);
    g_test_add_func("/resolver/smallest-change", test_smallest_change);
    g_test_add_func("/resolver/unknown-project", test_unknown_project);
    return g_test_run();
}
