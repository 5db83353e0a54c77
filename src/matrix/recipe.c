#include "private.h"

#include "wheelyard/compat/stack/gpu.h"

#include <string.h>

#define DEFAULT_BUILD_TIMEOUT_S (INT64_C(12) * 3600)
#define DEFAULT_SMOKE_TIMEOUT_S 300

static char *expect(const char *pattern, const char *text, const char *what, GError **error)
{
    if (!wy_matches(pattern, text))
        return wy_fail_null(error, WY_ERROR_INPUT, "\"%s\" is not %s", text, what);
    return g_strdup(text);
}

char *wy_parse_location(const char *text, GError **error)
{
    if (wy_matches("(?i)^https?://[^/]*@", text))
        return wy_fail_null(
            error, WY_ERROR_INPUT,
            "a matrix holds no credentials; remove them from the URL, and give them "
            "to git's credential helper, or to .netrc, on the coordinator");
    return expect("^[^-\\n][^\\n]*$", text, "a URL, a path or a requirement", error);
}

/* Paths are written with either kind of slash. */
static char *parse_path(const char *text, GError **error)
{
    char *path = expect("^[^\\n]+$", text, "a path", error);
    return path ? g_strdelimit(path, "\\", '/') : NULL;
}

static char *parse_subdir(const char *text, GError **error)
{
    g_autofree char *path = parse_path(text, error);
    return path ? expect("^(?!/|(.*/)?\\.\\.(/|$))", path, "a folder inside the source", error)
                : NULL;
}

static char *parse_submodule(const char *text, GError **error)
{
    if (wy_matches("(?i)^(all|true|yes|recursive)$", text))
        return g_strdup("all");
    return wy_matches("(?i)^(none|false|no)$", text) ? g_strdup("none") : parse_subdir(text, error);
}

static const WyField wy_source_spec_fields[] = {
    WY_FIELD(WySourceSpec, patch_sets), /* first, since a matrix does not write it */
    WY_FIELD_WITH(WySourceSpec, git, .parse = wy_parse_location),
    WY_FIELD_WITH(WySourceSpec, path, .parse = parse_path),
    WY_FIELD_WITH(WySourceSpec, sdist, .parse = wy_parse_location),
    WY_FIELD(WySourceSpec, ref),
    WY_FIELD_WITH(WySourceSpec, subdir, .parse = parse_subdir),
    WY_FIELD_WITH(WySourceSpec, patches, .parse = parse_path),
    WY_FIELD_WITH(WySourceSpec, submodules, .parse = parse_submodule),
    {0},
};
WY_DEFINE_RECORD(WySourceSpec, wy_source_spec);
const WyRecordType wy_source_keys_type = {sizeof(WySourceSpec), wy_source_spec_fields + 1};

static const WyField override_source_fields[] = {
    WY_FIELD_WITH(WyRecipe, patches, .parse = parse_path), {0}};
const WyRecordType wy_override_source_keys_type = {sizeof(WyRecipe), override_source_fields};

bool wy_source_sdist_is_file(const WySourceSpec *source)
{
    return source->sdist && !strstr(source->sdist, "://") &&
           wy_matches("(?i)\\.(tar(\\.(gz|bz2|xz|zst))?|tgz|zip)$", source->sdist);
}

char *wy_sdist_version(const char *sdist)
{
    return wy_capture("(?i)(?|-(\\d[^-/]*)\\.(?:tar(?:\\.\\w+)?|tgz|zip)(?:[?#]|$)"
                      "|^[\\w.-]+ *===? *(\\d[\\w.!+]*) *$)",
                      sdist);
}

bool wy_source_git_is_local(const WySourceSpec *source)
{
    return source->git && !wy_matches("://|^[^/]{2,}:", source->git);
}

static char *parse_variable(const char *text, GError **error)
{
    return expect("^[A-Za-z_]\\w*$", text, "the name of an environment variable", error);
}

static char *parse_component(const char *text, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return expect("^[a-z][a-z0-9]*$", lower, "a part of the CUDA toolkit, such as nvrtc", error);
}

char *wy_parse_label(const char *text, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return expect("^[a-z0-9][\\w.=/:-]{0,62}\\z", lower, "a label, such as large or site=oslo",
                  error);
}

static char *parse_toolkit(const char *text, GError **error)
{
    g_autofree char *version = wy_parse_cuda(text, NULL);
    return expect("^\\d+\\.\\d$", version ? version : text, "a toolkit's version, such as 13.2",
                  error);
}

static char *parse_module(const char *text, GError **error)
{
    return expect("^[A-Za-z_]\\w*(\\.[A-Za-z_]\\w*)*$", text,
                  "a module as `import` takes it, such as fused_ops", error);
}

/* Takes what Python code says too: torch.ops.fused_ops.muladd. */
static char *parse_operator(const char *text, GError **error)
{
    g_autofree char *name = wy_substitute("^(?:torch\\.ops\\.)?(\\w+)\\.", text, "\\1::");
    return expect("^\\w+::\\w+(\\.\\w+)?$", name, "an operator, such as fused_ops::muladd", error);
}

static const WyField adjust_fields[] = {
    WY_FIELD(WyAdjustSettings, gpu_archs),
    WY_FIELD(WyAdjustSettings, cxx_standard),
    WY_FIELD(WyAdjustSettings, gpu),
    WY_FIELD(WyAdjustSettings, downloads),
    WY_FIELD(WyAdjustSettings, build_requires),
    WY_FIELD(WyAdjustSettings, cmake),
    {0},
};
static const WyRecordType adjust_type = {sizeof(WyAdjustSettings), adjust_fields};

static const char *const preflight_names[] = {"auto", "always", "never", "only", NULL};
static const WyField build_fields[] = {
    WY_FIELD_WITH(WyBuildSettings, gpu_archs, .parse = wy_parse_gpu_arch, .separators = " ,;"),
    WY_FIELD_WITH(WyBuildSettings, requires, .parse = wy_parse_requirement),
    WY_FIELD_WITH(WyBuildSettings, env, .parse = parse_variable),
    WY_FIELD(WyBuildSettings, config_settings),
    WY_STRUCT(WyBuildSettings, adjust, adjust_type),
    WY_ENUM(WyBuildSettings, preflight, preflight_names),
    WY_FIELD_WITH(WyBuildSettings, before, .parse = parse_path),
    WY_FIELD_WITH(WyBuildSettings, toolkit, .parse = parse_toolkit),
    WY_FIELD_WITH(WyBuildSettings, cuda_components, .parse = parse_component, .separators = " ,;"),
    WY_FIELD_WITH(WyBuildSettings, glibc, .parse = wy_parse_glibc),
    WY_FIELD_WITH(WyBuildSettings, torch_source, .parse = wy_parse_torch_source),
    WY_FIELD(WyBuildSettings, repair),
    WY_FIELD(WyBuildSettings, repair_exclude),
    WY_FIELD(WyBuildSettings, no_cache),
    WY_FIELD_WITH(WyBuildSettings, labels, .parse = wy_parse_label, .separators = " ,;"),
    WY_FIELD_WITH(WyBuildSettings, timeout, .parse_int = wy_text_parse_duration),
    WY_FIELD_WITH(WyBuildSettings, silence, .parse_int = wy_text_parse_duration),
    WY_FIELD(WyBuildSettings, jobs),
    WY_FIELD_WITH(WyBuildSettings, memory_per_job, .parse_int = wy_text_parse_size),
    {0},
};
static const WyRecordType build_type = {sizeof(WyBuildSettings), build_fields};

static const char *const gpu_code_names[] = {"required", "jit", NULL};
static const WyField audit_fields[] = {WY_ENUM(WyAuditSettings, gpu_code, gpu_code_names), {0}};
static const WyRecordType audit_type = {sizeof(WyAuditSettings), audit_fields};

static const char *const smoke_gpu_names[] = {"optional", "off", "required", NULL};
static const WyField smoke_fields[] = {
    WY_FIELD_WITH(WySmokeSettings, import, .parse = parse_module, .separators = " ,;"),
    WY_FIELD_WITH(WySmokeSettings, ops, .parse = parse_operator, .separators = " ,;"),
    WY_FIELD_WITH(WySmokeSettings, script, .parse = parse_path),
    WY_ENUM(WySmokeSettings, gpu, smoke_gpu_names),
    WY_FIELD_WITH(WySmokeSettings, requires, .parse = wy_parse_requirement),
    WY_FIELD(WySmokeSettings, skip_load),
    WY_FIELD(WySmokeSettings, import_needs_gpu),
    WY_FIELD_WITH(WySmokeSettings, labels, .parse = wy_parse_label, .separators = " ,;"),
    WY_FIELD_WITH(WySmokeSettings, timeout, .parse_int = wy_text_parse_duration),
    {0},
};
static const WyRecordType smoke_type = {sizeof(WySmokeSettings), smoke_fields};

bool wy_package_is_stray(const char *name)
{
    return wy_matches("^(tests?|benchmarks?|examples?|docs)$", name);
}

static const WyField wy_recipe_fields[] = {
    WY_FIELD(WyRecipe, patches), /* first, since a matrix has it under `source` */
    WY_STRUCT(WyRecipe, build, build_type),
    WY_STRUCT(WyRecipe, metadata, wy_metadata_edit_type),
    WY_STRUCT(WyRecipe, audit, audit_type),
    WY_STRUCT(WyRecipe, smoke, smoke_type),
    {0},
};
WY_DEFINE_RECORD(WyRecipe, wy_recipe);
const WyRecordType wy_recipe_keys_type = {sizeof(WyRecipe), wy_recipe_fields + 1};

void wy_recipe_drop_limits(json_t *settings, const char *section)
{
    static const char *const keys[] = {"timeout",   "silence",  "jobs",
                                       "preflight", "no_cache", "memory_per_job"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_del(settings, keys[i]);
    /* Any worker builds the same wheel, but where a test ran is a part of what it proves. */
    if (g_str_equal(section, "build"))
        json_object_del(settings, "labels");
}

char *wy_recipe_patch_set(const WyRecipe *recipe)
{
    GString *set = g_string_new(NULL);
    WY_EACH (const char, patch, recipe->patches)
        g_string_append_printf(set, "\n%s", patch);
    return g_string_free(set, false);
}

int64_t wy_recipe_build_timeout(const WyRecipe *recipe)
{
    return recipe->build.timeout ? recipe->build.timeout : DEFAULT_BUILD_TIMEOUT_S;
}

int64_t wy_recipe_smoke_timeout(const WyRecipe *recipe)
{
    return recipe->smoke.timeout ? recipe->smoke.timeout
                                 : MIN(DEFAULT_SMOKE_TIMEOUT_S, wy_recipe_build_timeout(recipe));
}

char *wy_recipe_expand(const char *text, const WyBuildConfig *config, const GPtrArray *gpu_archs)
{
    g_autofree char *archs = wy_strings_join(gpu_archs, ";");
    g_autofree char *archs_sm = wy_substitute("\\.|\\+PTX", archs, "");
    const char *const values[][2] = {
        {"{torch}", config->torch}, {"{cuda}", config->cuda}, {"{python}", config->python},
        {"{os}", config->os},       {"{gpu_archs}", archs},   {"{gpu_archs_sm}", archs_sm},
    };
    GString *expanded = g_string_new(text);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        g_string_replace(expanded, values[i][0], values[i][1], 0);
    return g_string_free(expanded, false);
}
