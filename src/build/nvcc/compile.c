#include "private.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/os/process.h"

/* One cicc step, and the ptxas steps that read its PTX. */
typedef struct {
    WyNvccRunner runner;
    GPtrArray *steps;
    bool hit;
} Architecture;

typedef struct {
    WyNvccRunner runner;
    WyNvccReport *report;
    GPtrArray *waiting; /* the architectures that are yet to be compiled */
    int failed;         /* whether one of those has failed; set from any thread */
} Compile;

/* The GPU's steps. */

static bool run_plainly(WyNvccRunner *runner, const WyNvccStep *step)
{
    return step->kind == WY_NVCC_CICC ? wy_cicc_run(runner, step)
                                      : wy_runner_run(runner, step->argv, NULL);
}

static bool run_ptxas_cached(WyNvccRunner *runner, const WyNvccStep *step)
{
    g_autofree char *ptx = wy_hash_file(step->input, NULL);
    g_autoptr(GPtrArray) hashes = wy_strings_of(ptx), paths = wy_strings_of(step->output);
    g_autofree char *key = ptx ? wy_runner_key(runner, step->argv, hashes) : NULL;
    WyNvccMark mark = wy_runner_mark(runner);
    if (key && wy_runner_load(runner, key, paths))
        return true;
    if (!run_plainly(runner, step))
        return false;
    if (key)
        wy_runner_save(runner, key, paths, mark);
    return true;
}

static bool run_device_step(Architecture *architecture, const WyNvccStep *step)
{
    WyNvccRunner *runner = &architecture->runner;
    if (!runner->call->store)
        return run_plainly(runner, step);
    return step->kind == WY_NVCC_CICC ? wy_cicc_run_cached(runner, step, &architecture->hit)
                                      : run_ptxas_cached(runner, step);
}

static void compile_architecture(void *item, void *context)
{
    Architecture *architecture = item;
    Compile *compile = context;
    if (g_atomic_int_get(&compile->failed))
        return;
    WY_EACH (const WyNvccStep, step, architecture->steps)
        if (!run_device_step(architecture, step)) {
            g_atomic_int_set(&compile->failed, true);
            return;
        }
}

static void architecture_free(void *item)
{
    Architecture *architecture = item;
    g_string_free(architecture->runner.log, true);
    g_ptr_array_unref(architecture->steps);
    g_free(architecture);
}

static void add_architecture(Compile *compile)
{
    Architecture *architecture = g_new0(Architecture, 1);
    architecture->runner =
        (WyNvccRunner){compile->runner.call, compile->runner.dry_run, g_string_new(NULL)};
    architecture->steps = g_ptr_array_new();
    g_ptr_array_add(compile->waiting, architecture);
}

static bool compile_waiting(Compile *compile)
{
    WyNvccRunner *runner = &compile->runner;
    GThreadPool *pool =
        g_thread_pool_new(compile_architecture, compile, runner->dry_run->threads, false, NULL);
    WY_EACH (Architecture, architecture, compile->waiting)
        g_thread_pool_push(pool, architecture, NULL);
    g_thread_pool_free(pool, false, true);

    WY_EACH (const Architecture, architecture, compile->waiting) {
        g_string_append(runner->log, architecture->runner.log->str);
        runner->status = runner->status ? runner->status : architecture->runner.status;
        compile->report->saved_ms += architecture->runner.saved_ms;
        compile->report->hit &= architecture->hit;
    }
    g_ptr_array_set_size(compile->waiting, 0);
    return runner->status == 0;
}

/* The steps in their order. */

static bool has_module_id(const WyNvccStep *step)
{
    const char *path = wy_option_value(step->argv, "--module_id_file_name");
    return !path || wy_file_exists(path);
}

static bool run_step(Compile *compile, WyNvccStep *step)
{
    WyNvccRunner *runner = &compile->runner;
    g_autoptr(GError) error = NULL;
    switch (step->kind) {
    case WY_NVCC_DEPENDENCIES:
        return wy_dependencies_write(runner->call->argv, runner->dry_run, step->output, &error) ||
               wy_runner_fail(runner, error);
    case WY_NVCC_CUDAFE:
        return compile_waiting(compile) && run_plainly(runner, step) &&
               (wy_module_id_settle(step, runner->call->seed, &error) ||
                wy_runner_fail(runner, error));
    case WY_NVCC_CICC:
        /* Before CUDA 12, the first cicc may be the one to make it. */
        if (!has_module_id(step) && !compile_waiting(compile))
            return false;
        if (!wy_line_markers_settle(step, runner->call->toolkits, &error))
            return wy_runner_fail(runner, error);
        add_architecture(compile);
        G_GNUC_FALLTHROUGH;
    case WY_NVCC_PTXAS: {
        Architecture *last = compile->waiting->pdata[compile->waiting->len - 1];
        g_ptr_array_add(last->steps, step);
        return true;
    }
    case WY_NVCC_FATBINARY:
        return compile_waiting(compile) && run_plainly(runner, step);
    default:
        return run_plainly(runner, step);
    }
}

bool wy_nvcc_compile(const WyNvccCall *call, WyNvccReport *report)
{
    /* Windows has other steps, with other quoting. */
    g_autoptr(WyDryRun) dry_run =
        G_DIR_SEPARATOR == '/' ? wy_dry_run(call->argv, call->scratch) : NULL;
    if (!dry_run)
        return false;
    wy_module_id_leave_root(dry_run, call->root);

    *report = (WyNvccReport){.hit = true};
    g_autoptr(GString) log = g_string_new(dry_run->messages->str);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new_with_free_func(architecture_free);
    Compile compile = {{call, dry_run, log}, report, waiting};
    WY_EACH (WyNvccStep, step, dry_run->steps)
        if (!run_step(&compile, step))
            break;
    fputs(log->str, stderr);
    report->status = compile.runner.status;
    report->hit &= report->status == 0;
    return true;
}

bool wy_nvcc_preprocess(const GPtrArray *argv, const char *scratch, const char *option,
                        bool (*take)(const char *path, void *context), void *context)
{
    g_autoptr(WyDryRun) dry_run = wy_dry_run(argv, scratch);
    if (!dry_run)
        return false;
    /* With several architectures, nvcc would run the host's pass last. */
    g_autoptr(GPtrArray) passes = g_ptr_array_new();
    WY_EACH (WyNvccStep, step, dry_run->steps)
        if (step->kind == WY_NVCC_PREPROCESS)
            g_ptr_array_insert(passes, g_str_has_suffix(step->output, ".cpp4.ii") ? 0 : -1, step);

    WY_EACH (WyNvccStep, pass, passes) {
        char **line = wy_option_slot(pass->argv, "-c");
        wy_take(line, g_strjoin(" ", *line, option, NULL));
        g_autoptr(WyExit) exit = wy_command_run(&(WyCommand){pass->argv, dry_run->env}, NULL);
        if (!exit || !wy_exit_ok(exit) || !take(pass->output, context))
            return false;
    }
    return true;
}
