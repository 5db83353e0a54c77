#include "wheelyard/build/toolchain/venv.h"

#include "wheelyard/compat/stack/probe.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/system.h"

#include <string.h>

#define FARM_WHEELS "farm"
#define FARM_PINS "farm.txt"

/* The pins keep a newer version on the index from being taken in their place. */
bool wy_venv_add_farm_wheels(WyStageContext *context, GError **error)
{
    g_autofree char *folder = wy_stage_path(context, FARM_WHEELS);
    g_autofree char *pins_path = wy_stage_path(context, FARM_PINS);
    g_autoptr(GString) pins = g_string_new(NULL);
    g_autoptr(GPtrArray) inputs = wy_map_keys(context->spec->inputs);
    WY_EACH (const char, input, inputs) {
        if (!g_str_has_prefix(input, WY_BLOB_FARM_WHEEL))
            continue;
        const char *filename = input + strlen(WY_BLOB_FARM_WHEEL);
        g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, error);
        g_autofree char *blob = wy_attempt_input(context->attempt, input);
        g_autofree char *path = wy_path(folder, filename);
        if (!name || !wy_folder_make(folder, error) || !wy_file_link(blob, path, error))
            return false;
        wy_attempt_say("the cell's channel has %s", filename);
        g_string_append_printf(pins, "%s==%s\n", name->project, name->version);
    }
    return pins->len == 0 || wy_file_write(pins_path, pins->str, -1, error);
}

/* The index or the folder that has the cell's torch; NULL for an official build. */
static char *torch_place(const WyStageContext *context)
{
    const WyBuildConfig *config = &context->spec->target;
    const char *place = config->torch_source ? g_hash_table_lookup(context->config->torch_sources,
                                                                   config->torch_source)
                                             : NULL;
    g_autofree char *tag = wy_cuda_tag(config->cuda);
    return place ? wy_replace(place, "{variant}", tag) : NULL;
}

/* From 3.14 on, uv takes a bare version to mean a free-threaded build as well. */
static char *python_request(const char *python)
{
    bool is_ambiguous = !g_str_has_suffix(python, "t") && wy_version_compare(python, "3.14") >= 0;
    return g_strconcat(python, is_ambiguous ? "+gil" : NULL, NULL);
}

char *wy_venv_origin(const WyStageContext *context)
{
    g_autoptr(GPtrArray) parts = wy_strings_new();
    g_autoptr(GPtrArray) inputs = wy_map_keys(context->spec->inputs);
    WY_EACH (const char, input, inputs)
        if (g_str_has_prefix(input, WY_BLOB_FARM_WHEEL))
            wy_strings_add(parts, g_hash_table_lookup(context->spec->inputs, input));

    g_autofree char *request = python_request(context->spec->target.python);
    if (!g_str_equal(request, context->spec->target.python))
        wy_strings_add(parts, request);
    return parts->len ? wy_strings_join(parts, "\n") : NULL;
}

/*
 * With `alone`, a torch of a named source can come from nowhere else, not even uv's cache: it may
 * have new bytes under its old version. --refresh-package says that too, but fails when offline.
 */
static GPtrArray *torch_arguments(const WyStageContext *context, bool alone)
{
    if (context->config->python)
        return wy_strings_of("--no-deps");
    g_autofree char *place = torch_place(context);
    if (!place)
        return wy_torch_uv_arguments(&context->spec->target, context->config->torch_index);

    g_autofree char *torch = g_strconcat("torch==", context->spec->target.torch, NULL);
    bool is_index = strstr(place, "://");
    if (alone)
        return is_index ? wy_strings_of(torch, "--no-deps", "--reinstall-package=torch",
                                        "--no-config", "--index", place, "--default-index", place)
                        : wy_strings_of(torch, "--no-deps", "--reinstall-package=torch",
                                        "--no-index", "--find-links", place);
    return is_index
               ? wy_strings_of(torch, "--index", place, "--index-strategy", "unsafe-best-match")
               : wy_strings_of(torch, "--find-links", place);
}

/* With no `requirements` at all, installs torch without its dependencies. */
static bool install(WyStageContext *context, const char *python, const GPtrArray *requirements,
                    WyVenvFiles files, WyFault fault, GError **error)
{
    g_autoptr(GPtrArray) arguments = wy_strings_of("pip", "install", "--python", python);
    g_autoptr(GPtrArray) torch = torch_arguments(context, !requirements);
    wy_strings_extend(arguments, torch);
    g_autofree char *pins = wy_stage_path(context, FARM_PINS);
    if (wy_file_exists(pins)) {
        wy_strings_add(arguments, "--find-links=" FARM_WHEELS);
        wy_strings_add(arguments, "--constraints=" FARM_PINS);
    }
    if (files == WY_VENV_COPIED)
        wy_strings_add(arguments, "--link-mode=copy");
    if (requirements)
        wy_strings_extend(arguments, requirements);
    return wy_stage_uv(context, arguments, fault, error);
}

static bool create(WyStageContext *context, const char *folder, const char *python, GError **error)
{
    g_autoptr(GPtrArray) arguments =
        wy_strings_of("venv", "--no-project", "--python", python, folder);
    if (wy_stage_uv(context, arguments, WY_FAULT_FARM, error))
        return true;
    const char *complaint = context->result->reason;
    if (complaint && wy_matches("No interpreter found|Failed to (download|inspect)", complaint))
        wy_result_set_fault(context->result, WY_FAULT_FARM,
                            "this worker has no Python %s, and uv could not download it; install "
                            "it, or set UV_PYTHON_INSTALL_MIRROR",
                            context->spec->target.python);
    return false;
}

static char *python_path(const WyStageContext *context, const char *folder, const char *name,
                         GError **error)
{
    g_autofree char *python = wy_system_venv_python(folder);
    g_autoptr(GPtrArray) argv = wy_strings_of(
        python, "-c", "import sys, sysconfig; print(sysconfig.get_path(sys.argv[1]))", name);
    return wy_command_output(&(WyCommand){argv, context->env}, error);
}

/* Debian's Python has its headers in a package of their own, and uv's always has them. */
static void prefer_headers(const WyStageContext *context, const char *folder, const char *request)
{
    g_autofree char *headers = python_path(context, folder, "include", NULL);
    g_autofree char *header = headers ? wy_path(headers, "Python.h") : NULL;
    if (!header || wy_file_exists(header))
        return;
    wy_attempt_say("there is no %s, so this asks uv for a Python of its own", header);
    g_autoptr(GPtrArray) arguments = wy_strings_of("venv", "--no-project", "--clear",
                                                   "--managed-python", "--python", request, folder);
    wy_stage_uv_try(context, arguments);
}

bool wy_venv_make(WyStageContext *context, const char *folder, const GPtrArray *requirements,
                  WyVenvFiles files, GError **error)
{
    g_autofree char *python = wy_system_venv_python(folder);
    g_autoptr(GPtrArray) none = wy_strings_new();
    const WyBuildConfig *config = &context->spec->target;
    g_autofree char *request = python_request(config->python);
    if (config->torch_source &&
        !g_hash_table_contains(context->config->torch_sources, config->torch_source))
        return wy_fail(error, WY_ERROR_FAILED, "this worker has no torch source named %s",
                       config->torch_source);
    if (!create(context, folder, request, error))
        return false;
    if (context->spec->stage == WY_STAGE_BUILD)
        prefer_headers(context, folder, request);
    /* torch goes in first, so that a torch that cannot be had is not blamed on the package. */
    return (!config->torch_source ||
            install(context, python, NULL, files, WY_FAULT_TORCH, error)) &&
           install(context, python, none, files, WY_FAULT_TORCH, error) &&
           (!requirements->len ||
            install(context, python, requirements, files, WY_FAULT_PACKAGE, error));
}

bool wy_venv_install(WyStageContext *context, const GPtrArray *requirements, GError **error)
{
    return install(context, context->python, requirements, WY_VENV_LINKED, WY_FAULT_PACKAGE, error);
}

bool wy_venv_overlay(WyStageContext *context, const char *folder, GError **error)
{
    g_autoptr(WyProbe) installed = wy_probe_run(context->config->python, context->env, error);
    if (!installed || !create(context, folder, context->config->python, error))
        return false;

    g_autofree char *site = python_path(context, folder, "purelib", error);
    if (!site)
        return false;
    g_autofree char *path = wy_path(site, "installed.pth");
    g_autofree char *lines = wy_strings_join(installed->sites, "\n");
    return wy_file_write(path, lines, -1, error);
}
