/* Toolkits and compilers from conda-forge, through py-rattler. */
#include "providers.h"

#include "wheelyard/compat/stack/toolchain.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/system.h"

#define FETCH_TIMEOUT_S (INT64_C(2) * 3600)
#define SYSROOT_TIMEOUT_S 600
#define SYSROOT_REVISION "4" /* of what workers/sysroot.py does to a compiler */
#define FETCH_SETTINGS "^(CONDA|MAMBA|RATTLER|PIXI|SSL_CERT)|_CA_BUNDLE$|(?i)_proxy$"

static bool is_arm(const WyStageContext *context)
{
    return wy_equal(context->spec->target.os, "linux-aarch64");
}

bool wy_conda_is_usable(const WyStageContext *context)
{
    return !context->config->python && !wy_stage_is_windows(context);
}

static bool fill_rattler(WyStageContext *context, const char *folder, const GPtrArray *requirements,
                         GError **error)
{
    /* Its wheels are for the stable ABI of 3.10, which a free-threaded Python lacks. */
    const char *python = context->spec->target.python;
    bool suits = !g_str_has_suffix(python, "t") && wy_version_compare(python, "3.10") >= 0;
    return wy_tools_install(context, folder, suits ? context->python : ">=3.10,<3.14", requirements,
                            error);
}

static bool fill_nothing(WyStageContext *context, const char *folder, const GPtrArray *requirements,
                         GError **error)
{
    return wy_folder_make(folder, error);
}

static GHashTable *rattler_variables(const WyWorkerConfig *config)
{
    GHashTable *env = wy_environment_for(WY_FOR_CONDA);
    if (wy_system_authorities() && !g_hash_table_contains(env, "SSL_CERT_FILE"))
        wy_map_set(env, "SSL_CERT_FILE", wy_system_authorities());
    g_autoptr(GPtrArray) names = wy_map_keys(config->env);
    WY_EACH (const char, name, names)
        if (wy_matches(FETCH_SETTINGS, name))
            wy_map_set(env, name, g_hash_table_lookup(config->env, name));
    return env;
}

static bool create(WyStageContext *context, const char *folder, const GPtrArray *specs,
                   GError **error)
{
    g_autoptr(GPtrArray) tools = wy_strings_of("py-rattler==0.30.*", "ruamel.yaml");
    g_autoptr(GPtrArray) none = wy_strings_new();
    const WyCacheEntry tools_entry = {"envs", "rattler", tools, fill_rattler};
    const WyCacheEntry packages_entry = {"toolkits", "conda-packages", none, fill_nothing};
    g_autofree char *venv = wy_stage_cached(context, &tools_entry, error);
    g_autofree char *packages = venv ? wy_stage_cached(context, &packages_entry, error) : NULL;
    if (!packages)
        return false;

    g_autofree char *python = wy_system_venv_python(venv);
    g_autoptr(GHashTable) env = rattler_variables(context->config);
    WyStageContext rattler = *context;
    rattler.python = python;
    rattler.env = env;
    const WyStep step = {"fetching from conda-forge", WY_FAULT_FARM, .timeout_s = FETCH_TIMEOUT_S};
    g_autoptr(json_t) question =
        json_pack("{so so so}", "specs", wy_json_strings(specs), "prefix", wy_json_string(folder),
                  "cache", wy_json_string(packages));
    g_autoptr(json_t) answer = wy_stage_ask(&rattler, &step, "conda", "install", question, error);
    return answer;
}

static char *toolkit_root(const WyStageContext *context, const char *folder)
{
    return wy_path(folder, "targets", is_arm(context) ? "sbsa-linux" : "x86_64-linux");
}

/* Builds look for these beside nvcc, but conda-forge has them only at the top. */
static bool link_programs(const char *root, GError **error)
{
    g_autoptr(GPtrArray) names = wy_strings_of("bin2c", "fatbinary", "nvlink", "ptxas");
    WY_EACH (const char, name, names) {
        g_autofree char *program = wy_path("..", "..", "..", "bin", name);
        g_autofree char *link = wy_path(root, "bin", name);
        if (!wy_file_symlink(program, link, error))
            return false;
    }
    return true;
}

static bool fill_toolkit(WyStageContext *context, const char *folder, const GPtrArray *specs,
                         GError **error)
{
    g_autofree char *root = toolkit_root(context, folder);
    g_autofree char *lib64 = wy_path(root, "lib64");
    return create(context, folder, specs, error) && wy_file_symlink("lib", lib64, error) &&
           link_programs(root, error);
}

char *wy_toolkit_from_conda(WyStageContext *context, const char *version, const GPtrArray *parts,
                            GError **error)
{
    g_autoptr(GPtrArray) specs = wy_strings_new();
    wy_strings_addf(specs, "cuda-version=%s", version);
    wy_strings_extend(specs, parts);
    g_autofree char *label = g_strconcat("cuda", version, NULL);
    g_autofree char *folder =
        wy_stage_cached(context, &(WyCacheEntry){"toolkits", label, specs, fill_toolkit}, error);
    return folder ? toolkit_root(context, folder) : NULL;
}

static const char *triplet(const WyStageContext *context)
{
    return is_arm(context) ? "aarch64-conda-linux-gnu" : "x86_64-conda-linux-gnu";
}

static const WySysroot *sysroot_of(const WyStageContext *context)
{
    return wy_toolchain_sysroot(&context->spec->target, context->spec->recipe.build.glibc);
}

static bool fill_compiler(WyStageContext *context, const char *folder, const GPtrArray *specs,
                          GError **error)
{
    g_autofree char *prefix = g_strdup_printf("%s/bin/%s-", folder, triplet(context));
    const WySysroot *sysroot = sysroot_of(context);
    const WyStep step = {"preparing the compiler", WY_FAULT_FARM, .timeout_s = SYSROOT_TIMEOUT_S};
    g_autoptr(json_t) question =
        json_pack("{so s{ss ss ss}}", "programs", wy_json_string(prefix), "newest", "GLIBCXX",
                  sysroot->glibcxx, "CXXABI", sysroot->cxxabi, "GCC", sysroot->libgcc);
    g_autoptr(json_t) answer = create(context, folder, specs, error)
                                   ? wy_stage_ask(context, &step, "sysroot", "age", question, error)
                                   : NULL;
    return answer;
}

bool wy_conda_compiler(WyStageContext *context, int gcc, GError **error)
{
    const char *platform = is_arm(context) ? "linux-aarch64" : "linux-64";
    const char *glibc = sysroot_of(context)->glibc;
    g_autoptr(GPtrArray) specs = wy_strings_new();
    wy_strings_addf(specs, "sysroot_%s=%s", platform, glibc);
    wy_strings_addf(specs, "gxx_impl_%s=%d", platform, gcc);
    g_autofree char *id = g_strdup_printf("gcc%d-glibc%s", gcc, glibc);
    const WyCacheEntry entry = {"toolkits", id, specs, fill_compiler, SYSROOT_REVISION};
    g_autofree char *folder = wy_stage_cached(context, &entry, error);
    if (!folder)
        return false;

    /* Builds split CC at spaces, which the cache's path may have, so PATH leads to the programs. */
    g_autofree char *programs = wy_path(folder, "bin");
    g_autofree char *binutils = wy_path(folder, triplet(context), "bin");
    wy_stage_prepend(context, "PATH", binutils);
    wy_stage_prepend(context, "PATH", programs);
    GHashTable *env = context->env;
    g_hash_table_replace(env, g_strdup("CC"), g_strconcat(triplet(context), "-gcc", NULL));
    g_hash_table_replace(env, g_strdup("CXX"), g_strconcat(triplet(context), "-g++", NULL));
    wy_set(&context->result->environment->toolchain, id);
    return true;
}
