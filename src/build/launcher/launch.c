/* The stand-in's side: one call of a compiler. */
#include "cache/cache.h"

#include "wheelyard/build/results/store.h"
#include "wheelyard/compat/provenance/link_map.h"
#include "wheelyard/util/os/tree.h"
#include "wheelyard/util/os/usage.h"

#include <stdlib.h>
#include <string.h>

#define CONFIGURE_PROBE                                                                            \
    "[/\\\\](CMakeFiles[/\\\\](CMakeScratch|CMakeTmp|[\\d.]+[^/\\\\]*[/\\\\]CompilerId\\w+)|"      \
    "meson-private|conftest\\.\\w+)([/\\\\]|$)"
#define TEMPORARY_FILE "[/\\\\]tmp([/\\\\][^/\\\\]+){1,2}$"
#define STABLE_ABI_OPTION "^([-/]D)?TORCH_(TARGET_VERSION|STABLE_ONLY)(=|$)"
#define UNSTABLE_HEADER                                                                            \
    "torch/include/(?!torch/(headeronly|csrc/stable|csrc/inductor/aoti_torch/(c|generated))/)"

typedef struct {
    const WyLauncherPlan *plan;
    WyCompilerCommand *command;
    WyCompile *compile;
    const char *scratch;
    const GPtrArray *call; /* the stand-in, and the words as they were given */
    GArray *own, *targets; /* the package's GPU targets, and those to build; NULL if unadjusted */
} Launch;

/* One of nvcc's, with either number of dashes. */
static bool has_flag(const WyCompilerCommand *command, const char *name)
{
    g_autofree char *flag = g_strconcat("--", name, NULL);
    return wy_strings_has(command->words, flag) || wy_strings_has(command->words, flag + 1);
}

static int run(const Launch *launch, GError **error)
{
    return wy_compiler_run(launch->plan, launch->command, launch->scratch, error);
}

/* Adjustments. */

static char *spelled(const GArray *targets)
{
    g_autoptr(GPtrArray) archs = wy_gpu_targets_archs(targets);
    return wy_strings_join(archs, " ");
}

static void note(const Launch *launch, const char *key, char *sentence)
{
    g_hash_table_replace(launch->compile->adjustments, g_strdup(key), sentence);
}

/* A link that names no architecture must serve those that the objects have. */
static GArray *wanted_targets(const Launch *launch)
{
    g_autoptr(GPtrArray) built = wy_strings_new();
    if (launch->command->sources->len == 0 && launch->own->len == 0) {
        g_autoptr(GPtrArray) compiles = wy_journal_read(launch->plan);
        WY_EACH (const WyCompile, compile, compiles)
            wy_strings_extend(built, compile->gpu_archs);
    }
    return wy_gpu_targets_from_archs(built->len ? built : launch->plan->gpu_archs);
}

static void adjust_archs(Launch *launch)
{
    const WyLauncherPlan *plan = launch->plan;
    WyCompilerCommand *command = launch->command;
    if (!plan->adjusts_archs || command->driver != WY_DRIVER_NVCC ||
        command->phase > WY_PHASE_FATBIN)
        return;
    g_autofree char *local = wy_replace(plan->local_gpu ? plan->local_gpu : "0", ".", "");
    launch->own = wy_gpu_targets_of(command);
    g_autoptr(GArray) wanted = wanted_targets(launch);
    launch->targets = wy_gpu_targets_choose(launch->own, wanted, (int)strtol(local, NULL, 10));
    wy_gpu_targets_set(command, launch->targets);

    g_autoptr(GPtrArray) missing = wy_gpu_targets_missing(launch->targets, plan->gpu_archs);
    g_autofree char *left_out = wy_strings_join(missing, " ");
    g_autofree char *own = spelled(launch->own), *built = spelled(launch->targets);
    if (command->language == WY_LANGUAGE_CUDA && (*left_out || !g_str_equal(own, built)))
        note(launch, "gpu_archs",
             g_strdup_printf("compiled for %s where the package names %s%s%s", built,
                             *own ? own : "no architecture", *left_out ? ", and left out " : "",
                             left_out));
}

static void adjust_standard(const Launch *launch)
{
    const WyLauncherPlan *plan = launch->plan;
    int named = wy_cxx_standard_of(launch->command), required = (int)plan->cxx_standard;
    if (!required ||
        !wy_cxx_standard_raise(launch->command, required, (int)plan->usual_cxx_standard))
        return;
    g_autofree char *before = g_strdup_printf("C++%02d", named % 100);
    note(launch, "cxx_standard",
         g_strdup_printf("compiled as C++%d, which this torch requires, where the package names %s",
                         required % 100,
                         named && named < required ? before : "an older one or none"));
}

static int compile_kernels(Launch *launch, GError **error)
{
    g_autoptr(WyExit) exit = wy_compiler_try(launch->plan, launch->command, launch->scratch, error);
    GArray *fewer = exit && !wy_exit_ok(exit)
                        ? wy_gpu_fallback(launch->command, launch->targets, launch->own,
                                          exit->log->str, launch->scratch)
                        : NULL;
    if (!fewer)
        return wy_compiler_show(exit);

    g_autofree char *tried = spelled(launch->targets), *kept = spelled(fewer);
    g_autofree char *refusal = wy_gpu_refusal(exit->log->str);
    g_array_unref(launch->targets);
    launch->targets = fewer;
    wy_gpu_targets_set(launch->command, fewer);
    note(
        launch, "gpu_archs",
        g_strdup_printf("compiled %s for %s alone, since it does not compile for all of %s: %.200s",
                        launch->compile->source, kept, tried, refusal));
    return run(launch, error);
}

/* A probe asks what the compiler can do, so it is changed only if its architectures fail. */
static int run_probe(Launch *launch, GError **error)
{
    if (launch->command->gpu_options->len == 0 || launch->command->phase > WY_PHASE_OBJECT)
        return run(launch, error);
    g_autoptr(WyExit) exit = wy_compiler_try(launch->plan, launch->command, launch->scratch, error);
    if (!exit || wy_exit_ok(exit))
        return wy_compiler_show(exit);
    adjust_archs(launch);
    return run(launch, error);
}

/* The journal. */

/* Any header outside the stable ABI may put this torch's constants or layouts in the code. */
static WyTorchHeaders torch_headers_of(const WyCompilerCommand *command)
{
    WY_EACH (const char, word, command->words)
        if (wy_matches(STABLE_ABI_OPTION, word))
            return WY_TORCH_HEADERS_DECLARED;
    g_autoptr(GString) rule = command->header_list
                                  ? wy_file_read(command->header_list, WY_MAX_METADATA_BYTES, NULL)
                                  : NULL;
    g_autofree char *paths = rule ? wy_substitute("\\\\+", rule->str, "/") : NULL;
    return !paths || wy_matches(UNSTABLE_HEADER, paths) ? WY_TORCH_HEADERS_OTHER
                                                        : WY_TORCH_HEADERS_STABLE;
}

static bool add_to_journal(const Launch *launch, GError **error)
{
    const WyCompilerCommand *command = launch->command;
    WyCompile *compile = launch->compile;
    compile->is_cuda = command->language == WY_LANGUAGE_CUDA;
    compile->cxx_standard = wy_cxx_standard_of(command) % 100;
    g_autoptr(GArray) targets = wy_gpu_targets_of(command);
    if (compile->is_cuda && command->phase <= WY_PHASE_FATBIN)
        g_ptr_array_extend_and_steal(compile->gpu_archs, wy_gpu_targets_archs(targets));
    if (compile->is_cuda && launch->targets)
        g_ptr_array_extend_and_steal(compile->left_out,
                                     wy_gpu_targets_missing(targets, launch->plan->gpu_archs));
    return command->sources->len == 0 || wy_journal_add(launch->plan, compile, error);
}

/* A temporary file has another name on each worker. */
static bool may_go_to_helper(const Launch *launch)
{
    return launch->command->phase == WY_PHASE_OBJECT && launch->command->sources->len &&
           !g_str_has_prefix(launch->compile->source, "../tmp/");
}

static int record(const Launch *launch, GError **error)
{
    WyCompile *compile = launch->compile;
    g_ptr_array_extend_and_steal(compile->argv, wy_compiler_command_argv(launch->command));
    if (may_go_to_helper(launch))
        wy_strings_extend(compile->call, launch->call);
    compile->folder = g_get_current_dir();
    g_hash_table_unref(compile->variables);
    compile->variables = wy_identity_variables();
    wy_environment_pass(compile->variables, "PATH");
    return !wy_recording_make_outputs(launch->plan, launch->command, error) ||
           !add_to_journal(launch, error);
}

/* The build's folder may have another name on each worker, so only the object's own counts. */
static bool claim(const Launch *launch, WyResultStore *store)
{
    const WyCompilerCommand *command = launch->command;
    g_autofree char *object = g_path_get_basename(command->output ? command->output : "");
    g_autofree char *name = g_strjoin(" ", launch->compile->source, object, NULL);
    return !may_go_to_helper(launch) || wy_result_store_claim(store, name);
}

/* After a compile that passed: what the cache had of it, and whether that was right. */
static bool review_hit(const Launch *launch, WyResultStore *store)
{
    const WyLauncherPlan *plan = launch->plan;
    WyCompile *compile = launch->compile;
    compile->hit =
        wy_compile_cache_was_hit(launch->scratch) ? WY_HIT_CALL : wy_miss_hit(launch->scratch);
    if (!compile->hit)
        return true;
    compile->saved_ms = wy_cost_saved(plan, store, launch->command);
    if (plan->sharing.verify && wy_verify_chooses(plan, launch->command, compile->hit)) {
        compile->verification = wy_verify_object(plan, launch->command, launch->scratch);
        compile->saved_ms = 0;
    }
    return compile->verification != WY_MISMATCH;
}

static int compile(Launch *launch, GError **error)
{
    WyCompilerCommand *command = launch->command;
    g_autoptr(WyResultStore) store = wy_result_store_open(launch->plan->root);
    if (command->phase == WY_PHASE_OBJECT) {
        if (!claim(launch, store))
            return EXIT_SUCCESS; /* this is a helper, and another worker has the file */
        wy_result_store_lead_ccache(store);
        wy_compile_cache_normalize(launch->plan, command);
        if (command->driver != WY_DRIVER_CL && !command->lists_headers) {
            command->lists_headers = true;
            wy_take(&command->header_list, wy_path(launch->scratch, "headers.d"));
        }
    }

    bool may_fall_back =
        launch->targets && command->language == WY_LANGUAGE_CUDA && !has_flag(command, "run");
    int64_t start = g_get_monotonic_time();
    int status = may_fall_back ? compile_kernels(launch, error) : run(launch, error);
    if (status == 0 && !review_hit(launch, store))
        status = EXIT_FAILURE;
    WyUsage usage = wy_usage_so_far();
    launch->compile->duration_ms = (g_get_monotonic_time() - start) / 1000;
    launch->compile->peak_memory = usage.peak_memory;
    launch->compile->cpu_ms = usage.cpu_ms;
    launch->compile->failed = status != 0;
    launch->compile->torch_headers = torch_headers_of(command);
    return *error || add_to_journal(launch, error) ? status : EXIT_FAILURE;
}

/* The call. */

static int launch_command(Launch *launch, GError **error)
{
    const WyLauncherPlan *plan = launch->plan;
    const char *first = wy_list_at(launch->command->sources, 0);
    g_autofree char *source = wy_real_path(first ? first : ".");
    g_autofree char *here = wy_real_path(".");
    g_autofree char *top = wy_path(plan->root, "source");
    launch->compile->source = wy_path_from(top, source);
    if (wy_matches(CONFIGURE_PROBE, source) || wy_matches(CONFIGURE_PROBE, here) ||
        wy_matches("[/\\\\]Modules[/\\\\]CMake\\w+ABI\\.\\w+$", source))
        return run_probe(launch, error);

    adjust_archs(launch);
    adjust_standard(launch);
    if (has_flag(launch->command, "dryrun"))
        return run(launch, error);
    if (!plan->recording)
        return compile(launch, error);
    /* setup.py tries flags and libraries on a temporary file. */
    bool is_trial = first && !wy_path_is_in(source, top) && wy_matches(TEMPORARY_FILE, source);
    return wy_recording_skips(launch->command) && !is_trial ? record(launch, error)
                                                            : run(launch, error);
}

/* They join the command line, where they can be adjusted. */
static void take_flags(GPtrArray *argv, const char *variable)
{
    const char *flags = g_getenv(variable);
    g_ptr_array_extend_and_steal(argv, wy_response_split(WY_DRIVER_NVCC, flags ? flags : ""));
    g_unsetenv(variable);
}

static GPtrArray *whole_line(const char *program, char **arguments)
{
    bool is_nvcc = wy_driver_of(program) == WY_DRIVER_NVCC;
    GPtrArray *argv = wy_strings_of(program);
    if (is_nvcc)
        take_flags(argv, "NVCC_PREPEND_FLAGS");
    wy_strings_add_all(argv, (const char *const *)arguments);
    if (is_nvcc)
        take_flags(argv, "NVCC_APPEND_FLAGS");
    return argv;
}

/* nvcc must run the host compiler itself, not its stand-in. */
static void use_real_host(const WyLauncherPlan *plan, WyCompilerCommand *command)
{
    const char *usual = G_DIR_SEPARATOR == '\\' ? "cl" : "c++";
    const char *host = command->host ? command->host : g_getenv("NVCC_CCBIN");
    host = host ? host : usual;
    g_autofree char *name =
        wy_stand_in_name(wy_file_is_folder(host) && wy_stand_in_is(host) ? usual : host);
    if (strpbrk(host, "/\\") && !wy_stand_in_is(host)) {
        wy_take(&command->host, g_strdup(host));
        return;
    }
    const char *known = g_hash_table_lookup(plan->compilers, name);
    g_autofree char *found = known ? g_strdup(known) : wy_find_program(name, g_getenv("PATH"));
    wy_take(&command->host, g_strdup(found ? found : host));
}

/* A version query, or a link with no GPU code to see to. */
static bool needs_nothing(const WyCompilerCommand *command)
{
    return command->sources->len == 0 &&
           (command->driver != WY_DRIVER_NVCC ||
            (command->phase != WY_PHASE_DEVICE_LINK && !command->output));
}

static int call(const WyLauncherPlan *plan, const char *stand_in, char **arguments, GError **error)
{
    g_autofree char *name = wy_stand_in_name(stand_in);
    wy_stand_ins_leave();
    if (g_str_equal(name, WY_MISS_STAND_IN) && *arguments)
        return wy_miss_compile(plan, arguments, error);
    const char *program = g_hash_table_lookup(plan->compilers, name);
    if (!program) {
        wy_error_set(error, WY_ERROR_FAILED, "this build has no compiler called %s", name);
        return WY_CANNOT_RUN;
    }
    g_autoptr(GPtrArray) argv = whole_line(program, arguments);
    wy_link_map_request(argv, plan->root);
    g_autoptr(WyCompilerCommand) command = wy_compiler_command_parse(argv);
    g_autoptr(GPtrArray) given = wy_strings_of(stand_in);
    wy_strings_extend(given, argv);
    g_ptr_array_remove_index(given, 1);
    if (plan->recording && g_str_equal(name, "link")) /* an empty object exports nothing */
        g_ptr_array_insert(argv, (int)argv->len, g_strdup("/FORCE:UNRESOLVED"));
    if (command->driver != WY_DRIVER_NVCC && needs_nothing(command))
        return wy_run_inheriting(argv, error);
    if (command->driver == WY_DRIVER_NVCC)
        use_real_host(plan, command);

    g_autoptr(WyScratch) scratch = wy_scratch_new(error);
    g_autoptr(WyCompile) entry = wy_compile_new();
    Launch launch = {plan, command, entry, scratch, given};
    int status = !scratch                 ? WY_CANNOT_RUN
                 : needs_nothing(command) ? wy_compiler_run(plan, command, scratch, error)
                                          : launch_command(&launch, error);
    g_clear_pointer(&launch.own, g_array_unref);
    g_clear_pointer(&launch.targets, g_array_unref);
    return status;
}

bool wy_launcher_is_called(int argc, char **argv)
{
    int first;
    g_autofree char *stand_in = wy_stand_in_called(argc, argv, &first);
    return stand_in;
}

int wy_launcher_main(int argc, char **argv)
{
    int first;
    g_autofree char *stand_in = wy_stand_in_called(argc, argv, &first);
    g_autofree char *name = wy_stand_in_name(stand_in);
    g_autofree char *root =
        wy_substitute("(/cuda(?=/bin/nvcc$))?[/\\\\]bin[/\\\\][^/\\\\]+$", stand_in, "");
    g_autoptr(GError) error = NULL;
    g_autoptr(WyLauncherPlan) plan = wy_launcher_plan_load(root, &error);
    int status = plan ? call(plan, stand_in, argv + first, &error) : WY_CANNOT_RUN;
    if (error)
        fprintf(stderr, "wheelyard's %s: error: %s\n", name, error->message);
    return status;
}
