/* `wheelyard torch add`: profiles a version, a wheel, a URL or an installed environment. */
#include "torch.h"

#include "wheelyard/build/source/registry.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/compat/wheel/torch_profile.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

static WyProfileBuilder *from_wheel(const char *path, GError **error)
{
    g_autofree char *filename = g_path_get_basename(path);
    g_autofree char *sha256 = wy_hash_file(path, error);
    g_autoptr(WyArchive) archive = sha256 ? wy_archive_open(path, error) : NULL;
    g_autoptr(WyTorchWheels) wheels = wy_torch_wheels_new();
    if (!archive || !wy_torch_wheels_add(wheels, archive, filename, sha256, NULL, error))
        return NULL;
    return wy_torch_wheels_finish(wheels, error);
}

static bool add_whole(WyTorchWheels *wheels, const WyRemoteFile *file, GError **error)
{
    g_autoptr(WyScratch) folder = wy_scratch_new(error);
    if (!folder)
        return false;
    g_autofree char *path = wy_path(folder, "download.whl");
    g_autofree char *sha256 = wy_http_download(file->url, path, file->sha256, error);
    g_autoptr(WyArchive) archive = sha256 ? wy_archive_open(path, error) : NULL;
    return archive && wy_torch_wheels_add(wheels, archive, file->filename, sha256, NULL, error);
}

/* Downloading it whole is the way out for any server that will not send parts. */
static bool add_in_parts(WyTorchWheels *wheels, const WyRemoteFile *file,
                         const WyProfileBuilder *known, GError **error)
{
    bool may_skip = file->sha256 && wy_url_is_remote(file->url);
    g_autoptr(WyArchive) archive = may_skip ? wy_archive_open_remote(file->url, NULL) : NULL;
    fprintf(stderr, "%s %s\n", archive ? "reading" : "downloading", file->filename);
    return archive
               ? wy_torch_wheels_add(wheels, archive, file->filename, file->sha256, known, error)
               : add_whole(wheels, file, error);
}

/* The profile that was made from most of these wheels, or NULL: torches share NVIDIA's. */
static WyProfileBuilder *nearest_profile(WyProfileSet *profile_set, const GPtrArray *files)
{
    const WyProfile *nearest = NULL;
    guint most = 0;
    const GPtrArray *profiles = wy_profile_set_profiles(profile_set);
    WY_EACH (const WyProfile, profile, profiles) {
        guint shared = 0;
        WY_EACH (const WyRemoteFile, file, files)
            shared += g_hash_table_contains(profile->sources, file->filename);
        if (shared > most)
            nearest = profile;
        most = MAX(most, shared);
    }
    return nearest ? wy_profile_pack_extract(nearest) : NULL;
}

static WyProfileBuilder *from_index(WyProfileSet *profile_set, const GPtrArray *files,
                                    GError **error)
{
    g_autoptr(WyProfileBuilder) known = nearest_profile(profile_set, files);
    g_autoptr(WyTorchWheels) wheels = wy_torch_wheels_new();
    WY_EACH (const WyRemoteFile, file, files)
        if (!add_in_parts(wheels, file, known, error))
            return NULL;
    return wy_torch_wheels_finish(wheels, error);
}

/* Whole, so that the profile can name the hash of what was read. */
static WyProfileBuilder *from_url(const char *url, GError **error)
{
    g_autoptr(WyRemoteFile) file = wy_remote_file_at(url);
    g_autoptr(WyTorchWheels) wheels = wy_torch_wheels_new();
    fprintf(stderr, "downloading %s\n", file->filename);
    return add_whole(wheels, file, error) ? wy_torch_wheels_finish(wheels, error) : NULL;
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

static WyProfileBuilder *from_version(WyProfileSet *profile_set, const char *version,
                                      const WyTorchOptions *options, GError **error)
{
    g_autoptr(WyBuildConfig) config = build_config_of(version, options, error);
    g_autoptr(GPtrArray) files = config ? wy_registry_torch(config, options->index, error) : NULL;
    WyProfileBuilder *builder = files ? from_index(profile_set, files, error) : NULL;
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
    g_autoptr(WyProfileBuilder) builder =
        is_version                         ? from_version(cli->profile_set, source, options, error)
        : wy_url_is_remote(source)         ? from_url(source, error)
        : g_str_has_suffix(source, ".whl") ? from_wheel(source, error)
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
