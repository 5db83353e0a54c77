#include "wheelyard/compat/stack/torch_versions.h"

#include "wheelyard/compat/stack/data.h"
#include "wheelyard/util/formats/version.h"

#include <stdlib.h>

#define WORDS(Type, member) WY_FIELD_WITH(Type, member, .separators = " ")

typedef struct {
    char *minor, *pypi, *pypi_aarch64;
    GPtrArray *patches, *python, *python_linux, *cuda, *cuda_linux, *cuda_aarch64;
    GPtrArray *unsure, *not_on_pypi, *unlabelled, *old_abi;
    bool open;
} Minor;

static const WyField torch_minor_fields[] = {
    WY_FIELD(Minor, minor),     WY_FIELD(Minor, pypi),    WY_FIELD(Minor, pypi_aarch64),
    WY_FIELD(Minor, open),      WORDS(Minor, patches),    WORDS(Minor, python),
    WORDS(Minor, cuda),         WORDS(Minor, cuda_linux), WORDS(Minor, cuda_aarch64),
    WORDS(Minor, python_linux), WORDS(Minor, unsure),     WORDS(Minor, not_on_pypi),
    WORDS(Minor, unlabelled),   WORDS(Minor, old_abi),    {0},
};
static const WyRecordType torch_minor_type = {sizeof(Minor), torch_minor_fields};

typedef struct {
    char *torch, *cuda, *os;
    GPtrArray *cubin;
} GpuRow;

static const WyField torch_gpu_row_fields[] = {
    WY_FIELD(GpuRow, torch),
    WY_FIELD(GpuRow, cuda),
    WY_FIELD(GpuRow, os),
    WORDS(GpuRow, cubin),
    {0},
};
static const WyRecordType torch_gpu_row_type = {sizeof(GpuRow), torch_gpu_row_fields};

typedef struct {
    GPtrArray *versions, *gpu_code;
} Tables;

static const WyField torch_fields[] = {
    WY_RECORDS(Tables, versions, torch_minor_type),
    WY_RECORDS(Tables, gpu_code, torch_gpu_row_type),
    {0},
};

static bool check_rows(const void *record, GError **error)
{
    const Tables *read = record;
    WY_EACH (const Minor, minor, read->versions)
        if (!minor->minor || !minor->patches->len || !minor->python->len)
            return wy_fail(error, WY_ERROR_INPUT, "each version needs minor, patches and python");
    WY_EACH (const GpuRow, row, read->gpu_code)
        if (!row->torch || !row->cuda)
            return wy_fail(error, WY_ERROR_INPUT, "each row of gpu_code needs torch and cuda");
    return true;
}

const WyDataTable wy_torch_table = {
    "torch.yaml", &(const WyRecordType){sizeof(Tables), torch_fields}, check_rows};

static const Tables *tables(void)
{
    return wy_data_table(&wy_torch_table);
}

static const Minor *find_minor(const char *torch)
{
    g_autofree char *wanted = wy_version_prefix(torch, 2);
    WY_EACH (const Minor, minor, tables()->versions)
        if (wy_equal(minor->minor, wanted))
            return minor;
    return NULL;
}

char *wy_parse_torch(const char *text, GError **error)
{
    g_autofree char *bare = wy_substitute("(?i)^(?:py)?torch[ =-]*|\\.[x*]$", text, "");
    WyVersion version;
    if (!wy_version_parse(bare, &version) || version.parts < 2 || version.parts > 3 ||
        version.epoch)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" is not a torch version; write it as 2.13.0, or 2.13 for its "
                            "newest patch",
                            text);
    if (*version.local)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" names a build; drop \"+%s\", and give the build under cuda",
                            text, version.local);
    const Minor *minor = find_minor(bare);
    if (minor && version.parts == 2 && !version.pre_kind && version.dev < 0)
        version.release[2] = strtol(minor->patches->pdata[minor->patches->len - 1], NULL, 10);
    version.parts = 3;
    return wy_version_format(&version);
}

const char *wy_torch_usual_python(const char *torch)
{
    const Minor *minor = find_minor(torch);
    const GPtrArray *all = tables()->versions;
    minor = minor ? minor : all->pdata[all->len - 1];
    return wy_strings_has(minor->python, "3.10") ? "3.10" : minor->python->pdata[0];
}

const char *wy_torch_pypi_cuda(const char *torch, const char *os)
{
    const Minor *minor = find_minor(torch);
    if (wy_equal(os, "windows") || wy_equal(os, "macos"))
        return "cpu";
    if (!minor || wy_equal(os, "linux"))
        return minor ? minor->pypi : NULL;
    return minor->pypi_aarch64 ? minor->pypi_aarch64 : "cpu";
}

/* An entry is a part of a cell's id, alone or followed by "-" and the cell's OS or torch. */
static bool lists(const GPtrArray *entries, const char *part, const WyBuildConfig *config)
{
    g_autofree char *on_os = g_strjoin("-", part, config->os, NULL);
    g_autofree char *of_torch = g_strjoin("-", part, config->torch, NULL);
    return wy_strings_match(entries, part) || wy_strings_match(entries, on_os) ||
           wy_strings_match(entries, of_torch);
}

bool wy_torch_is_on_pypi(const WyBuildConfig *config)
{
    const Minor *minor = find_minor(config->torch);
    return wy_equal(wy_torch_pypi_cuda(config->torch, config->os), config->cuda) &&
           !(minor && config->python && wy_strings_has(minor->not_on_pypi, config->python));
}

char *wy_torch_index_url(const char *cuda)
{
    g_autofree char *cuda_tag = wy_cuda_tag(cuda);
    return g_strconcat("https://download.pytorch.org/whl/", cuda_tag, NULL);
}

GPtrArray *wy_torch_uv_arguments(const WyBuildConfig *config, const char *index)
{
    g_autofree char *requirement = g_strconcat("torch==", config->torch, NULL);
    if (wy_torch_is_on_pypi(config))
        return wy_strings_of(requirement);

    const Minor *minor = find_minor(config->torch);
    g_autofree char *cuda_tag = wy_cuda_tag(config->cuda);
    if (cuda_tag && !(minor && lists(minor->unlabelled, cuda_tag, config)))
        wy_setf(&requirement, "%s+%s", requirement, cuda_tag);

    /* By its URL, since uv's --torch-backend knows only the builds that are older than that uv.
     * Such an index also carries stale copies of other packages, so all indexes are pooled. */
    g_autofree char *url =
        index ? wy_replace(index, "{variant}", cuda_tag) : wy_torch_index_url(config->cuda);
    return wy_strings_of(requirement, "--index", url, "--index-strategy", "unsafe-best-match");
}

WyStringAbi wy_torch_string_abi(const char *torch, const char *cuda, const char *os)
{
    const Minor *minor = find_minor(torch);
    if (!minor || !cuda || !wy_equal(os, "linux"))
        return WY_STRING_ABI_NONE;
    return wy_strings_match(minor->old_abi, cuda) ? WY_STRING_ABI_OLD : WY_STRING_ABI_CXX11;
}

WyGpuCode *wy_torch_gpu_code(const char *torch, const char *cuda, const char *os)
{
    if (wy_equal(os, "linux-aarch64") || !find_minor(torch))
        return NULL;
    WY_EACH (const GpuRow, row, tables()->gpu_code)
        if (wy_specifier_admits(row->torch, torch) && wy_specifier_admits(row->cuda, cuda) &&
            (!row->os || wy_equal(row->os, os))) {
            WyGpuCode *code = wy_gpu_code_new();
            wy_strings_extend(code->cubin, row->cubin);
            return code;
        }
    return NULL;
}

static WyShipped check_version(const Minor *minor, const WyBuildConfig *config, char **why)
{
    const GPtrArray *all = tables()->versions;
    const Minor *oldest = all->pdata[0], *newest = all->pdata[all->len - 1];
    if (!minor) {
        bool newer = wy_version_compare(config->torch, newest->minor) > 0;
        bool older = wy_version_compare(config->torch, oldest->minor) < 0;
        wy_setf(why, "torch %s is %s the release tables, which run from %s to %s", config->torch,
                newer   ? "newer than"
                : older ? "older than"
                        : "not in",
                oldest->minor, newest->minor);
        return newer || older ? WY_MAYBE_SHIPPED : WY_NEVER_SHIPPED;
    }

    g_autoptr(GPtrArray) versions = wy_strings_new();
    WY_EACH (const char, patch, minor->patches)
        wy_strings_addf(versions, "%s.%s", minor->minor, patch);
    if (wy_strings_has(versions, config->torch))
        return WY_SHIPPED;
    g_autofree char *known = wy_strings_join(versions, ", ");
    if (minor->open)
        wy_setf(why, "torch %s is newer than the release tables (they have %s)", config->torch,
                known);
    else
        wy_setf(why, "torch %s was never released (there is %s)", config->torch, known);
    return minor->open ? WY_MAYBE_SHIPPED : WY_NEVER_SHIPPED;
}

static WyShipped check_cuda(const Minor *minor, const WyBuildConfig *config, char **why)
{
    g_autoptr(GPtrArray) builds = wy_strings_new();
    bool is_arm = wy_equal(config->os, "linux-aarch64");
    wy_strings_extend(builds, is_arm ? minor->cuda_aarch64 : minor->cuda);
    if (wy_equal(config->os, "linux"))
        wy_strings_extend(builds, minor->cuda_linux);
    if (!wy_build_config_has_cuda(config) || wy_strings_has(builds, config->cuda))
        return WY_SHIPPED;

    g_autofree char *cuda_tag = wy_cuda_tag(config->cuda);
    if (lists(minor->unsure, cuda_tag, config)) {
        wy_setf(why, "the release tables do not confirm a CUDA %s build of torch %s", config->cuda,
                config->torch);
        return WY_MAYBE_SHIPPED;
    }
    wy_strings_sort(builds);
    g_autofree char *known = builds->len ? wy_strings_join(builds, ", ") : g_strdup("only cpu");
    bool elsewhere = is_arm || wy_strings_has(minor->cuda_linux, config->cuda);
    wy_setf(why, "torch %s has no CUDA %s build%s%s (it has %s)", config->torch, config->cuda,
            elsewhere ? " for " : "", elsewhere ? config->os : "", known);
    return WY_NEVER_SHIPPED;
}

static GPtrArray *pythons_of(const Minor *minor, const char *os)
{
    GPtrArray *pythons = wy_strings_new();
    wy_strings_extend(pythons, minor->python);
    if (wy_equal(os, "linux"))
        wy_strings_extend(pythons, minor->python_linux);
    return pythons;
}

static WyShipped check_python(const Minor *minor, const WyBuildConfig *config, char **why)
{
    g_autoptr(GPtrArray) pythons = pythons_of(minor, config->os);
    if (wy_strings_has(pythons, config->python))
        return WY_SHIPPED;
    g_autofree char *part = g_strconcat("py", config->python, NULL);
    if (lists(minor->unsure, part, config)) {
        wy_setf(why, "the release tables do not confirm torch %s for Python %s", config->torch,
                config->python);
        return WY_MAYBE_SHIPPED;
    }
    bool on_linux = wy_strings_has(minor->python_linux, config->python);
    g_autofree char *known = wy_strings_join(pythons, ", ");
    wy_setf(why, "torch %s has no build for Python %s%s%s (it has %s)", config->torch,
            config->python, on_linux ? " on " : "", on_linux ? config->os : "", known);
    return WY_NEVER_SHIPPED;
}

WyShipped wy_torch_was_shipped(const WyBuildConfig *config, char **why)
{
    static WyShipped (*const checks[])(const Minor *, const WyBuildConfig *,
                                       char **) = {check_version, check_cuda, check_python};
    const Minor *minor = find_minor(config->torch);
    WyShipped worst = WY_SHIPPED;
    for (size_t i = 0; i < (minor ? G_N_ELEMENTS(checks) : 1); i++) {
        g_autofree char *reason = NULL;
        WyShipped answer = checks[i](minor, config, &reason);
        if (answer > worst && why)
            wy_set(why, reason);
        worst = MAX(worst, answer);
    }
    return worst;
}

static void add_configs(GPtrArray *configs, const Minor *minor, char *torch, char *os)
{
    g_autoptr(GPtrArray) builds = wy_strings_of("cpu");
    wy_strings_extend(builds, minor->cuda);
    wy_strings_extend(builds, minor->cuda_linux);
    g_autoptr(GPtrArray) pythons = pythons_of(minor, os);
    WY_EACH (char, cuda, builds)
        WY_EACH (char, python, pythons) {
            const WyBuildConfig config = {.torch = torch, .cuda = cuda, .python = python, .os = os};
            if (wy_torch_was_shipped(&config, NULL) != WY_NEVER_SHIPPED)
                g_ptr_array_add(configs, wy_record_copy(&wy_build_config_type, &config));
        }
}

GPtrArray *wy_torch_build_configs(void)
{
    GPtrArray *configs = wy_record_list(&wy_build_config_type);
    g_autoptr(GPtrArray) systems = wy_strings_of("linux", "linux-aarch64", "windows");
    WY_EACH (const Minor, minor, tables()->versions)
        WY_EACH (const char, patch, minor->patches) {
            g_autofree char *torch = g_strjoin(".", minor->minor, patch, NULL);
            WY_EACH (char, os, systems)
                add_configs(configs, minor, torch, os);
        }
    return configs;
}
