/*
 * A helper's part of a build. It runs the build with compilers that only record, and then makes
 * those calls again, from the last to the first. A call whose file another worker has claimed ends
 * at once. Each other leaves its result in the farm's cache, where the worker that links finds it.
 */
#include "build_steps.h"

#include "wheelyard/build/results/store.h"

typedef struct {
    GHashTable *env;
    int64_t timeout_s;
    int failed; /* atomic */
} Replay;

static void call_again(void *pointer, void *context)
{
    const WyCompile *compile = pointer;
    Replay *replay = context;
    if (g_atomic_int_get(&replay->failed))
        return;
    g_autoptr(GHashTable) env = wy_map_copy(replay->env);
    wy_launcher_restore_variables(env, compile);

    g_autoptr(GError) error = NULL;
    g_autoptr(WyExit) exit = wy_command_run(
        &(WyCommand){compile->call, env, compile->folder, replay->timeout_s}, &error);
    bool passed = exit && wy_exit_ok(exit);
    fprintf(stderr, "%s%s\n%s", compile->source, passed ? "" : " did not compile",
            passed ? ""
            : exit ? exit->log->str
                   : error->message);
    if (!passed)
        g_atomic_int_set(&replay->failed, true);
}

/* A build that uses what it has compiled stops early, but the files until then are worth having. */
static GPtrArray *record(WyStageContext *context, GPtrArray *asked, GError **error)
{
    /* scikit-build-core would delete its build folder. This one is as deep as its own. */
    g_autofree char *kept = wy_path(context->attempt->folder, "tmp", "helper", "build");
    g_autofree char *folder = wy_stage_path(context, "dist");
    if (!g_hash_table_contains(context->env, "SKBUILD_BUILD_DIR"))
        wy_map_set(context->env, "SKBUILD_BUILD_DIR", kept);
    if (!wy_launcher_set_recording(context, true, error))
        return NULL;
    g_autoptr(GError) problem = NULL;
    g_autofree char *wheel = wy_backend_build(context, asked, folder, &problem);

    g_autoptr(GPtrArray) compiles = wy_launcher_compiles(context);
    for (guint i = compiles->len; i-- > 0;)
        if (((WyCompile *)compiles->pdata[i])->call->len == 0)
            g_ptr_array_remove_index(compiles, i);
    if (!wheel && compiles->len == 0) {
        if (problem)
            g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    context->result->fault = WY_FAULT_NONE;
    wy_set(&context->result->reason, NULL);
    return wy_launcher_set_recording(context, false, error) ? g_steal_pointer(&compiles) : NULL;
}

bool wy_build_help(WyStageContext *context, GPtrArray *asked, GError **error)
{
    wy_attempt_say("helping: running the build with compilers that only record");
    g_autoptr(GPtrArray) compiles = record(context, asked, error);
    if (!compiles || !wy_result_store_expect(context, compiles->len, error))
        return false;

    wy_attempt_say("helping: compiling those of %u files that no other worker has", compiles->len);
    Replay replay = {context->env, wy_recipe_build_timeout(&context->spec->recipe)};
    GThreadPool *pool =
        g_thread_pool_new(call_again, &replay, (int)context->result->jobs, false, NULL);
    for (guint i = compiles->len; i-- > 0;)
        g_thread_pool_push(pool, compiles->pdata[i], NULL);
    g_thread_pool_free(pool, false, true);
    wy_launcher_report(context);
    return !replay.failed ||
           wy_result_fail(context->result, WY_FAULT_PACKAGE,
                          "a file did not compile here, and is left to the worker that links");
}

bool wy_build_invite_help(WyStageContext *context, GError **error)
{
    static const char *const suffixes[] = {".cu", ".cpp", ".cc", ".cxx", ".c"};
    int64_t files = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes) && context->config->coordinator; i++) {
        g_autoptr(GPtrArray) found = wy_build_files(context, suffixes[i]);
        files += found->len;
    }
    return wy_result_store_expect(context, files, error);
}
