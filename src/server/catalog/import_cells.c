#include "wheelyard/server/catalog/import_cells.h"

#include "wheelyard/compat/sources/label.h"
#include "wheelyard/compat/sources/table.h"
#include "wheelyard/compat/stack/data.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/compat/wheel/abi_range.h"
#include "wheelyard/util/formats/version.h"

static WyClaim *claim_of(const WyManifest *manifest)
{
    const WySourceTable *table = wy_data_table(&wy_sources_table);
    g_autofree char *label = wy_capture("^[^-]+-[^-+]+\\+([^-]+)-", manifest->filename);
    WyClaim *claim = wy_claim_new();
    if (label)
        wy_label_read(label, table->labels, claim);
    return claim;
}

static char *torch_of(const WyManifest *manifest, const WyClaim *claim)
{
    g_autofree char *pin = wy_manifest_torch_pin(manifest);
    char *pinned = pin ? wy_capture("^==([^,*]+)$", pin) : NULL;
    return pinned || !claim->torch ? pinned : wy_parse_torch(claim->torch, NULL);
}

/* A label may name only CUDA's major version, or a toolkit that torch itself has no build for. */
static char *cuda_of(const WyStack *stack, const WyClaim *claim)
{
    if (!wy_cuda_is_version(claim->cuda))
        return wy_equal(claim->cuda, "cpu") ? g_strdup("cpu") : NULL;
    g_autofree char *newest = NULL;
    g_autoptr(GPtrArray) shipped = wy_torch_build_configs();
    WY_EACH (const WyBuildConfig, config, shipped) {
        if (!wy_equal(config->torch, stack->torch) ||
            !wy_equal(config->os, wy_stack_platform(stack)) ||
            !wy_version_same_prefix(config->cuda, claim->cuda, 1))
            continue;
        if (g_str_equal(config->cuda, claim->cuda))
            return g_strdup(config->cuda);
        wy_version_raise(&newest, config->cuda);
    }
    return newest ? g_steal_pointer(&newest) : wy_parse_cuda(claim->cuda, NULL);
}

static WyStack *stack_of(const WyManifest *manifest, const WyImportChoice *choice, GError **error)
{
    g_autoptr(WyClaim) claim = claim_of(manifest);
    g_autofree char *torch = choice->torch ? g_strdup(choice->torch) : torch_of(manifest, claim);
    if (!torch)
        return wy_fail_null(error, WY_ERROR_INPUT, "it names no one torch; say which with --torch");
    g_autoptr(WyStack) stack = wy_stack_new();
    if (!wy_stack_set(stack, "torch", torch, error) ||
        (choice->cuda && !wy_stack_set(stack, "cuda", choice->cuda, error)))
        return NULL;
    stack->os = g_strdup(manifest->needs.os ? manifest->needs.os : "linux");
    stack->arch = g_strdup(manifest->needs.arch);
    if (!stack->cuda)
        stack->cuda = cuda_of(stack, claim);
    wy_stack_assume_pypi(stack, NULL);
    if (!stack->cuda)
        return wy_fail_null(error, WY_ERROR_INPUT, "say which build of torch %s with --cuda",
                            stack->torch);
    return g_steal_pointer(&stack);
}

static GPtrArray *pythons_of(const char *filename, const char *chosen, GError **error)
{
    g_autoptr(GPtrArray) pythons = wy_strings_new();
    g_autoptr(GPtrArray) words = wy_strings_split(chosen ? chosen : "", ", ");
    WY_EACH (const char, word, words) {
        g_autoptr(WyStack) stack = wy_stack_new();
        if (!wy_stack_set(stack, "python", word, error))
            return NULL;
        g_autofree char *python = wy_python_minor(stack->python);
        if (wy_abi_range_name_admits(filename, python))
            wy_strings_add_once(pythons, python);
    }
    g_autofree char *tagged = wy_capture("-cp3\\d+-cp3(\\d+t?)-", filename);
    if (!pythons->len && tagged)
        wy_strings_addf(pythons, "3.%s", tagged);
    if (!pythons->len)
        return wy_fail_null(error, WY_ERROR_INPUT, "%s; say which with --python",
                            chosen ? "its tags admit none of those Pythons"
                                   : "it names no one Python");
    return g_steal_pointer(&pythons);
}

GPtrArray *wy_import_cells(const WyManifest *manifest, const WyImportChoice *choice, GError **error)
{
    g_autoptr(WyStack) stack = stack_of(manifest, choice, error);
    g_autoptr(GPtrArray) pythons =
        stack ? pythons_of(manifest->filename, choice->pythons, error) : NULL;
    if (!pythons)
        return NULL;
    GPtrArray *cells = wy_record_list(&wy_build_config_type);
    WY_EACH (const char, python, pythons) {
        WyBuildConfig *cell = wy_build_config_new();
        *cell = (WyBuildConfig){.torch = g_strdup(stack->torch),
                                .cuda = g_strdup(stack->cuda),
                                .python = g_strdup(python),
                                .os = g_strdup(wy_stack_platform(stack))};
        g_ptr_array_add(cells, cell);
    }
    return cells;
}
