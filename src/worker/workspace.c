#include "workspace.h"

#include "wheelyard/build/runner/stage_context.h"
#include "wheelyard/build/runner/variables.h"
#include "wheelyard/protocol/secrets.h"
#include "wheelyard/util/os/blobs.h"
#include "wheelyard/util/os/tree.h"

#include <glib/gstdio.h>
#include <string.h>

#define PROGRAMS_FOLDER "programs"
/* The first run in a container may have to pull the image. */
#define DETECT_TIMEOUT_S 3600

/* Each worker on a machine takes the first number that is free. */
static int claim_folder(WyWorkspace *workspace, const char *stem, GError **error)
{
    g_autofree char *work = wy_system_cache_path("work");
    if (!wy_folder_make(work, error))
        return 0;
    int number = 0;
    while (!workspace->lock) {
        wy_setf(&workspace->folder, "%s%c%s-%d", work, G_DIR_SEPARATOR, stem, ++number);
        g_autofree char *path = g_strconcat(workspace->folder, ".lock", NULL);
        g_autoptr(GError) problem = NULL;
        workspace->lock = wy_lock_take(path, false, &problem);
        if (problem && problem->code != WY_ERROR_BUSY) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return 0;
        }
    }
    /* Job specs, settings and logs there hold secrets. */
    bool made = wy_folder_make(workspace->folder, error) &&
                (g_chmod(workspace->folder, 0700) == 0 ||
                 wy_fail_errno(error, "keep others out of", workspace->folder));
    return made ? number : 0;
}

static WyCapabilities *detect_in_container(WyWorkspace *workspace, GError **error)
{
    g_autofree char *folder = wy_path(workspace->folder, PROGRAMS_FOLDER);
    g_autofree char *config_path = wy_path(folder, WY_WORKER_CONFIG);
    g_autofree char *capabilities_path = wy_path(folder, "offer.json");
    if (!(workspace->container = wy_container_new(workspace->config, folder, error)) ||
        !wy_record_save(&wy_worker_config_type, workspace->config, config_path, error))
        return NULL;

    g_autofree char *name = g_uuid_string_random();
    g_autoptr(GPtrArray) argv = wy_container_command(workspace->container, name, "survey", folder);
    g_autoptr(GHashTable) env = wy_variables_of_attempt(workspace->config);
    g_autofree char *said =
        wy_command_output(&(WyCommand){argv, env, .timeout_s = DETECT_TIMEOUT_S}, error);
    g_autoptr(WyWorkerConfig) found =
        said ? wy_record_load(&wy_worker_config_type, config_path, error) : NULL;
    if (!found) {
        g_prefix_error(error, "cannot work in the image %s: ", workspace->config->image);
        return NULL;
    }
    wy_record_assign(&wy_worker_config_type, workspace->config, found);
    return wy_record_load(&wy_capabilities_type, capabilities_path, error);
}

/* An environment's folder is named by its cell, and then by a hash of what else is in it. */
bool wy_workspace_list_warm(const WyWorkspace *workspace)
{
    g_autofree char *envs = workspace->container
                                ? wy_path(wy_container_cache(workspace->container), "envs")
                                : wy_system_cache_path("envs");
    g_autoptr(GPtrArray) names = wy_folder_list(envs);
    GPtrArray *warm = workspace->capabilities->warm;
    g_autofree char *before = wy_strings_join(warm, " ");
    g_ptr_array_set_size(warm, 0);
    WY_EACH (const char, name, names) {
        g_autofree char *cell = wy_capture("^(torch.+)-[0-9a-f]+$", name);
        if (cell)
            wy_strings_add_once(warm, cell);
    }
    g_autofree char *after = wy_strings_join(warm, " ");
    return !g_str_equal(before, after);
}

static void mask_value(void *name, void *value, void *secrets)
{
    wy_secrets_mask(secrets, value, strlen(value));
}

void wy_workspace_mask(const WyWorkspace *workspace, WyResult *result)
{
    wy_secrets_mask_result(workspace->secrets, result);
    if (result->environment)
        g_hash_table_foreach(result->environment->variables, mask_value, workspace->secrets);
}

WyWorkspace *wy_workspace_open(WyWorkerConfig *config, const char *stem, GError **error)
{
    /* A build could read its worker's variables in /proc. */
    g_free(wy_environment_take_secret("WHEELYARD_TOKEN"));
    g_clear_pointer(&config->token_file, g_free);

    g_autoptr(WyWorkspace) workspace = g_new(WyWorkspace, 1);
    *workspace = (WyWorkspace){config, .program = wy_system_program(),
                               .secrets = wy_variables_secrets(config)};
    int number = claim_folder(workspace, stem, error);
    if (!number)
        return NULL;
    WyCapabilities *capabilities = workspace->capabilities =
        config->image ? detect_in_container(workspace, error) : wy_worker_detect(config, error);
    if (!capabilities)
        return NULL;

    const char *host = g_get_host_name();
    capabilities->name = config->name  ? g_strdup(config->name)
                         : number == 1 ? g_strdup(host)
                                       : g_strdup_printf("%s-%d", host, number);
    capabilities->instance = g_uuid_string_random();
    capabilities->image = g_strdup(config->image);
    capabilities->disk = wy_attempt_free_disk(workspace->folder);
    if (capabilities->compile_cache &&
        g_str_has_prefix(capabilities->compile_cache, WY_ON_THIS_HOST))
        wy_setf(&capabilities->compile_cache, "%s%s", host, capabilities->compile_cache);
    wy_workspace_list_warm(workspace);
    return g_steal_pointer(&workspace);
}

void wy_workspace_close(WyWorkspace *workspace)
{
    if (workspace->lock) {
        g_autofree char *programs = wy_path(workspace->folder, PROGRAMS_FOLDER);
        wy_tree_remove(programs);
        g_rmdir(workspace->folder); /* unless it keeps a result */
        wy_lock_release(workspace->lock);
    }
    g_clear_pointer(&workspace->container, wy_container_free);
    wy_worker_config_free(workspace->config);
    wy_capabilities_free(workspace->capabilities);
    g_ptr_array_unref(workspace->secrets);
    g_free(workspace->folder);
    g_free(workspace);
}

bool wy_workspace_prepare(const WyWorkspace *workspace, const char *folder, const WyJobSpec *spec,
                          GError **error)
{
    g_autofree char *blobs = wy_path(folder, WY_BLOBS_FOLDER);
    g_autofree char *config = wy_path(folder, WY_WORKER_CONFIG);
    return wy_attempt_prepare(folder, spec, error) && wy_folder_make(blobs, error) &&
           wy_record_save(&wy_worker_config_type, workspace->config, config, error);
}
