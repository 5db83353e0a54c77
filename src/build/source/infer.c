#include "wheelyard/build/source/infer.h"

#include "wheelyard/build/source/argument.h"
#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/compat/stack/probe.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/matrix/matrix.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/system.h"

#include <string.h>

void wy_infer_flags_entries(WyInferFlags *flags, GOptionEntry entries[WY_INFER_OPTIONS])
{
    const GOptionEntry own[WY_INFER_OPTIONS] = {
        {"ref", 0, 0, G_OPTION_ARG_STRING, &flags->ref, "Source: this tag, branch or commit",
         "REF"},
        {"subdir", 0, 0, G_OPTION_ARG_FILENAME, &flags->subdir,
         "Source: the project is in this folder of it", "DIR"},
        {"env", 0, 0, G_OPTION_ARG_FILENAME, &flags->env,
         "Source: build for this interpreter or environment (the current one)", "PYTHON"},
        {"torch", 0, 0, G_OPTION_ARG_STRING, &flags->torch,
         "Source: build for this torch; alone, it means PyPI's build", "2.13.0"},
        {"cuda", 0, 0, G_OPTION_ARG_STRING, &flags->cuda,
         "Source: build for this CUDA build of torch, or cpu", "13.0"},
        {"gpu-archs", 0, 0, G_OPTION_ARG_STRING, &flags->gpu_archs,
         "Source: build for these GPUs, or with native for this machine's (all of torch's)",
         "8.0,9.0"},
    };
    memcpy(entries, own, sizeof own);
}

bool wy_infer_flags_are_given(const WyInferFlags *flags)
{
    return flags->ref || flags->subdir || flags->env || flags->torch || flags->cuda ||
           flags->gpu_archs;
}

void wy_infer_flags_clear(WyInferFlags *flags)
{
    g_free(flags->ref);
    g_free(flags->subdir);
    g_free(flags->env);
    g_free(flags->torch);
    g_free(flags->cuda);
    g_free(flags->gpu_archs);
}

static WyStack *stack_of_flags(const WyInferFlags *flags, const char *python, GError **error)
{
    g_autoptr(WyStack) stack = wy_stack_new();
    bool valid = (!flags->torch || wy_stack_set(stack, "torch", flags->torch, error)) &&
                 (!flags->cuda || wy_stack_set(stack, "cuda", flags->cuda, error)) &&
                 (!python || wy_stack_set(stack, "python", python, error));
    return valid ? g_steal_pointer(&stack) : NULL;
}

/* A machine with no Python at all can still build. */
static WyProbe *probe_environment(const char *named, GError **error)
{
    WyProbe *probe = wy_probe_run(named, NULL, named ? error : NULL);
    return probe || named ? probe : wy_probe_new();
}

/* The flags come first. A Python without torch is only a preference, unless it was named. */
static WyBuildConfig *choose_cell(const WyStack *given, const WyStack *found, bool is_named,
                                  GError **error)
{
    g_autoptr(WyBuildConfig) cell = wy_build_config_new();
    const char *python = given->python                                 ? given->python
                         : is_named || (found->torch && !given->torch) ? found->python
                                                                       : NULL;
    cell->os = g_strdup(wy_system_os());
    cell->python = python ? wy_python_minor(python) : NULL;
    cell->cuda = g_strdup(given->cuda || given->torch ? given->cuda : found->cuda);
    if (cell->cuda && !wy_cuda_is_version(cell->cuda) && !g_str_equal(cell->cuda, "cpu"))
        return wy_fail_null(
            error, WY_ERROR_INPUT,
            "wheelyard does not build for %s; choose a stack with --torch and --cuda", cell->cuda);
    g_autofree char *torch =
        given->torch ? g_strdup(given->torch) : wy_version_prefix(found->torch, 3);
    if (torch && !(cell->torch = wy_parse_torch(torch, error)))
        return NULL;
    return g_steal_pointer(&cell);
}

static GPtrArray *choose_archs(const char *given, const WyStack *found, GError **error)
{
    g_autoptr(GPtrArray) archs = wy_strings_new();
    if (wy_equal(given, "native")) {
        WY_EACH (const WyGpu, gpu, found->gpus)
            if (gpu->capability)
                wy_strings_add_once(archs, gpu->capability);
        return archs->len ? g_steal_pointer(&archs)
                          : wy_fail_null(error, WY_ERROR_INPUT,
                                         "no GPU was found here; give --gpu-archs a list such as "
                                         "8.0,9.0");
    }
    g_autoptr(GPtrArray) words = wy_strings_split(given ? given : "", " ,;");
    WY_EACH (const char, word, words) {
        g_autofree char *arch = wy_parse_gpu_arch(word, error);
        if (!arch)
            return NULL;
        wy_strings_add_once(archs, arch);
    }
    return g_steal_pointer(&archs);
}

static void say_whose_stack(const WyProbe *probe, const WyStack *given)
{
    g_autofree char *torch = wy_stack_describe_torch(&probe->stack);
    if (given->torch)
        return;
    if (probe->stack.torch)
        fprintf(stderr, "%s has %s.", probe->interpreter ? probe->interpreter : probe->torch_site,
                torch);
    else
        fputs("No torch is installed here, so the newest that suits the project is taken.", stderr);
    fputs(" --torch, --cuda and --python choose another stack.\n", stderr);
}

/* Its name follows from its text, so that two commands at once cannot disturb each other. */
static char *save(const char *text, GError **error)
{
    g_autoptr(WyMatrix) matrix = wy_matrix_parse("the inferred matrix", text, strlen(text), error);
    g_autofree char *folder = wy_system_cache_path("matrices");
    if (!matrix || !wy_folder_make(folder, error))
        return NULL;
    g_autofree char *hash = wy_hash_bytes(text, strlen(text));
    g_autofree char *name = g_strdup_printf("%s-%.8s.yaml", wy_matrix_name(matrix), hash);
    g_autofree char *path = wy_path(folder, name);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error)
               ? g_steal_pointer(&path)
               : NULL;
}

static void show(const char *text, const char *path, const char *argument)
{
    g_autofree char *masked = wy_text_redact(text);
    g_autofree char *word = wy_text_shell_word(path);
    g_autofree char *own = wy_path(argument, "matrix.yaml");
    fprintf(stderr, "\n%s\nTo keep this matrix or to change it: cp -i %s matrix.yaml\n", masked,
            word);
    if (wy_file_exists(own))
        fprintf(stderr, "%s is not used; to use it, name it in place of the folder.\n", own);
    fputc('\n', stderr);
}

static char *infer(const char *argument, const WyInferFlags *flags, WyInitRequest request,
                   GError **error)
{
    g_autoptr(WyOpenSource) source =
        wy_source_open(argument, flags->ref, flags->subdir, WY_CLONE_AS_FILES, error);
    if (!source)
        return NULL;
    request.root = source->root;
    request.source = &source->spec;
    request.version = source->version;
    g_autofree char *text = wy_matrix_init(&request, error);
    char *path = text ? save(text, error) : NULL;
    if (path)
        show(text, path, argument);
    return path;
}

char *wy_infer_matrix_file(const char *argument, const WyInferFlags *flags, char **python,
                           GError **error)
{
    bool is_version = *python && wy_matches("^(py|cp)?3\\.?\\d+(\\.\\d+)?t?$", *python);
    if (!wy_argument_is_source(argument)) {
        if (!wy_infer_flags_are_given(flags) && !is_version)
            return g_strdup(argument);
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "%s is taken for a matrix file, which names its own source, versions "
                            "and GPUs; edit it, or choose among its cells with --only",
                            argument);
    }

    g_autofree char *version = is_version ? g_steal_pointer(python) : NULL;
    const char *named = *python ? *python : flags->env;
    g_autoptr(WyStack) given = stack_of_flags(flags, version, error);
    g_autoptr(WyProbe) probe = given ? probe_environment(named, error) : NULL;
    const WyStack *found = probe ? &probe->stack : NULL;
    g_autoptr(WyBuildConfig) cell = found ? choose_cell(given, found, named, error) : NULL;
    g_autoptr(GPtrArray) archs = cell ? choose_archs(flags->gpu_archs, found, error) : NULL;
    if (!archs)
        return NULL;

    /* A worker fetches only PyTorch's own builds, and installs nothing into another's Python. */
    bool is_unofficial = found->torch && !wy_stack_is_official(found) && wy_stack_is_empty(given);
    if (is_unofficial || *python)
        wy_set(python, found->torch ? probe->interpreter : NULL);
    say_whose_stack(probe, given);
    g_autofree char *preferred = found->python ? wy_python_minor(found->python) : NULL;
    return infer(argument, flags,
                 (WyInitRequest){.cell = cell, .preferred_python = preferred, .gpu_archs = archs},
                 error);
}
