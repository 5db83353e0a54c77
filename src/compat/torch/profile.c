#include "wheelyard/compat/torch/profile.h"

#include "wheelyard/compat/stack/libraries.h"
#include "wheelyard/compat/stack/probe.h"
#include "wheelyard/util/base/hash.h"

#include <string.h>

static const WyField wy_library_fields[] = {
    WY_FIELD(WyLibrary, name),
    WY_FIELD(WyLibrary, path),
    WY_FIELD(WyLibrary, loaded),
    WY_FIELD(WyLibrary, global),
    WY_FIELD(WyLibrary, needed),
    WY_FIELD(WyLibrary, versions),
    {0},
};
WY_DEFINE_RECORD(WyLibrary, wy_library);

static const WyField wy_profile_fields[] = {
    WY_FIELD(WyProfile, key),
    WY_FIELD(WyProfile, name),
    WY_FIELD(WyProfile, torch),
    WY_FIELD(WyProfile, cuda),
    WY_FIELD(WyProfile, os),
    WY_FIELD(WyProfile, official),
    WY_FIELD(WyProfile, sources),
    WY_ENUM(WyProfile, string_abi, wy_string_abi_names),
    WY_FIELD(WyProfile, min_glibc),
    WY_STRUCT(WyProfile, gpu_code, wy_gpu_code_type),
    WY_RECORDS(WyProfile, libraries, wy_library_type),
    {0},
};
WY_DEFINE_RECORD(WyProfile, wy_profile);

const WyLibrary *wy_profile_library(const WyProfile *profile, const char *name, guint *index)
{
    WY_EACH (const WyLibrary, library, profile->libraries) {
        const char *slash = library->path ? strrchr(library->path, '/') : NULL;
        if (wy_equal(library->name, name) || (slash && wy_equal(slash + 1, name))) {
            if (index)
                *index = library_index;
            return library;
        }
    }
    return NULL;
}

bool wy_profile_covers(const char *path)
{
    return !g_str_has_prefix(path, "torch/") || g_str_has_prefix(path, "torch/lib/");
}

bool wy_profile_is_keyed(const char *path)
{
    /* conda's lie above site-packages. */
    return wy_matches(
        "^(torch/lib|.*\\.\\..*)/(lib)?(c10|torch)(_cpu|_cuda|_hip|_python)?\\.(so|dll)$", path);
}

void wy_profile_builder_free(void *pointer)
{
    WyProfileBuilder *builder = pointer;
    wy_profile_free(builder->profile);
    g_ptr_array_unref(builder->exports);
    g_free(builder);
}

WyProfileBuilder *wy_profile_builder_of(WyProfile *profile)
{
    WyProfileBuilder *builder = g_new(WyProfileBuilder, 1);
    builder->profile = profile;
    builder->exports = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    while (builder->exports->len < profile->libraries->len)
        g_ptr_array_add(builder->exports, wy_strings_new());
    return builder;
}

/* With no binary, the library is known by name only. */
static void add_library(WyProfileBuilder *builder, const char *name, const WyBinary *binary)
{
    if (wy_profile_library(builder->profile, name, NULL))
        return;
    WyLibrary *library = wy_library_new();
    library->name = g_strdup(name);
    g_ptr_array_add(builder->profile->libraries, library);
    g_ptr_array_add(builder->exports, binary ? g_ptr_array_ref(binary->exports) : wy_strings_new());
    if (!binary)
        return;

    library->path = g_strdup(binary->path);
    wy_strings_extend(library->versions, binary->versions);
    if (binary->format == WY_BINARY_ELF)
        wy_strings_extend(library->needed, binary->needed);
}

/* A system library stays where torch brings a copy of its own, as it does of libgomp. */
static void forget_system_needs(WyProfile *profile)
{
    WY_EACH (WyLibrary, library, profile->libraries)
        for (guint i = library->needed->len; i-- > 0;) {
            const char *name = library->needed->pdata[i];
            if (wy_library_is_system(name) && !wy_profile_library(profile, name, NULL))
                g_ptr_array_remove_index(library->needed, i);
        }
}

static void mark_loaded(WyProfileBuilder *builder, const char *name, bool global)
{
    add_library(builder, name, NULL);
    WyLibrary *library = (WyLibrary *)wy_profile_library(builder->profile, name, NULL);
    if (library->loaded && (library->global || !global))
        return;
    library->loaded = true;
    library->global = global;
    WY_EACH (const char, needed, library->needed)
        mark_loaded(builder, needed, global);
}

/*
 * Some versions load NVIDIA's libraries by hand even when the linker found all it needed. Their
 * __init__.py then looks into /proc/self/maps first. It goes on to name a few, each as
 * "libnvrtc.so.*[0-9]", or to call for the whole list that it has elsewhere.
 */
static void mark_preloaded(WyProfileBuilder *builder, const char *init_py)
{
    g_autofree char *always = wy_capture("(?s)/proc/self/maps(.*?)except Exception", init_py);
    if (!always)
        return;
    bool whole_list = wy_matches("_deps\\((?!\\s*\")", always);
    g_autoptr(GPtrArray) stems =
        wy_capture_all("\"(lib[\\w-]+\\.so)", whole_list ? init_py : always);
    WY_EACH (const WyLibrary, library, builder->profile->libraries)
        WY_EACH (const char, stem, stems)
            if (g_str_has_prefix(library->name, stem))
                mark_loaded(builder, library->name, false);
}

static void mark_what_import_loads(WyProfileBuilder *builder, const char *init_py, bool windows)
{
    if (windows) {
        WY_EACH (WyLibrary, library, builder->profile->libraries)
            library->loaded = true;
        return;
    }
    static const struct {
        const char *name;
        bool global;
    } roots[] = {
        {"libtorch_global_deps.so", true},
        {"libtorch_python.so", false},
        {"libnvfuser_codegen.so", false}, /* libtorch_cuda.so opens it as it starts */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
        if (wy_profile_library(builder->profile, roots[i].name, NULL))
            mark_loaded(builder, roots[i].name, roots[i].global);
    mark_preloaded(builder, init_py);
}

static char *key_of(GHashTable *hashes)
{
    g_autoptr(WyHash) key = wy_hash_new();
    g_autoptr(GPtrArray) paths = wy_map_keys(hashes);
    WY_EACH (const char, path, paths)
        if (wy_profile_is_keyed(path)) {
            const char *hash = g_hash_table_lookup(hashes, path);
            wy_hash_add(key, hash, strlen(hash));
        }
    return wy_hash_hex(key);
}

static void describe_core(WyProfile *profile, const WyBinary *c10)
{
    bool is_arm = wy_equal(c10->machine, "aarch64");
    bool windows = c10->format == WY_BINARY_PE;
    profile->os = g_strdup(windows ? "windows" : is_arm ? "linux-aarch64" : "linux");
    WY_EACH (const char, symbol, c10->exports)
        if (g_str_has_prefix(symbol, "_ZN3c10"))
            profile->string_abi = MAX(profile->string_abi, wy_symbol_string_abi(symbol));

    g_autofree char *cuda_tag = wy_cuda_tag(profile->cuda);
    profile->name = g_strdup_printf("%s+%s-%s", profile->torch, cuda_tag, profile->os);
}

WyProfileBuilder *wy_profile_builder_new(const WyTorchFiles *files, GError **error)
{
    g_autoptr(WyProfileBuilder) builder = wy_profile_builder_of(wy_profile_new());
    WyProfile *profile = builder->profile;
    if (!wy_probe_parse_version(files->version_py, &profile->torch, &profile->cuda))
        return wy_fail_null(error, WY_ERROR_INPUT, "torch/version.py gives no version");

    g_autofree char *libstdcxx = NULL;
    WY_EACH (const WyBinary, binary, files->binaries) {
        g_autofree char *name = wy_binary_name(binary);
        if (binary->program || !wy_profile_covers(binary->path))
            continue;
        add_library(builder, name, binary);
        if (g_str_has_prefix(binary->path, "torch/"))
            wy_library_raise_minimums(binary, &profile->min_glibc, &libstdcxx);
        if (wy_matches("^(lib)?torch_cuda(_cu)?\\.", name))
            wy_gpu_code_merge(&profile->gpu_code, &binary->gpu_code);
        if (wy_matches("^(libc10\\.so|c10\\.dll)$", name) && !profile->os)
            describe_core(profile, binary);
    }
    if (!profile->os)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "this torch has no libc10.so or c10.dll; it is damaged, or for macOS");

    forget_system_needs(profile);
    mark_what_import_loads(builder, files->init_py, wy_equal(profile->os, "windows"));
    profile->key = key_of(files->hashes);
    return g_steal_pointer(&builder);
}

WyProfileBuilder *wy_profile_builder_read_system(const GPtrArray *paths, GError **error)
{
    g_autoptr(WyProfileBuilder) builder = wy_profile_builder_of(wy_profile_new());
    builder->profile->name = g_strdup("system");
    builder->profile->key = g_strdup("system");
    WY_EACH (const char, path, paths) {
        g_autofree char *name = g_path_get_basename(path);
        g_autoptr(WyBinary) binary = wy_binary_load(path, name, error);
        if (!binary)
            return NULL;
        g_ptr_array_set_size(binary->versions, 0);
        add_library(builder, name, binary);
    }
    return g_steal_pointer(&builder);
}
