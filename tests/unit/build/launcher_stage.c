/*
 * Plays the build stage for the Python tests: launcher_stage FOLDER ACTION. It reads stage.json in
 * the folder, and prints the result and the variables. It is its own launcher, as the worker is.
 */
#include "wheelyard/build/launcher/launcher.h"
#include "wheelyard/util/os/system.h"

typedef struct {
    WyJobSpec spec;
    WyResult result;
    GHashTable *env;
    char *python, *toolkit, *gpu;
} Stage;

static const WyField fields[] = {
    WY_STRUCT(Stage, spec, wy_job_spec_type),
    WY_STRUCT(Stage, result, wy_result_type),
    WY_FIELD(Stage, env),
    WY_FIELD(Stage, python),
    WY_FIELD(Stage, toolkit),
    WY_FIELD(Stage, gpu),
    {0},
};
static const WyRecordType type = {sizeof(Stage), fields};

static void act(WyStageContext *context, const Stage *stage, const char *action, GError **error)
{
    g_autoptr(GPtrArray) compiles = wy_launcher_compiles(context);
    const WyStep step = {"the check", WY_FAULT_PACKAGE};
    if (g_str_equal(action, "prepare"))
        wy_launcher_prepare(context, stage->toolkit, stage->gpu, error);
    else if (g_str_equal(action, "record"))
        wy_launcher_set_recording(context, true, error);
    else if (g_str_equal(action, "check"))
        wy_launcher_check_syntax(context, &step, compiles->pdata[compiles->len - 1], error);
    else if (g_str_equal(action, "review"))
        wy_launcher_check_hits(context);
    else
        wy_launcher_report(context);
}

int main(int argc, char **argv)
{
    wy_system_init();
    if (wy_launcher_is_called(argc, argv))
        return wy_launcher_main(argc, argv);

    g_autoptr(GError) error = NULL;
    g_autofree char *path = wy_path(argv[1], "stage.json");
    Stage *stage = wy_record_load(&type, path, &error);
    g_assert_no_error(error);
    g_autoptr(WyWorkerConfig) config = wy_worker_config_new();
    WyAttempt attempt = {argv[1], argv[1], &stage->spec, &stage->result};
    WyStageContext context = {
        &attempt, &stage->spec, &stage->result, config, .python = stage->python, .env = stage->env};
    act(&context, stage, argv[2], &error);
    g_assert_no_error(error);

    g_autofree char *text = wy_record_to_text(&type, stage);
    wy_record_free(&type, stage);
    return puts(text) < 0;
}
