/* Toolkits and compilers from conda-forge, through micromamba. */
#include "providers.h"

#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/system.h"

#define MICROMAMBA_TIMEOUT_S (INT64_C(2) * 3600)
#define SYSROOT_TIMEOUT_S 600

/* conda-forge's sysroots, each with the libstdc++ that every system with that glibc has. */
typedef struct {
    const char *glibc, *glibcxx, *cxxabi;
} Sysroot;
static const Sysroot sysroots[] = {
    {"2.17", "3.4.19", "1.3.7"},
    {"2.28", "3.4.24", "1.3.11"},
    {"2.34", "3.4.29", "1.3.13"},
    {"2.39", "3.4.33", "1.3.15"},
};

static bool is_arm(const WyStageContext *context)
{
    return wy_equal(context->spec->target.os, "linux-aarch64");
}

bool wy_conda_is_usable(const WyStageContext *context)
{
    g_autofree char *program = g_find_program_in_path("micromamba");
    return program && !context->config->python &&
           g_str_has_prefix(context->spec->target.os, "linux");
}

static bool create(WyStageContext *context, const char *folder, const GPtrArray *specs,
                   GError **error)
{
    g_autoptr(GPtrArray) argv =
        wy_strings_of("micromamba", "create", "--yes", "--quiet", "--prefix", folder,
                      "--override-channels", "--channel", "conda-forge");
    wy_strings_extend(argv, specs);
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_CONDA);
    g_autofree char *output = wy_command_output(
        &(WyCommand){argv, env, context->attempt->folder, MICROMAMBA_TIMEOUT_S, true}, error);
    return output;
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

static const Sysroot *sysroot_for(const char *glibc)
{
    const Sysroot *best = sysroots;
    for (size_t i = 0; i < G_N_ELEMENTS(sysroots); i++)
        if (wy_version_compare(sysroots[i].glibc, glibc) <= 0)
            best = &sysroots[i];
    return best;
}

static char *program_prefix(const WyStageContext *context, const char *folder)
{
    return wy_path(folder, "bin",
                   is_arm(context) ? "aarch64-conda-linux-gnu-" : "x86_64-conda-linux-gnu-");
}

static bool fill_compiler(WyStageContext *context, const char *folder, const GPtrArray *specs,
                          GError **error)
{
    g_autofree char *glibc = wy_capture("=(.+)", specs->pdata[0]);
    g_autofree char *prefix = program_prefix(context, folder);
    const Sysroot *sysroot = sysroot_for(glibc);
    const WyStep step = {"preparing the compiler", WY_FAULT_FARM, .timeout_s = SYSROOT_TIMEOUT_S};
    g_autoptr(json_t) question =
        json_pack("{so s{ss ss}}", "programs", wy_json_string(prefix), "newest", "GLIBCXX",
                  sysroot->glibcxx, "CXXABI", sysroot->cxxabi);
    g_autoptr(json_t) answer = create(context, folder, specs, error)
                                   ? wy_stage_ask(context, &step, "sysroot", "age", question, error)
                                   : NULL;
    return answer;
}

char *wy_conda_compiler(WyStageContext *context, int gcc, const char *glibc, GError **error)
{
    const char *platform = is_arm(context) ? "linux-aarch64" : "linux-64";
    const Sysroot *sysroot = sysroot_for(glibc);
    g_autoptr(GPtrArray) specs = wy_strings_new();
    wy_strings_addf(specs, "sysroot_%s=%s", platform, sysroot->glibc);
    wy_strings_addf(specs, "gxx_impl_%s=%d", platform, gcc);
    g_autofree char *label = g_strdup_printf("gcc%d-glibc%s", gcc, sysroot->glibc);
    g_autofree char *folder =
        wy_stage_cached(context, &(WyCacheEntry){"toolkits", label, specs, fill_compiler}, error);
    return folder ? program_prefix(context, folder) : NULL;
}
