/* `wheelyard torch add`: profiles a version, a wheel, a URL or an installed environment. */
#include "torch.h"

#include "wheelyard/build/source/registry.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/compat/wheel/torch_profile.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

/* Only one wheel is on disk at a time. */
static WyProfileBuilder *from_remote(const GPtrArray *files, GError **error)
{
    g_autoptr(WyScratch) folder = wy_scratch_new(error);
    if (!folder)
        return NULL;
    g_autofree char *path = wy_path(folder, "download.whl");
    g_autoptr(WyTorchWheels) wheels = wy_torch_wheels_new();
    WY_EACH (const WyRemoteFile, file, files) {
        fprintf(stderr, "reading %s\n", file->filename);
        g_autofree char *sha256 = wy_http_download(file->url, path, file->sha256, error);
        if (!sha256 || !wy_torch_wheels_add(wheels, path, file->filename, sha256, error))
            return NULL;
    }
    return wy_torch_wheels_finish(wheels, error);
}

static WyProfileBuilder *from_url(const char *url, GError **error)
{
    g_autoptr(GPtrArray) files = wy_record_list(&wy_remote_file_type);
    g_ptr_array_add(files, wy_remote_file_at(url));
    return from_remote(files, error);
}

static WyProfileBuilder *from_wheel(const char *path, GError **error)
{
    g_autofree char *filename = g_path_get_basename(path);
    g_autofree char *sha256 = wy_hash_file(path, error);
    g_autoptr(WyTorchWheels) wheels = wy_torch_wheels_new();
    if (!sha256 || !wy_torch_wheels_add(wheels, path, filename, sha256, error))
        return NULL;
    return wy_torch_wheels_finish(wheels, error);
}

/* A site-packages folder is read as it is, which suits one copied out of a container. */
static WyProfileBuilder *from_environment(const char *place, GError **error)
{
    g_autofree char *marker = wy_path(place, "torch", "version.py");
    if (wy_file_exists(marker))
        return wy_profile_builder_read_installed(place, error);
    g_autoptr(WyProbe) probe = wy_probe_run(place, NULL, error);
    if (probe && !probe->torch_site)
        return wy_fail_null(error, WY_ERROR_NOT_FOUND, "%s has no torch installed", place);
    return probe ? wy_profile_builder_read_installed(probe->torch_site, error) : NULL;
}

static WyBuildConfig *build_config_of(const char *version, const WyTorchOptions *options,
                                      GError **error)
{
    g_autoptr(WyStack) stack = wy_stack_new();
    if (!wy_stack_set(stack, "torch", version, error) ||
        !wy_stack_set(stack, "os", options->os ? options->os : wy_system_os(), error) ||
        (options->cuda && !wy_stack_set(stack, "cuda", options->cuda, error)))
        return NULL;
    wy_stack_assume_pypi(stack, NULL);
    if (!stack->cuda)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "torch %s is not in the table of versions; say which build with --cuda",
                            version);

    g_autoptr(WyBuildConfig) config = wy_build_config_new();
    config->torch = g_strdup(stack->torch);
    config->cuda = g_strdup(stack->cuda);
    config->os = g_strdup(wy_stack_platform(stack));
    config->python = options->python ? wy_parse_python(options->python, error)
                                     : g_strdup(wy_torch_usual_python(config->torch));
    g_autofree char *why = NULL;
    if (config->python && wy_torch_was_shipped(config, &why) == WY_NEVER_SHIPPED)
        return wy_fail_null(error, WY_ERROR_NOT_FOUND, "%s", why);
    return config->python ? g_steal_pointer(&config) : NULL;
}

static WyProfileBuilder *from_version(const char *version, const WyTorchOptions *options,
                                      GError **error)
{
    g_autoptr(WyBuildConfig) config = build_config_of(version, options, error);
    g_autoptr(GPtrArray) files = config ? wy_registry_torch(config, options->index, error) : NULL;
    WyProfileBuilder *builder = files ? from_remote(files, error) : NULL;
    if (builder)
        builder->profile->official = true;
    return builder;
}

WyExitStatus wy_cli_torch_add(WyCli *cli, const WyTorchOptions *options, GError **error)
{
    if (cli->local && !cli->local->check_state(cli, error))
        return WY_EXIT_ERROR;
    const char *source = wy_cli_argument(cli, 1);
    bool is_version = wy_matches("^v?\\d+\\.\\d", source) && !wy_file_exists(source);
    g_autoptr(WyProfileBuilder) builder = is_version ? from_version(source, options, error)
                                          : wy_url_is_remote(source) ? from_url(source, error)
                                          : g_str_has_suffix(source, ".whl")
                                              ? from_wheel(source, error)
                                              : from_environment(source, error);
    if (!builder)
        return WY_EXIT_ERROR;

    WyProfile *profile = builder->profile;
    const WyProfile *namesake =
        wy_profile_set_named(cli->profile_set, options->name ? options->name : profile->name);
    bool taken = namesake && !wy_equal(namesake->key, profile->key);
    if (options->name && taken)
        return wy_cli_fail(error, WY_ERROR_INPUT, "another profile is called %s", options->name);
    if (options->name)
        wy_set(&profile->name, options->name);
    else if (taken && !profile->official)
        wy_setf(&profile->name, "%s-%.8s", profile->name, profile->key);
    if (!wy_profile_set_add(cli->profile_set, builder, error))
        return WY_EXIT_ERROR;

    g_autoptr(json_t) json = wy_cli_profile_json(profile);
    if (cli->json)
        wy_cli_print_json(json);
    else
        wy_cli_print("Added %s (%u libraries). Use it with --profile %s\n", profile->name,
                     profile->libraries->len, profile->name);
    return WY_EXIT_YES;
}
