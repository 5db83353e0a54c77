/* The facts that the program gives. Each group sets all of its own, since they come together. */
#include "facts_store.h"
#include "inference.h"
#include "wheelyard/compat/paste/paste.h"
#include "wheelyard/compat/sources/table.h"
#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/compat/stack/data.h"
#include "wheelyard/compat/stack/libraries.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define VERSION_OF "version:"

static char *yes_if(bool condition)
{
    return condition ? g_strdup("yes") : NULL;
}

static const char *pypi_cuda(const char *torch, const WyStack *stack)
{
    const char *platform = wy_stack_platform(stack);
    return torch ? wy_torch_pypi_cuda(torch, platform ? platform : "linux") : NULL;
}

static void read_stack(WyFacts *facts, const WyStack *stack)
{
    g_autoptr(json_t) report = wy_stack_report(stack);
    const char *name;
    json_t *value;
    json_object_foreach (report, name, value)
        wy_facts_put(facts, name, g_strdup(json_string_value(value)));

    const WyGpu *gpu = wy_list_at(stack->gpus, 0);
    wy_facts_put(facts, "gpu_capability", g_strdup(gpu ? gpu->capability : NULL));
    wy_facts_put(facts, "torch_release", stack->torch ? wy_parse_torch(stack->torch, NULL) : NULL);
    wy_facts_put(facts, "prerelease", yes_if(wy_stack_is_prerelease(stack)));
    wy_facts_put(facts, "official", yes_if(stack->torch && wy_stack_is_official(stack)));
    wy_facts_put(facts, "probed", yes_if(stack->probed));
    wy_facts_put(facts, "given_interpreter", g_strdup(facts->paste->diagnosis->interpreter));
    wy_facts_put(facts, "pypi_cuda",
                 g_strdup(pypi_cuda(wy_facts_get(facts, "torch_release"), stack)));
    wy_facts_put(facts, "torch_index", stack->cuda ? wy_torch_index_url(stack->cuda) : NULL);
}

static void read_shipped(WyFacts *facts, const WyStack *stack)
{
    wy_facts_put(facts, "shipped_cudas", wy_torch_cuda_majors(stack));
}

static void read_symbol(WyFacts *facts, const WyStack *stack)
{
    const char *lines = wy_facts_get(facts, "symbol_lines");
    if (!lines)
        return;
    char *symbol = wy_history_join_symbol(lines);
    bool of_torch = wy_symbol_is_torch(symbol) || wy_atlas_exports(symbol, NULL);
    const char *since = wy_cuda_call_since(symbol);
    wy_facts_put(facts, "symbol_name", wy_symbol_demangle(symbol));
    wy_facts_put(facts, "symbol_owner",
                 g_strdup(wy_symbol_is_driver(symbol) ? "driver"
                          : of_torch                  ? "torch"
                                                      : "other"));
    wy_facts_put(facts, "symbol_cuda", g_strdup(since));
    wy_facts_put(facts, "symbol", symbol);
}

static void read_library(WyFacts *facts, const WyStack *stack)
{
    static const char *const kinds[] = {
        [WY_LIBRARY_OTHER] = "other",           [WY_LIBRARY_RUNTIME] = "runtime",
        [WY_LIBRARY_DESKTOP] = "desktop",       [WY_LIBRARY_PYTHON] = "python",
        [WY_LIBRARY_DRIVER] = "driver",         [WY_LIBRARY_TORCH] = "torch",
        [WY_LIBRARY_TORCH_CUDA] = "torch-cuda", [WY_LIBRARY_TORCH_ROCM] = "torch-rocm",
        [WY_LIBRARY_NVIDIA] = "nvidia",
    };
    const char *name = wy_facts_get(facts, "library");
    if (!name)
        return;
    const WyCudaLibrary *library = wy_cuda_library(name);
    wy_facts_put(facts, "library_kind", g_strdup(kinds[wy_library_kind(name)]));
    wy_facts_put(facts, "library_cuda", wy_cuda_library_major(name));
    wy_facts_put(facts, "library_package", g_strdup(library ? library->package : NULL));
}

static void read_project(WyFacts *facts, const WyStack *stack)
{
    const char *package = wy_facts_get(facts, "package");
    wy_facts_put(facts, "project", package ? wy_project_parse(package, NULL) : NULL);
}

static void read_published(WyFacts *facts, const WyStack *stack)
{
    const char *name = wy_facts_get(facts, "project");
    const WyPublicProject *project =
        name ? wy_source_table_project(wy_data_table(&wy_sources_table), name) : NULL;
    if (!project)
        return;
    wy_facts_put(facts, "published", g_strdup(project->name));
    wy_facts_put(facts, "source_url", g_strdup(project->source));
    wy_facts_put(facts, "source_subdir", g_strdup(project->subdir));

    const WyGpuSupport *gpus = project->gpus;
    const char *capability = gpus ? wy_facts_get(facts, "capability") : NULL;
    if (capability && !wy_specifier_admits(gpus->capability, capability))
        wy_facts_put(facts, "gpu_unsupported",
                     g_strdup_printf("it needs compute capability %s%s%s", gpus->capability,
                                     gpus->instead ? ", and " : "",
                                     gpus->instead ? gpus->instead : ""));
}

static char *version_of(WyFacts *facts, const char *project)
{
    WyFactsOfPaste *paste = facts->paste;
    const WyStack *stack = &paste->diagnosis->stack;
    WY_EACH (const WyPackage, package, stack->packages) {
        g_autofree char *name = wy_project_normalise(package->name);
        if (wy_equal(name, project))
            return g_strdup(package->version);
    }
    if (stack->probed)
        return NULL;
    if (!paste->packages)
        paste->packages = wy_paste_packages(wy_facts_text(facts));
    return g_strdup(g_hash_table_lookup(paste->packages, project));
}

static void read_versions(WyFacts *facts, const WyStack *stack)
{
    const char *project = wy_facts_get(facts, "project");
    if (!project)
        return;
    if (!facts->paste->wheels)
        facts->paste->wheels = wy_paste_wheels(wy_facts_text(facts));
    const char *wheel = g_hash_table_lookup(facts->paste->wheels, project);
    wy_facts_put(facts, "installed_version", version_of(facts, project));
    wy_facts_put(facts, "wheel_version", wheel && *wheel ? g_strdup(wheel) : NULL);
}

static void read_driver(WyFacts *facts, const WyStack *stack)
{
    const char *cuda = wy_facts_get(facts, "driver_for_cuda");
    if (cuda)
        wy_facts_put(facts, "new_driver",
                     g_strdup(wy_cuda_driver_for_toolkit(cuda, wy_equal(stack->os, "windows"))));
}

static void read_new_torch(WyFacts *facts, const WyStack *stack)
{
    const char *torch = wy_facts_get(facts, "wants_torch"),
               *cuda = wy_facts_get(facts, "suitable_cuda");
    g_autoptr(WyBuildConfig) config =
        torch && cuda ? wy_torch_choose(stack, torch, cuda, wy_facts_get(facts, "usual_cuda"))
                      : NULL;
    if (!config)
        return;
    wy_facts_put(facts, "new_torch", g_strdup(config->torch));
    wy_facts_put(facts, "new_cuda", g_strdup(config->cuda));
    wy_facts_put(facts, "new_on_pypi", yes_if(wy_torch_is_on_pypi(config)));
    wy_facts_put(facts, "new_index", wy_torch_index_url(config->cuda));
}

static const struct {
    const char *names; /* a pattern */
    void (*read)(WyFacts *facts, const WyStack *stack);
} built_in[] = {
    {"^(os|arch|python|torch(_release|_index)?|cuda|accelerator|glibc|driver(_cuda)?|toolkit"
     "|gpu(_capability)?|prerelease|official|probed|given_interpreter|pypi_cuda)$",
     read_stack},
    {"^shipped_cudas$", read_shipped},
    {"^symbol(_name|_owner|_cuda)?$", read_symbol},
    {"^library_(kind|cuda|package)$", read_library},
    {"^project$", read_project},
    {"^(published|source_url|source_subdir|gpu_unsupported)$", read_published},
    {"^(installed|wheel)_version$", read_versions},
    {"^new_driver$", read_driver},
    {"^new_(torch|cuda|index|on_pypi)$", read_new_torch},
};

static void read_built_in(WyFacts *facts, const char *name)
{
    if (g_str_has_prefix(name, VERSION_OF))
        wy_facts_put(facts, name, version_of(facts, name + strlen(VERSION_OF)));
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        if (wy_matches(built_in[i].names, name))
            built_in[i].read(facts, &facts->paste->diagnosis->stack);
}

WyFacts *wy_facts_new(const WyDiagnosis *diagnosis)
{
    return wy_facts_start(diagnosis, read_built_in);
}
