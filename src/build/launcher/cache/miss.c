/* What serves a compile that ccache lacks: another Python's object, or else nvcc's steps. */
#include "cache.h"

#include "wheelyard/build/nvcc/compile.h"
#include "wheelyard/util/os/tree.h"
#include "wheelyard/util/os/usage.h"

#include <stdlib.h>

#define HIT_NOTE "hit"

typedef struct {
    const WyLauncherPlan *plan;
    WyCompilerCommand *command;
    const char *scratch;
    const char *notes; /* NULL if the cache is not to be used, and then so is the store */
    WyResultStore *store;
} Miss;

static void note_hit(const Miss *miss, WyHit hit)
{
    g_autofree char *path = wy_path(miss->notes, HIT_NOTE);
    g_file_set_contents_full(path, wy_hit_names[hit], -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
}

WyHit wy_miss_hit(const char *notes)
{
    g_autofree char *path = wy_path(notes, HIT_NOTE);
    g_autoptr(GString) name = wy_file_read(path, WY_KIB, NULL);
    for (WyHit hit = WY_HIT_NONE; name && wy_hit_names[hit]; hit++)
        if (g_str_equal(name->str, wy_hit_names[hit]))
            return hit;
    return WY_HIT_NONE;
}

/* The steps run even with no store, since they keep the attempt's folder out of the GPU code. */
static WyNvccReport run_compiler(const Miss *miss, GError **error)
{
    const WyLauncherPlan *plan = miss->plan;
    const WyCompilerCommand *command = miss->command;
    bool is_cuda = command->language == WY_LANGUAGE_CUDA;
    g_autofree char *identity =
        is_cuda && miss->store ? wy_identity_of(plan, command->program, NULL) : NULL;
    g_autofree char *toolkits = wy_path(plan->cache, "toolkits");
    g_autofree char *seed = wy_repeatable_seed(plan, miss->command);
    wy_repeatable_make(plan, miss->command, seed);
    g_autoptr(GPtrArray) argv = wy_compiler_command_argv(command);
    const WyNvccCall call = {.argv = argv,
                             .root = plan->root,
                             .scratch = miss->scratch,
                             .store = miss->store,
                             .identity = identity,
                             .seed = seed,
                             .toolkits = toolkits,
                             .other_torches = plan->sharing.torches};
    WyNvccReport report = {0};
    if (!is_cuda || !wy_nvcc_compile(&call, &report))
        report.status = wy_run_inheriting(argv, error);
    return report;
}

static int compile(const Miss *miss, GError **error)
{
    int64_t before_ms = wy_usage_so_far().cpu_ms;
    WyNvccReport report = run_compiler(miss, error);
    if (report.status != 0 || !miss->store)
        return report.status;
    if (report.hit)
        note_hit(miss, WY_HIT_GPU_CODE);
    int64_t spent_ms = wy_usage_so_far().cpu_ms - before_ms;
    wy_cost_note(miss->plan, miss->store, miss->command, spent_ms + report.saved_ms,
                 report.saved_ms);
    return EXIT_SUCCESS;
}

static int compile_for_any_python(const Miss *miss, const char *key, GError **error)
{
    const char *object = miss->command->output;
    g_autoptr(GPtrArray) files = wy_strings_of(object);
    if (wy_result_store_get(miss->store, key, files)) {
        note_hit(miss, WY_HIT_PYTHON);
        return EXIT_SUCCESS;
    }

    g_autoptr(WyCompilerCommand) trimmed =
        wy_command_without_pybind11(miss->command, miss->scratch);
    Miss first = *miss;
    first.command = trimmed ? trimmed : miss->command;
    int status = compile(&first, error);
    if (status == 0 && !wy_object_file_may_use_python(object))
        wy_result_store_put(miss->store, key, files);
    else if (trimmed) /* the file may need what was left out */
        status = compile(miss, error);
    return status;
}

int wy_miss_compile(const WyLauncherPlan *plan, char **argv, GError **error)
{
    g_autoptr(GPtrArray) words = wy_strings_from((const char *const *)argv);
    g_autoptr(WyCompilerCommand) command = wy_compiler_command_parse(words);
    if (command->phase != WY_PHASE_OBJECT || command->sources->len == 0)
        return wy_run_inheriting(words, error);
    g_autoptr(WyScratch) scratch = wy_scratch_new(error);
    if (!scratch)
        return WY_CANNOT_RUN;

    const char *notes = g_getenv(WY_MISS_NOTES);
    g_autoptr(WyResultStore) store = notes ? wy_result_store_open(plan->root) : NULL;
    const Miss miss = {plan, command, scratch, notes, store};
    g_autofree char *key =
        store && plan->sharing.pythons ? wy_key_without_python(plan, command, scratch) : NULL;
    return key ? compile_for_any_python(&miss, key, error) : compile(&miss, error);
}
