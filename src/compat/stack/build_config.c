#include "wheelyard/compat/stack/build_config.h"

static const WyField wy_build_config_fields[] = {
    WY_FIELD(WyBuildConfig, torch),
    WY_FIELD(WyBuildConfig, cuda),
    WY_FIELD(WyBuildConfig, python),
    WY_FIELD(WyBuildConfig, os),
    WY_FIELD(WyBuildConfig, torch_source),
    WY_FIELD(WyBuildConfig, variant),
    {0},
};
WY_DEFINE_RECORD(WyBuildConfig, wy_build_config);

char *wy_build_config_id(const WyBuildConfig *config)
{
    g_autofree char *torch = g_strjoin(".", config->torch, config->torch_source, NULL);
    g_autofree char *cuda = wy_cuda_tag(config->cuda);
    g_autofree char *rest = g_strjoin("-", config->os, config->variant, NULL);
    return g_strdup_printf("torch%s-%s-py%s-%s", torch, cuda, config->python, rest);
}

char *wy_build_config_stack_id(const WyBuildConfig *config)
{
    WyBuildConfig stack = *config;
    stack.variant = NULL;
    return wy_build_config_id(&stack);
}

GPtrArray *wy_cell_id_patterns(const char *word)
{
    GPtrArray *patterns = wy_strings_of(word);
    wy_strings_addf(patterns, "%s-*", word);
    wy_strings_addf(patterns, "*-%s-*", word);
    wy_strings_addf(patterns, "*-%s", word);
    return patterns;
}

bool wy_cell_id_matches(const char *pattern, const char *id)
{
    g_autoptr(GPtrArray) patterns = wy_cell_id_patterns(pattern);
    return wy_strings_match(patterns, id);
}

char *wy_build_config_label(const WyBuildConfig *config)
{
    g_autofree char *channel = wy_build_config_channel(config);
    return g_strjoin(".", g_strdelimit(channel, "/", '.'), config->variant, NULL);
}

char *wy_build_config_channel(const WyBuildConfig *config)
{
    g_autofree char *torch = g_strjoin(".", config->torch, config->torch_source, NULL);
    g_autofree char *cuda = wy_cuda_tag(config->cuda);
    return g_strdup_printf("%s/torch%s", cuda, torch);
}

bool wy_build_config_equal(const WyBuildConfig *a, const WyBuildConfig *b)
{
    return wy_build_config_same_stack(a, b) && wy_equal(a->variant, b->variant);
}

bool wy_build_config_same_stack(const WyBuildConfig *a, const WyBuildConfig *b)
{
    return wy_equal(a->torch, b->torch) && wy_equal(a->torch_source, b->torch_source) &&
           wy_equal(a->cuda, b->cuda) && wy_equal(a->python, b->python) && wy_equal(a->os, b->os);
}

bool wy_build_config_has_cuda(const WyBuildConfig *config)
{
    return wy_cuda_is_version(config->cuda);
}

bool wy_cuda_is_version(const char *cuda)
{
    return cuda && g_ascii_isdigit(*cuda);
}

bool wy_cuda_is_rocm(const char *cuda)
{
    return cuda && g_str_has_prefix(cuda, "rocm");
}

char *wy_cuda_tag(const char *cuda)
{
    if (!wy_cuda_is_version(cuda))
        return g_strdup(cuda);
    g_autofree char *digits = wy_replace(cuda, ".", "");
    return g_strconcat("cu", digits, NULL);
}

char *wy_python_minor(const char *python)
{
    return wy_substitute("^(\\d+\\.\\d+).*?(t?)$", python, "\\1\\2");
}

char *wy_parse_cuda(const char *text, GError **error)
{
    if (wy_matches("(?i)^(cpu|none)$", text))
        return g_strdup("cpu");
    g_autoptr(GPtrArray) parts = wy_captures(
        "(?i)^\\+?(?:cu(?:da)?[ -]?)?(?|([89]|[1-9]\\d)\\.(\\d)(?:\\.\\d+)?|(9|1\\d)(\\d))$", text);
    if (!parts)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" is not a CUDA build of torch; write it as 12.8, cu128 or cpu",
                            text);
    return g_strdup_printf("%s.%s", (char *)parts->pdata[1], (char *)parts->pdata[2]);
}

char *wy_parse_python(const char *text, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_autoptr(GPtrArray) parts = wy_captures(
        "^(?:c?python|py|cp)?[ -]?3\\.?([1-9]\\d?)(?:\\.\\d+(?:(?:a|b|rc)\\d+)?)?(t?)$", lower);
    if (!parts)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" is not a Python version; write it as 3.12, or 3.14t", text);
    if (wy_equal(parts->pdata[1], "1"))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "there is no torch for Python 3.1; if a program shortened 3.10, write "
                            "\"3.10\" in quotes");
    return g_strdup_printf("3.%s%s", (char *)parts->pdata[1], (char *)parts->pdata[2]);
}

char *wy_parse_os(const char *text, GError **error)
{
    if (wy_matches("(?i)^linux([-_ ](x86[-_]64|amd64|x64|64))?$", text))
        return g_strdup("linux");
    if (wy_matches("(?i)^linux[-_ ](aarch64|arm64)$", text))
        return g_strdup("linux-aarch64");
    if (wy_matches("(?i)^win(dows|32)?([-_ ]?(x86[-_]64|amd64|x64|64|1[01]))?$", text))
        return g_strdup("windows");

    g_autoptr(GPtrArray) choices = wy_strings_of("linux", "linux-aarch64", "windows");
    g_autofree char *hint = wy_text_suggest(text, choices);
    return wy_fail_null(error, WY_ERROR_INPUT, "\"%s\" is not an OS that wheelyard builds for; %s",
                        text, hint);
}

char *wy_parse_glibc(const char *text, GError **error)
{
    g_autofree char *minor = wy_capture("(?i)^(?:glibc|manylinux)?[ _-]?2[._](\\d{1,2})$", text);
    if (!minor)
        return wy_fail_null(error, WY_ERROR_INPUT, "\"%s\" is not a glibc version, such as 2.28",
                            text);
    return g_strconcat("2.", minor, NULL);
}

char *wy_parse_torch_source(const char *text, GError **error)
{
    if (!wy_matches("^[a-z][a-z0-9]{0,31}$", text))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" cannot name a source of torch, since the name joins a wheel's "
                            "version; use lower-case letters and digits, as in nightly",
                            text);
    return g_strdup(text);
}
