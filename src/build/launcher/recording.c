/* A build whose compilers only record, and the check of what they recorded. */
#include "private.h"

#include <glib/gstdio.h>
#include <string.h>

/* With main(), so that the build's own programs link too. */
#define EMPTY_SOURCE                                                                               \
    "#ifdef __ELF__\n"                                                                             \
    "__attribute__((weak)) int main(void) { return 0; }\n"                                         \
    "#endif\n"                                                                                     \
    "typedef int empty;\n"

static const char *host_compiler(const WyLauncherPlan *plan)
{
    static const char *const names[] = {"cl", "cc", "c++"};
    const char *found = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(names) && !found; i++)
        found = g_hash_table_lookup(plan->compilers, names[i]);
    return found;
}

static bool make_empty_object(WyStageContext *context, const WyLauncherPlan *plan, GError **error)
{
    const char *host = host_compiler(plan);
    g_autofree char *source = wy_path(plan->root, "empty.c");
    if (!host)
        return true;
    g_autoptr(GPtrArray) argv =
        wy_driver_of(host) == WY_DRIVER_CL
            ? wy_strings_of(host, "/c", "/Zl", "empty.c", ("/Fo" WY_LAUNCHER_EMPTY_OBJECT))
            : wy_strings_of(host, "-c", "-fPIC", "empty.c", "-o", WY_LAUNCHER_EMPTY_OBJECT);
    g_autoptr(GHashTable) env = wy_stand_ins_bypass(context->env);
    const WyCommand command = {argv, env, plan->root, WY_ASK_TIMEOUT_S};
    g_autofree char *said =
        wy_file_write(source, EMPTY_SOURCE, -1, error) ? wy_command_output(&command, error) : NULL;
    return said;
}

bool wy_launcher_set_recording(WyStageContext *context, bool recording, GError **error)
{
    g_autoptr(WyLauncherPlan) plan = wy_launcher_plan_load(context->attempt->folder, error);
    g_autofree char *journal = wy_stage_path(context, WY_LAUNCHER_RECORDED);
    if (!plan || (recording && !make_empty_object(context, plan, error)))
        return false;
    g_remove(journal);
    plan->recording = recording;
    return wy_launcher_plan_save(plan, error);
}

static bool links_a_library(const WyCompilerCommand *command)
{
    return command->phase == WY_PHASE_LINK && command->output &&
           (wy_strings_has(command->words, "-shared") ||
            wy_strings_has(command->words, "--shared"));
}

/* A program that is built in one step is one that the build means to run. */
bool wy_recording_skips(const WyCompilerCommand *command)
{
    if (command->phase == WY_PHASE_LINK)
        return command->sources->len && links_a_library(command);
    return command->phase != WY_PHASE_PARSE;
}

static bool link_empty_library(const WyLauncherPlan *plan, const char *empty, const char *output,
                               GError **error)
{
    g_autoptr(GPtrArray) argv = wy_strings_of(host_compiler(plan), "-shared", empty, "-o", output);
    g_autofree char *said = wy_command_output(&(WyCommand){argv}, error);
    return said;
}

bool wy_recording_make_outputs(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                               GError **error)
{
    g_autofree char *empty = wy_path(plan->root, WY_LAUNCHER_EMPTY_OBJECT);
    if (!host_compiler(plan))
        return wy_fail(error, WY_ERROR_FAILED, "this worker has no C compiler");
    if (links_a_library(command))
        return link_empty_library(plan, empty, command->output, error);

    for (guint i = 0; i < MAX(command->sources->len, 1); i++) {
        const char *source = wy_list_at(command->sources, i);
        g_autofree char *object =
            wy_compiler_command_object(command, source ? source : "a_dlink.o");
        g_autofree char *target = wy_replace(object, " ", "\\ ");
        g_autofree char *rule = g_strconcat(target, ":\n", NULL);
        if (!wy_file_copy(empty, object, error) ||
            (command->header_list && !wy_file_write(command->header_list, rule, -1, error)))
            return false;
    }
    return true;
}

/* The check. */

static bool nvcc_has(WyStageContext *context, const char *nvcc, const char *option)
{
    g_autoptr(GPtrArray) argv = wy_strings_of(nvcc, "--help");
    g_autofree char *help =
        wy_command_output(&(WyCommand){argv, context->env, .timeout_s = WY_ASK_TIMEOUT_S}, NULL);
    return help && strstr(help, option);
}

/*
 * A whole compile parses the file twice, and once more for each architecture. A pass for a GPU
 * reads the host's code too, so one will do. It is the newest, as an older one may yet be left out.
 */
static WyCompilerCommand *kernel_check(WyStageContext *context, const WyCompilerCommand *command)
{
    g_autofree char *output = wy_stage_path(context, "syntax.ptx");
    WyCompilerCommand *check = wy_compiler_command_until(command, "-ptx", output);
    g_autoptr(GArray) targets = wy_gpu_targets_of(command);
    if (targets->len) {
        g_array_remove_range(targets, 0, targets->len - 1);
        wy_gpu_target_at(targets, 0).kinds = WY_CODE_PTX;
    }
    wy_gpu_targets_set(check, targets);
    if (nvcc_has(context, command->program, "--fdevice-syntax-only"))
        wy_strings_add(check->words, "--fdevice-syntax-only");
    return check;
}

static WyCompilerCommand *check_of(WyStageContext *context, const WyCompile *compile)
{
    g_autoptr(WyCompilerCommand) command = wy_compiler_command_parse(compile->argv);
    g_autofree char *object = wy_stage_path(context, "syntax.o");
    if (compile->is_cuda)
        return kernel_check(context, command);
    if (command->driver == WY_DRIVER_NVCC)
        return wy_compiler_command_until(command, "-c", object);
    return wy_compiler_command_until(
        command, command->driver == WY_DRIVER_CL ? "/Zs" : "-fsyntax-only", NULL);
}

void wy_launcher_restore_variables(GHashTable *env, const WyCompile *compile)
{
    g_hash_table_remove(env, "NVCC_PREPEND_FLAGS"); /* the recorded line has their words */
    g_hash_table_remove(env, "NVCC_APPEND_FLAGS");
    wy_map_update(env, compile->variables);
}

bool wy_launcher_check_syntax(WyStageContext *context, const WyStep *step, const WyCompile *compile,
                              GError **error)
{
    g_autoptr(GHashTable) env = wy_stand_ins_bypass(context->env);
    wy_launcher_restore_variables(env, compile);

    WyStageContext as_recorded = *context;
    as_recorded.env = env;
    WyStep there = *step;
    there.folder = compile->folder;
    g_autoptr(WyCompilerCommand) check = check_of(&as_recorded, compile);
    g_autoptr(GPtrArray) argv = wy_compiler_command_argv(check);
    return wy_stage_run(&as_recorded, &there, argv, error);
}
