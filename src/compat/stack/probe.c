#include "wheelyard/compat/stack/probe.h"

#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/util/base/embedded.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/process.h"
#include "wheelyard/util/os/system.h"

#include <string.h>

#define PROBE_TIMEOUT_S 90

static const WyField wy_probe_fields[] = {
    WY_STRUCT(WyProbe, stack, wy_stack_type),
    WY_FIELD(WyProbe, interpreter),
    WY_FIELD(WyProbe, torch_site),
    WY_FIELD(WyProbe, sites),
    {0},
};
WY_DEFINE_RECORD(WyProbe, wy_probe);

GString *wy_site_read(const char *site, const char *folder, const char *name, GError **error)
{
    g_autofree char *path = wy_path(site, folder, name);
    return wy_file_read(path, WY_MAX_METADATA_BYTES, error);
}

static char *assigned(const char *version_py, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("(?m)^%s\\b[^=\n]*= *['\"]([^'\"\n]+)", name);
    return wy_capture(pattern, version_py);
}

bool wy_probe_parse_version(const char *version_py, char **torch, char **cuda)
{
    g_autofree char *version = assigned(version_py, "__version__");
    g_autofree char *toolkit = assigned(version_py, "cuda");
    g_autofree char *hip = assigned(version_py, "hip");
    g_autofree char *xpu = assigned(version_py, "xpu");
    WyVersion parsed;
    if (!wy_version_parse(version, &parsed))
        return false;

    g_autofree char *rocm = wy_capture("^(rocm[\\d.]*\\d)", parsed.local);
    *parsed.local = '\0';
    wy_take(torch, wy_version_format(&parsed));
    wy_take(cuda, wy_version_prefix(toolkit, 2));
    if (!*cuda)
        wy_set(cuda, rocm ? rocm : hip ? "rocm" : xpu ? "xpu" : "cpu");
    return true;
}

static void read_torch(WyProbe *probe)
{
    WyStack *stack = &probe->stack;
    g_autofree char *path = wy_path(probe->torch_site, "torch", "version.py");
    g_autoptr(GString) text = wy_file_read(path, WY_MAX_METADATA_BYTES, NULL);
    if (!text || !wy_probe_parse_version(text->str, &stack->torch, &stack->cuda)) {
        wy_strings_addf(stack->notes, "%s gives no version, so torch counts as not installed",
                        path);
        wy_set(&probe->torch_site, NULL);
        return;
    }
    /* PyTorch's own wheels all carry their build as a label in this file. */
    g_autofree char *version = assigned(text->str, "__version__");
    const char *label = strchr(version, '+');
    g_autofree char *build = label ? wy_stack_build_of_label(label + 1) : NULL;
    stack->foreign = !build && wy_equal(stack->os, "linux") && wy_equal(stack->arch, "x86_64");
}

static char *find_interpreter(const char *python, GError **error)
{
    const char *active = g_getenv("VIRTUAL_ENV");
    python = python ? python : active && *active ? active : NULL;
    g_autofree char *inside =
        python && wy_file_is_folder(python) ? wy_system_venv_python(python) : NULL;
    char *found = python ? g_find_program_in_path(inside ? inside : python) : NULL;
    for (const char *const *name = wy_system_python_names; *name && !python && !found; name++)
        found = g_find_program_in_path(*name);
    if (!found)
        wy_error_set(error, WY_ERROR_NOT_FOUND, "there is no Python at \"%s\"; name one with --env",
                     python ? python : wy_system_python_names[0]);
    return found;
}

/* The folder itself, or that of a Windows environment, if no interpreter can be asked there. */
static char *find_bare_site(const char *folder)
{
    g_autofree char *interpreter = wy_system_venv_python(folder);
    g_autofree char *windows = wy_path(folder, "Lib", "site-packages");
    if (!wy_file_is_folder(folder) || wy_file_exists(interpreter))
        return NULL;
    return g_canonicalize_filename(wy_file_is_folder(windows) ? windows : folder, NULL);
}

/* torch's wheel was chosen for one Python and one platform, so its tag names them. */
static WyProbe *probe_site(const char *site, GError **error)
{
    g_autoptr(GPtrArray) names = wy_folder_list(site);
    g_autoptr(GPtrArray) tag = NULL;
    WY_EACH (const char, name, names) {
        bool is_wanted = !tag && wy_matches("^torch-.*\\.dist-info$", name);
        g_autoptr(GString) text = is_wanted ? wy_site_read(site, name, "WHEEL", NULL) : NULL;
        if (text)
            tag = wy_captures("(?m)^Tag: cp3(\\d+)-\\w+?(t?)-(\\S+)", text->str);
    }
    if (!tag)
        return wy_fail_null(error, WY_ERROR_NOT_FOUND,
                            "%s holds no Python and no installed torch; give --env an interpreter, "
                            "an environment or a site-packages folder",
                            site);

    WyProbe *probe = wy_probe_new();
    WyStack *stack = &probe->stack;
    const char *platform = tag->pdata[3];
    stack->python = g_strconcat("3.", tag->pdata[1], tag->pdata[2], NULL);
    wy_set(&stack->os, strstr(platform, "linux")   ? "linux"
                       : strstr(platform, "macos") ? "macos"
                                                   : "windows");
    wy_set(&stack->arch, wy_matches("aarch64|arm64", platform) ? "aarch64" : "x86_64");
    wy_strings_add(stack->notes, "only this folder was read, not the machine's own libraries");
    probe->torch_site = g_strdup(site);
    wy_strings_add(probe->sites, site);
    read_torch(probe);
    return probe;
}

WyProbe *wy_probe_run(const char *python, GHashTable *env, GError **error)
{
    g_autofree char *site = python ? find_bare_site(python) : NULL;
    if (site)
        return probe_site(site, error);

    g_autofree char *interpreter = find_interpreter(python, error);
    if (!interpreter)
        return NULL;
    g_autoptr(GPtrArray) argv =
        wy_strings_of(interpreter, "-c", wy_embedded("workers/probe.py")->data);
    g_autofree char *output =
        wy_command_output(&(WyCommand){argv, env, .timeout_s = PROBE_TIMEOUT_S}, error);
    if (!output)
        return NULL;

    /* A .pth file may have printed something first. */
    const char *line = strrchr(output, '\n');
    g_autoptr(WyProbe) probe = wy_record_from_text(&wy_probe_type, line ? line : output, NULL);
    if (!probe || !probe->stack.python)
        return wy_fail_null(error, WY_ERROR_INPUT, "%s does not answer like a Python", interpreter);

    WY_EACH (WyGpu, gpu, probe->stack.gpus)
        if (!gpu->capability)
            gpu->capability = wy_gpu_capability(gpu->name);
    if (probe->torch_site)
        read_torch(probe);
    return g_steal_pointer(&probe);
}
