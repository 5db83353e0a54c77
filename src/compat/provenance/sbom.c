#include "wheelyard/compat/provenance/sbom.h"

#include <stdlib.h>

#define CUDA_RUNTIME_ARCHIVE "libcudart_static.a"

/* The name and the version in libz.a, libz-1a2b3c4d.so.1.3 (a repair adds the hash) or z.dll. */
#define LIBRARY_FILE                                                                               \
    "(?is)^(.+?)(?:-[0-9a-f]{8,32})*(?:_static)?(?:\\.(?:a|so|dll|pyd)(?:\\.([\\d.]+))?)?\\z"

static char *purl_of(const char *type, const char *name, const char *version)
{
    g_autofree char *safe_name = g_uri_escape_string(name, NULL, false);
    g_autofree char *safe_version = g_uri_escape_string(version, NULL, false);
    return g_strconcat("pkg:", type, "/", safe_name, *version ? "@" : "", safe_version, NULL);
}

static json_t *component_new(const char *reference, const char *type, const char *name,
                             const char *version)
{
    g_autofree char *purl = purl_of(type, name, version);
    return json_pack("{ss so so ss* ss}", "type", "library", "bom-ref", wy_json_string(reference),
                     "name", wy_json_string(name), "version", *version ? version : NULL, "purl",
                     purl);
}

/* `libraries` is an object from references to components. `place` is the binary that holds it. */
static void add_library(json_t *libraries, const char *linkage, const char *file, const char *place)
{
    g_autofree char *valid = g_utf8_make_valid(file, -1);
    g_autofree char *reference = g_strconcat(linkage, ":", valid, NULL);
    json_t *component = json_object_get(libraries, reference);
    if (!component) {
        g_autoptr(GPtrArray) parts = wy_captures(LIBRARY_FILE, valid);
        component = component_new(reference, "generic", parts->pdata[1], parts->pdata[2]);
        json_object_update_new(component, json_pack("{s[{ss ss}] s{s[]}}", "properties", "name",
                                                    "wheelyard:linkage", "value", linkage,
                                                    "evidence", "occurrences"));
        json_object_set_new(libraries, reference, component);
    }
    json_array_append_new(json_object_get(json_object_get(component, "evidence"), "occurrences"),
                          json_pack("{so}", "location", wy_json_string(place)));
}

/* What Python imports, or what calls torch, is the package's own code. */
static bool is_bundled(const WyBinary *binary)
{
    WY_EACH (const char, symbol, binary->exports)
        if (g_str_has_prefix(symbol, "PyInit_"))
            return false;
    return !binary->program && wy_binary_count_torch_imports(binary) == 0;
}

/* GPU code has to be handed to the runtime or the driver, and it imports neither call for that. */
static bool holds_cuda_runtime(const WyBinary *binary)
{
    WY_EACH (const WyImports, group, binary->import_groups)
        WY_EACH (const char, symbol, group->names)
            if (wy_matches("^(__cudaRegisterFatBinary|cu(Module|Library)Load)", symbol))
                return false;
    return !wy_gpu_code_is_empty(&binary->gpu_code);
}

static void add_binary(json_t *libraries, const WyBinary *binary, GHashTable *static_links)
{
    g_autofree char *file = g_path_get_basename(binary->path);
    if (is_bundled(binary))
        add_library(libraries, "bundled", file, binary->path);

    /* A repair puts a hash in the name of a library that the build has linked. */
    g_autofree char *linked_as = wy_substitute("-[0-9a-f]{8}(?=\\.)", file, "");
    const char *linked = g_hash_table_lookup(static_links, file);
    linked = linked ? linked : g_hash_table_lookup(static_links, linked_as);
    if (!linked)
        linked = holds_cuda_runtime(binary) ? CUDA_RUNTIME_ARCHIVE : "";
    g_autoptr(GPtrArray) archives = wy_strings_split(linked, " ");
    WY_EACH (const char, archive, archives)
        add_library(libraries, "static", archive, binary->path);
}

char *wy_sbom_text(const WyWheelName *name, const WyManifest *manifest, GHashTable *static_links)
{
    g_autoptr(json_t) libraries = json_object();
    WY_EACH (const WyBinary, binary, manifest->binaries)
        add_binary(libraries, binary, static_links);

    json_t *components = json_array(), *references = json_array(), *component;
    const char *reference;
    json_object_foreach (libraries, reference, component) {
        json_array_append(components, component);
        json_array_append_new(references, json_string(reference));
    }
    g_autoptr(json_t) sbom =
        json_pack("{ss ss si s{so s{s[{ss ss}]}} so s[{ss so}]}", "bomFormat", "CycloneDX",
                  "specVersion", "1.6", "version", 1, "metadata", "component",
                  component_new(name->project, "pypi", name->project, name->version), "tools",
                  "components", "type", "application", "name", "wheelyard", "components",
                  components, "dependencies", "ref", name->project, "dependsOn", references);
    char *text = json_dumps(sbom, JSON_INDENT(1) | JSON_SORT_KEYS);
    char *lines = g_strconcat(text, "\n", NULL);
    free(text);
    return lines;
}
