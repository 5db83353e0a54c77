/* What this machine can do. */
#include "workspace.h"

#include "wheelyard/build/runner/variables.h"
#include "wheelyard/build/toolchain/toolkit.h"
#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/probe.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/usage.h"
#include "wheelyard/worker/agent.h"

#include <stdlib.h>
#include <string.h>

#define NVIDIA_SMI_TIMEOUT_S 60

static bool detect_python(WyWorkerConfig *config, WyCapabilities *capabilities, GError **error)
{
    g_autoptr(GHashTable) env = wy_variables_of_stage(config);
    g_autoptr(WyProbe) probe = wy_probe_run(config->python, env, error);
    if (!probe)
        return false;
    if (!probe->torch_site)
        return wy_fail(error, WY_ERROR_INPUT, "%s has no torch installed", config->python);
    wy_take(&config->python, g_canonicalize_filename(probe->interpreter, NULL));
    capabilities->only = wy_build_config_new();
    *capabilities->only =
        (WyBuildConfig){g_strdup(probe->stack.torch), g_strdup(probe->stack.cuda),
                        wy_python_minor(probe->stack.python), g_strdup(capabilities->os)};
    return true;
}

/* Where torch's own builder would look, and beside it. */
static GPtrArray *usual_toolkit_places(void)
{
    GPtrArray *places = wy_strings_of(g_getenv("CUDA_HOME"));
    g_autofree char *nvcc = g_find_program_in_path("nvcc");
    if (nvcc)
        g_ptr_array_add(places, g_canonicalize_filename("../..", nvcc));
    g_autoptr(GPtrArray) installed = wy_system_toolkit_places();
    wy_strings_extend(places, installed);
    return places;
}

static bool detect_toolkits(WyWorkerConfig *config, WyCapabilities *capabilities, GError **error)
{
    WY_EACH (const char, folder, config->toolkits) {
        g_autofree char *version = wy_toolkit_version(folder);
        if (!version)
            return wy_fail(error, WY_ERROR_INPUT,
                           "%s is no CUDA toolkit: it has no working bin/nvcc", folder);
        wy_strings_add(capabilities->toolkits, version);
    }

    /* What the index can provide comes from there, so that builds do not vary with the machine. */
    g_autoptr(GPtrArray) places = usual_toolkit_places();
    WY_EACH (const char, folder, places) {
        g_autofree char *version = wy_toolkit_version(folder);
        bool is_fetched =
            version && capabilities->fetches_toolkits &&
            wy_cuda_toolkit_source(version, capabilities->os, false) == WY_TOOLKIT_INDEX;
        if (version && !is_fetched && wy_strings_add_once(capabilities->toolkits, version))
            wy_strings_add(config->toolkits, folder);
    }
    return true;
}

static const char *setting(const WyWorkerConfig *config, const char *name)
{
    const char *value = g_hash_table_lookup(config->env, name);
    return value ? value : g_getenv(name);
}

/*
 * nvidia-smi lists every GPU, even those that CUDA_VISIBLE_DEVICES hides from a smoke test. CUDA
 * numbers them in another order, fastest first, so a test is told the usable ones by their UUIDs.
 */
static void detect_gpus(WyWorkerConfig *config, WyCapabilities *capabilities)
{
    const char *visible = setting(config, "CUDA_VISIBLE_DEVICES");
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_LOADER);
    g_autoptr(GPtrArray) uuids = wy_strings_new();
    g_autoptr(GPtrArray) argv =
        wy_strings_of("nvidia-smi", "--format=csv,noheader,nounits",
                      "--query-gpu=index,uuid,name,compute_cap,memory.total,driver_version");
    g_autofree char *table =
        wy_command_output(&(WyCommand){argv, env, .timeout_s = NVIDIA_SMI_TIMEOUT_S}, NULL);
    g_autoptr(GPtrArray) rows = wy_strings_split(table ? table : "", "\n");
    g_autoptr(GPtrArray) wanted = wy_strings_split(visible ? visible : "*", ",");
    WY_EACH (const char, id, wanted)
        WY_EACH (const char, row, rows) {
            g_autoptr(GPtrArray) cells = wy_strings_split(row, ",");
            if (cells->len != 6 ||
                !(wy_matches("^(\\*|MIG-.*)$", id) || g_str_equal(id, cells->pdata[0]) ||
                  g_str_has_prefix(cells->pdata[1], id)))
                continue;
            WyWorkerGpu *gpu = wy_worker_gpu_new();
            *gpu = (WyWorkerGpu){g_strdup(cells->pdata[2]), g_strdup(cells->pdata[3]),
                                 g_ascii_strtoll(cells->pdata[4], NULL, 10) * WY_MIB};
            g_ptr_array_add(capabilities->gpus, gpu);
            wy_set(&capabilities->driver, cells->pdata[5]);
            wy_strings_add_once(uuids, g_str_has_prefix(id, "MIG-") ? id : cells->pdata[1]);
        }
    if (uuids->len)
        g_hash_table_replace(config->env, g_strdup("CUDA_VISIBLE_DEVICES"),
                             wy_strings_join(uuids, ","));
}

static void detect_hardware(WyCapabilities *capabilities)
{
    uv_cpu_info_t *cpus;
    int count;
    if (uv_cpu_info(&cpus, &count) == 0) {
        capabilities->cpu = count ? g_strdup(cpus->model) : NULL;
        uv_free_cpu_info(cpus, count);
    }
    capabilities->memory = wy_system_usable_memory();
    capabilities->cores = wy_usage_cores();
    capabilities->glibc = wy_system_glibc();
}

/* The same for every worker that shares it. A remote one's URL may hold a password. */
static char *name_compile_cache(const WyWorkerConfig *config)
{
    const char *remote = setting(config, "CCACHE_REMOTE_STORAGE");
    const char *folder = setting(config, "CCACHE_DIR");
    g_autofree char *own = wy_system_cache_path("ccache");
    g_autofree char *place = remote ? wy_substitute("://[^/\\s]*@|\\|\\S*", remote, "") : NULL;
    return place ? wy_hash_bytes(place, strlen(place))
                 : g_strconcat(WY_ON_THIS_HOST, folder ? folder : own, NULL);
}

WyCapabilities *wy_worker_detect(WyWorkerConfig *config, GError **error)
{
    g_autofree char *uv = wy_system_find_uv(error);
    g_autoptr(GPtrArray) sources = wy_map_keys(config->torch_sources);
    g_autoptr(WyCapabilities) capabilities = wy_capabilities_new();
    capabilities->os = g_strdup(wy_system_os());
    capabilities->slots = config->slots;
    capabilities->smoke_only = config->smoke_only;
    wy_strings_extend(capabilities->labels, config->labels);
    wy_strings_extend(capabilities->projects, config->projects);
    capabilities->fetches_toolkits = !config->python;
    capabilities->has_conda = !config->python && g_str_has_prefix(capabilities->os, "linux");
    capabilities->fetches_compilers = capabilities->has_conda && !setting(config, "CXX");
    wy_strings_extend(capabilities->torch_sources, sources);
    g_autofree char *ccache = config->no_cache ? NULL : wy_system_find_tool("ccache");
    if (ccache)
        capabilities->compile_cache = name_compile_cache(config);
    detect_hardware(capabilities);
    detect_gpus(config, capabilities);
    bool detected = uv && (!config->python || detect_python(config, capabilities, error)) &&
                    detect_toolkits(config, capabilities, error);
    return detected ? g_steal_pointer(&capabilities) : NULL;
}

int wy_agent_detect(const char *folder)
{
    g_autofree char *config_path = wy_path(folder, WY_WORKER_CONFIG);
    g_autofree char *capabilities_path = wy_path(folder, "offer.json");
    g_autoptr(GError) error = NULL;
    g_autoptr(WyWorkerConfig) config = wy_record_load(&wy_worker_config_type, config_path, &error);
    g_autoptr(WyCapabilities) capabilities = config ? wy_worker_detect(config, &error) : NULL;
    if (capabilities && wy_record_save(&wy_worker_config_type, config, config_path, &error) &&
        wy_record_save(&wy_capabilities_type, capabilities, capabilities_path, &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "error: %s\n", error->message);
    return EXIT_FAILURE;
}
