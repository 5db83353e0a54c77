#include "wheelyard/worker/commands.h"

#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/base/embedded.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/blobs.h"
#include "wheelyard/util/os/tree.h"
#include "workspace.h"

#include <inttypes.h>

#define USUAL_TORCH "2.13.0"
#define ECHO_MS 200

static void describe(const WyCapabilities *capabilities)
{
    g_autofree char *memory = wy_text_size(capabilities->memory);
    g_autofree char *disk = wy_text_size(capabilities->disk);
    g_autofree char *toolkits = wy_strings_join(capabilities->toolkits, ", ");
    printf("system    %s%s%s\n", capabilities->os, capabilities->glibc ? ", glibc " : "",
           capabilities->glibc ? capabilities->glibc : "");
    printf("cpu       %" PRId64 " x %s\n", capabilities->cores,
           capabilities->cpu ? capabilities->cpu : "unknown");
    printf("memory    %s\ndisk      %s free\n", memory, disk);
    printf("toolkits  %s%s\n", *toolkits ? toolkits : "none installed",
           capabilities->fetches_toolkits ? "; others are fetched" : "");
    WY_EACH (const WyWorkerGpu, gpu, capabilities->gpus)
        printf("gpu       %s (%s), driver %s\n", gpu->name, gpu->capability, capabilities->driver);
    if (capabilities->gpus->len == 0)
        puts("gpu       none");
    fflush(stdout);
}

static bool choose_config(WyBuildConfig *config, const WyCapabilities *capabilities,
                          const char *cell, GError **error)
{
    if (capabilities->only && !cell) {
        wy_record_assign(&wy_build_config_type, config, capabilities->only);
        return true;
    }
    g_autoptr(GPtrArray) parts =
        wy_captures("^torch([\\d.]+)(?:-(cu\\d+))?(?:-py([\\d.]+t?))?(?:-(?:linux|win).*)?$",
                    cell ? cell : "torch" USUAL_TORCH);
    if (!parts)
        return wy_fail(error, WY_ERROR_INPUT,
                       "\"%s\" is not a CUDA cell, such as torch2.13.0-cu130-py3.12", cell);
    const char *cuda = parts->pdata[2], *python = parts->pdata[3];
    config->os = g_strdup(capabilities->os);
    if (!(config->torch = wy_parse_torch(parts->pdata[1], error)))
        return false;
    cuda = *cuda ? cuda : wy_torch_pypi_cuda(config->torch, "linux");
    python = *python ? python : wy_torch_usual_python(config->torch);
    return (config->cuda = wy_parse_cuda(cuda ? cuda : "", error)) &&
           (config->python = wy_parse_python(python, error));
}

static bool write_source(const WyWorkspace *workspace, const char *folder, WyJobSpec *spec,
                         GError **error)
{
    g_autoptr(WyScratch) scratch = wy_scratch_new(error);
    if (!scratch)
        return false;
    g_autofree char *tree = wy_path(scratch, "tree");
    g_autofree char *setup = wy_path(tree, "setup.py");
    g_autofree char *kernel = wy_path(tree, "kernel.cu");
    g_autofree char *archive = g_strconcat(folder, ".tar", NULL);
    bool packed = wy_folder_make(tree, error) &&
                  wy_file_write(setup, wy_embedded("workers/check_setup.py")->data, -1, error) &&
                  wy_file_write(kernel, wy_embedded("workers/check_kernel.cu")->data, -1, error) &&
                  wy_tree_pack(tree, archive, NULL, NULL, error);
    g_autofree char *sha256 = packed ? wy_hash_file(archive, error) : NULL;
    if (!sha256)
        return false;
    wy_map_set(spec->inputs, WY_BLOB_SOURCE, sha256);
    return wy_workspace_prepare(workspace, folder, spec, error) &&
           wy_blob_admit(folder, archive, sha256, error);
}

typedef struct {
    const char *folder;
    const GPtrArray *secrets;
    uv_timer_t echo;
    int64_t offset;
    WyResult *result;
} CheckRun;

static void echo(uv_timer_t *timer)
{
    CheckRun *run = timer->data;
    g_autoptr(GString) piece =
        wy_attempt_read_log(run->folder, run->offset, run->result, run->secrets);
    run->offset += (int64_t)fwrite(piece->str, 1, piece->len, stderr);
    if (run->result && piece->len == 0)
        uv_close((uv_handle_t *)timer, NULL);
}

static void on_ended(WyResult *result, void *run)
{
    ((CheckRun *)run)->result = result;
}

static WyResult *build(const WyWorkspace *workspace, const char *folder, WyJobSpec *spec,
                       GError **error)
{
    uv_loop_t *loop = uv_default_loop();
    CheckRun run = {folder, workspace->secrets, .echo.data = &run};
    if (!write_source(workspace, folder, spec, error) ||
        !wy_run_start(loop, workspace, folder, spec, on_ended, &run, error))
        return NULL;
    uv_timer_init(loop, &run.echo);
    uv_timer_start(&run.echo, echo, ECHO_MS, ECHO_MS);
    uv_run(loop, UV_RUN_DEFAULT);
    return run.result;
}

static bool report(const char *folder, const char *cell, const WyResult *result)
{
    const char *sha256 = g_hash_table_lookup(result->outputs, WY_BLOB_WHEEL);
    g_autofree char *wheel = wy_blob_path(folder, sha256);
    g_autoptr(WyManifest) manifest =
        result->fault ? NULL : wy_manifest_read(wheel, result->wheel, NULL);
    if (!manifest || wy_gpu_code_is_empty(&manifest->needs.gpu_code)) {
        printf("kernel    FAILED for %s: %s\n", cell,
               result->fault ? result->reason : "the wheel holds no GPU code");
        return false;
    }
    g_autofree char *code = wy_gpu_code_describe(&manifest->needs.gpu_code);
    printf("kernel    compiled for %s by nvcc %s, for %s\n", code, result->environment->nvcc, cell);
    return true;
}

bool wy_worker_check(WyWorkerConfig *config, const char *cell, GError **error)
{
    config->no_cache = true;
    g_autoptr(WyWorkspace) workspace = wy_workspace_open(config, "check", error);
    g_autoptr(WyJobSpec) spec = wy_job_spec_new();
    if (!workspace || !choose_config(&spec->target, workspace->capabilities, cell, error))
        return false;
    describe(workspace->capabilities);

    const WyWorkerGpu *gpu = wy_list_at(workspace->capabilities->gpus, 0);
    spec->stage = WY_STAGE_BUILD;
    spec->project = g_strdup("wheelyard-check");
    wy_strings_add(spec->recipe.build.gpu_archs, gpu ? gpu->capability : "8.0");
    g_autofree char *folder = wy_path(workspace->folder, "0");
    g_autofree char *id = wy_build_config_id(&spec->target);
    g_autoptr(WyResult) result = build(workspace, folder, spec, error);
    bool proven = result && report(folder, id, result);
    wy_tree_remove(folder);
    return proven;
}
