#include "wheelyard/build/source/registry.h"

#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/compat/wheel/name.h"
#include "wheelyard/util/formats/toml.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/net/http.h"
#include "wheelyard/util/os/environment.h"
#include "wheelyard/util/os/process.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>

#define LOOKUP_TIMEOUT_S 900

static const WyField wy_remote_file_fields[] = {
    WY_FIELD(WyRemoteFile, filename),
    WY_FIELD(WyRemoteFile, url),
    WY_FIELD(WyRemoteFile, sha256),
    {0},
};
WY_DEFINE_RECORD(WyRemoteFile, wy_remote_file);

WyRemoteFile *wy_remote_file_at(const char *url)
{
    WyRemoteFile *file = wy_remote_file_new();
    *file =
        (WyRemoteFile){wy_url_filename(url), g_strndup(url, strcspn(url, "#")), wy_url_hash(url)};
    return file;
}

/* `entry` is an sdist, an archive or a wheel of a lock that was made in `folder`, or NULL. */
static void add_locked_file(GPtrArray *files, const json_t *entry, const char *folder)
{
    const char *url = wy_json_get_string(entry, "url"), *path = wy_json_get_string(entry, "path");
    if (!url && !path)
        return;
    g_autofree char *absolute = url ? NULL : g_canonicalize_filename(path, folder);
    WyRemoteFile *file = wy_remote_file_new();
    file->url = url ? g_strdup(url) : g_filename_to_uri(absolute, NULL, NULL);
    file->filename = wy_url_filename(file->url);
    file->sha256 = g_strdup(wy_json_get_string(json_object_get(entry, "hashes"), "sha256"));
    g_ptr_array_add(files, file);
}

static GPtrArray *files_of_lock(const char *text, const char *folder, GError **error)
{
    g_autoptr(json_t) lock = wy_toml_parse("uv's lock", text, error);
    if (!lock)
        return NULL;
    GPtrArray *files = wy_record_list(&wy_remote_file_type);
    const json_t *packages = json_object_get(lock, "packages");
    for (size_t i = 0; i < json_array_size(packages); i++) {
        const json_t *package = json_array_get(packages, i);
        const json_t *wheels = json_object_get(package, "wheels");
        add_locked_file(files, json_object_get(package, "sdist"), folder);
        add_locked_file(files, json_object_get(package, "archive"), folder);
        for (size_t j = 0; j < json_array_size(wheels); j++)
            add_locked_file(files, json_array_get(wheels, j), folder);
    }
    return files;
}

/* Every file in the lock (PEP 751) that uv resolves for the first of `arguments`. */
static GPtrArray *resolve(const GPtrArray *arguments, const char *settings, GError **error)
{
    g_autofree char *uv = wy_system_find_uv(error);
    g_autoptr(WyScratch) folder = uv ? wy_scratch_new(error) : NULL;
    if (!folder)
        return NULL;
    g_autofree char *input = wy_path(folder, "requirements.in");
    g_autofree char *config = wy_path(folder, "uv.toml");
    if (!wy_file_write(input, arguments->pdata[0], -1, error) ||
        !wy_file_write(config, settings, -1, error))
        return NULL;

    g_autoptr(GPtrArray) argv =
        wy_strings_of(uv, "pip", "compile", "--quiet", "--format", "pylock.toml", input);
    for (guint i = 1; i < arguments->len; i++)
        wy_strings_add(argv, arguments->pdata[i]);
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_UV);
    g_autofree char *lock = wy_command_output(
        &(WyCommand){argv, .env = env, .folder = folder, .timeout_s = LOOKUP_TIMEOUT_S}, error);
    if (!lock) {
        if (error && strstr((*error)->message, "No solution found"))
            (*error)->code = WY_ERROR_NOT_FOUND;
        return NULL;
    }

    return files_of_lock(lock, folder, error);
}

WyRemoteFile *wy_registry_sdist(const char *requirement, GError **error)
{
    g_autoptr(WyRequirement) parsed = wy_requirement_parse(requirement);
    if (!parsed)
        return wy_fail_null(error, WY_ERROR_INPUT, "\"%s\" is not a requirement", requirement);

    /* Told the metadata, uv need not run setup.py for it, which would fail without torch. */
    g_autofree char *settings =
        g_strdup_printf("[[dependency-metadata]]\nname = \"%s\"\n", parsed->name);
    g_autoptr(GPtrArray) arguments =
        wy_strings_of(requirement, "--no-deps", "--no-binary", ":all:");
    g_autoptr(GPtrArray) files = resolve(arguments, settings, error);
    if (!files)
        return NULL;
    WY_EACH (const WyRemoteFile, file, files)
        if (!g_str_has_suffix(file->filename, ".whl"))
            return g_ptr_array_steal_index(files, file_index);
    return wy_fail_null(error, WY_ERROR_NOT_FOUND, "the index has no sdist for %s", requirement);
}

static bool suits(const WyWheelName *name, const WyStack *stack)
{
    g_autoptr(GPtrArray) tags = wy_wheel_name_tags(name);
    WY_EACH (const char, tag, tags)
        if (wy_tag_admits_python(tag, stack->python) && wy_tag_admits_platform(tag, stack))
            return true;
    return false;
}

GPtrArray *wy_registry_torch(const WyBuildConfig *wanted, const char *index, GError **error)
{
    const char *platform = wy_equal(wanted->os, "windows") ? "x86_64-pc-windows-msvc"
                           : wy_equal(wanted->os, "linux") ? "x86_64-manylinux_2_39"
                                                           : "aarch64-manylinux_2_39";
    /* uv cannot resolve for "3.13t" without that interpreter. A profile holds for every Python. */
    g_autofree char *python = wy_replace(wanted->python, "t", "");
    const WyBuildConfig config = {wanted->torch, wanted->cuda, python, wanted->os};
    g_autoptr(GPtrArray) arguments = wy_torch_uv_arguments(&config, index);
    g_autoptr(GPtrArray) more =
        wy_strings_of("--python-version", python, "--python-platform", platform);
    wy_strings_extend(arguments, more);
    g_autoptr(GPtrArray) files = resolve(arguments, "", error);
    if (!files)
        return NULL;

    g_autoptr(WyStack) stack = wy_stack_of_build_config(&config);
    g_autoptr(GPtrArray) projects = wy_strings_new();
    GPtrArray *chosen = wy_record_list(&wy_remote_file_type);
    /* Backwards, so that the highest build tag wins, as it does in an installer. */
    for (guint i = files->len; i-- > 0;) {
        const WyRemoteFile *file = files->pdata[i];
        g_autoptr(WyWheelName) name = wy_wheel_name_parse(file->filename, NULL);
        if (name && wy_matches("^(torch$|nvidia-)", name->project) && suits(name, stack) &&
            wy_strings_add_once(projects, name->project))
            g_ptr_array_insert(chosen, wy_equal(name->project, "torch") ? 0 : -1,
                               wy_record_copy(&wy_remote_file_type, file));
    }
    return chosen;
}
