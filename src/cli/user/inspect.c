#include "wheelyard/cli/user/commands.h"

static json_t *to_json(const WyManifest *manifest)
{
    json_t *json = wy_record_to_json(&wy_manifest_type, manifest);
    g_autoptr(WyGpuCode) all = wy_gpu_code_new();
    WY_EACH (const WyBinary, binary, manifest->binaries) {
        wy_gpu_code_merge(all, &binary->gpu_code);
        g_autoptr(GPtrArray) imports = wy_binary_imports(binary);
        json_object_set_new(json_array_get(json_object_get(json, "binaries"), binary_index),
                            "imports", wy_json_strings(imports));
    }
    json_object_update(json, json_object_get(json, "needs"));
    json_object_del(json, "needs");

    json_object_set(json, "own_gpu_code", json_object_get(json, "gpu_code"));
    json_object_set_new(json, "gpu_code", wy_record_to_json(&wy_gpu_code_type, all));
    return json;
}

static void print_line(const char *label, const char *value)
{
    if (value && *value)
        wy_cli_print("  %-12s%s\n", label, value);
}

static void print_list(const char *label, const GPtrArray *values, const char *separator)
{
    g_autofree char *joined = wy_strings_join(values, separator);
    print_line(label, joined);
}

static void print_gpu_code(const WyGpuCode *code)
{
    g_autofree char *text = wy_gpu_code_describe(code);
    if (code->ptx_version)
        wy_setf(&text, "%s (PTX ISA %s)", text, code->ptx_version);
    print_line("GPU code", text);
}

static void print_symbols(const WyBinary *binary)
{
    WY_EACH (const WyImports, group, binary->import_groups) {
        g_autofree char *from =
            g_strjoin(" ", group->library ? group->library : "any library", group->version, NULL);
        if (group->names->len)
            wy_cli_print("  imports from %s%s%s%s:\n", from, group->weak ? ", weak" : "",
                         group->delayed ? ", delay-loaded" : "", group->unused ? ", unused" : "");
        WY_EACH (const char, symbol, group->names) {
            g_autofree char *name = wy_symbol_demangle(symbol);
            wy_cli_print("    %s\n", name);
        }
    }
    if (binary->exports->len)
        wy_cli_print("  exports:\n");
    WY_EACH (const char, symbol, binary->exports) {
        g_autofree char *name = wy_symbol_demangle(symbol);
        const char *forward = g_hash_table_lookup(binary->forwarders, symbol);
        wy_cli_print("    %s%s%s\n", name, forward ? " -> " : "", forward ? forward : "");
    }
}

static void print_binary(const WyBinary *binary, bool symbols)
{
    g_autoptr(GPtrArray) imports = wy_binary_imports(binary);
    wy_cli_print("\n%s: %s %s %s, %u import%s, %u export%s\n", binary->path,
                 binary->format == WY_BINARY_PE ? "PE" : "ELF", binary->machine,
                 binary->program ? "program" : "library", imports->len, wy_plural(imports->len),
                 binary->exports->len, wy_plural(binary->exports->len));
    print_list("needs", binary->needed, " ");
    print_list("RPATH", binary->rpath, ":");
    if (!wy_gpu_code_is_empty(&binary->gpu_code))
        print_gpu_code(&binary->gpu_code);
    if (symbols)
        print_symbols(binary);
}

static void print_needs(const WyNeeds *needs)
{
    static const char *const abi_meanings[] = {
        [WY_TORCH_ABI_NONE] = "not linked",
        [WY_TORCH_ABI_STABLE] = "stable ABI",
        [WY_TORCH_ABI_CXX] = "C++ ABI, which ties it to the torch version that it was built with",
    };
    g_autofree char *text = g_strdup(abi_meanings[needs->torch_abi]);
    if (needs->min_torch)
        wy_setf(&text, "%s, torch %s or newer", text, needs->min_torch);
    print_line("torch", text);
    print_line("C++ strings", needs->string_abi ? wy_string_abi_describe(needs->string_abi) : NULL);
    print_line("glibc", needs->min_glibc);
    print_line("GLIBCXX", needs->min_libstdcxx);
    print_gpu_code(&needs->gpu_code);
    print_line("CUDA", needs->cuda_runtime);
    wy_set(&text, needs->min_driver);
    if (needs->driver_call)
        wy_setf(&text, "%s (newest call: %s)", text, needs->driver_call);
    print_line("driver", text);
}

static void print_manifest(const WyManifest *manifest, bool symbols)
{
    wy_cli_print("%s\n", manifest->filename);
    print_list("tags", manifest->tags, " ");
    print_list("requires", manifest->requires, "; ");
    print_needs(&manifest->needs);
    if (manifest->tags->len)
        wy_cli_print("  %-12s%d files match their hashes\n", "RECORD", (int)manifest->files);
    WY_EACH (const char, problem, manifest->problems)
        print_line("problem", problem);
    WY_EACH (const WyBinary, binary, manifest->binaries)
        print_binary(binary, symbols);
}

WyExitStatus wy_cli_inspect(WyCli *cli, GError **error)
{
    gboolean symbols = false;
    const GOptionEntry options[] = {
        {"symbols", 0, 0, G_OPTION_ARG_NONE, &symbols, "List every import and export, demangled"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, options, 1, 1, error))
        return WY_EXIT_ERROR;
    g_autoptr(WyManifest) manifest = wy_manifest_read(wy_cli_argument(cli, 0), NULL, error);
    if (!manifest)
        return WY_EXIT_ERROR;

    if (cli->json) {
        g_autoptr(json_t) json = to_json(manifest);
        wy_cli_print_json(json);
    } else {
        print_manifest(manifest, symbols);
    }
    return manifest->problems->len ? WY_EXIT_NO : WY_EXIT_YES;
}
