/* A worker's and a coordinator's settings, as people save and type them. */
#include "wheelyard/build/runner/worker_config.h"
#include "wheelyard/server/coordinator/config.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/os/tree.h"

static const struct {
    const char *encoding, *mark, *newline;
} forms[] = {
    {"UTF-8", "", "\n"},
    {"UTF-8", "\ufeff", "\r\n"},
    {"UTF-16LE", "\ufeff", "\r\n"},
    {"UTF-16BE", "\ufeff", "\n"},
};

static char *save(const char *folder, const char *text, size_t form)
{
    g_autofree char *lines = wy_replace(text, "\n", forms[form].newline);
    g_autofree char *marked = g_strconcat(forms[form].mark, lines, NULL);
    gsize size;
    g_autofree char *bytes =
        g_convert(marked, -1, forms[form].encoding, "UTF-8", NULL, &size, NULL);
    char *path = wy_path(folder, "mes réglages.yaml");
    g_assert_true(wy_file_write(path, bytes, (gssize)size, NULL));
    return path;
}

static void test_a_workers(void)
{
    static const char *const texts[] = {
        "slots: 2\ntoolkits: [/home/Zoë M/cuda]\ntorch_sources: {ours: /home/Zoë M/torch}\n"
        "token_file: /home/Zoë M/token\nsmoke_only: true\nmax_cache: 1536M\nenv: {V: '3.10'}\n",
        "---\nSlots:\t'2'\t# tabs\nTOOLKITS: ~/cuda/\ntorch-sources:\n  ours: ~/torch\n"
        "Token_File: \"~/token\"\nsmoke-only: Yes\nmax_cache: 1.5 GiB  \nenv:\n  V: 3.10",
    };
    g_autoptr(WyScratch) folder = wy_scratch_new(NULL);
    for (size_t form = 0; form < G_N_ELEMENTS(forms); form++)
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
            g_autoptr(GError) error = NULL;
            g_auto(WyWorkerFlags) flags = {save(folder, texts[i], form)};
            g_autoptr(WyWorkerConfig) config = wy_worker_config_from_flags(&flags, &error);
            g_assert_no_error(error);
            g_assert_cmpint(config->slots, ==, 2);
            g_assert_cmpstr(wy_list_at(config->toolkits, 0), ==, "/home/Zoë M/cuda");
            g_assert_cmpstr(g_hash_table_lookup(config->torch_sources, "ours"), ==,
                            "/home/Zoë M/torch");
            g_assert_cmpstr(config->token_file, ==, "/home/Zoë M/token");
            g_assert_true(config->smoke_only);
            g_assert_cmpint(config->max_cache, ==, 1536 * WY_MIB);
            g_assert_cmpstr(g_hash_table_lookup(config->env, "V"), ==, "3.10");
        }
}

static void test_a_coordinators(void)
{
    static const char *const texts[] = {
        "private: true\ngc: {keep: 2d}\npools: [{name: cpu, max_workers: 3, sbatch: [--mem=8G]}]\n"
        "targets: [{name: site, folder: mon été}]\n",
        "Private:\tON\nGC:\n  Keep: 48 Hours\npools:\n  name: cpu\n  Max-Workers: \"3\"\n"
        "  sbatch: --mem=8G\nTargets:\n- Name: site\n  Folder: './mon été/'",
    };
    g_autoptr(WyScratch) folder = wy_scratch_new(NULL);
    g_autofree char *site = wy_path(folder, "mon été");
    for (size_t form = 0; form < G_N_ELEMENTS(forms); form++)
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
            g_autoptr(GError) error = NULL;
            g_autofree char *path = save(folder, texts[i], form);
            g_autoptr(WyFarmConfig) config = wy_farm_config_load(path, folder, &error);
            g_assert_no_error(error);
            const WyPoolConfig *pool = wy_list_at(config->pools, 0);
            const WyPublishTarget *target = wy_list_at(config->targets, 0);
            g_assert_true(config->private);
            g_assert_cmpint(config->gc->keep, ==, INT64_C(48) * 3600);
            g_assert_cmpint(pool->max_workers, ==, 3);
            g_assert_cmpstr(wy_list_at(pool->sbatch, 0), ==, "--mem=8G");
            g_assert_cmpstr(target->folder, ==, site);
        }
}

static void test_compile_jobs(void)
{
    static const struct {
        int64_t jobs, gib_per_job, max_jobs, cores, gib, slots, outcome;
    } cases[] = {
        {0, 0, 0, 8, 64, 1, 8}, {0, 0, 0, 8, 12, 1, 4},  {0, 0, 0, 8, 64, 2, 4},
        {0, 10, 0, 8, 4, 1, 1}, {20, 0, 0, 8, 4, 2, 20}, {20, 0, 5, 8, 4, 2, 5},
        {0, 0, 2, 8, 64, 1, 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const WyJobSpec order = {.recipe.build = {.jobs = cases[i].jobs,
                                                  .memory_per_job = cases[i].gib_per_job * WY_GIB},
                                 .max_jobs = cases[i].max_jobs};
        g_assert_cmpint(
            wy_job_spec_compile_jobs(&order, cases[i].cores, cases[i].gib * WY_GIB, cases[i].slots),
            ==, cases[i].outcome);
    }
}

int main(int argc, char **argv)
{
    g_setenv("HOME", "/home/Zoë M", true);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/settings/worker", test_a_workers);
    g_test_add_func("/settings/coordinator", test_a_coordinators);
    g_test_add_func("/settings/compile-jobs", test_compile_jobs);
    return g_test_run();
}
