#include "wheelyard/compat/wheel/name.h"

#include "wheelyard/util/formats/version.h"

#include <stdlib.h>
#include <string.h>

static const WyField wy_wheel_name_fields[] = {
    WY_FIELD(WyWheelName, project),
    WY_FIELD(WyWheelName, version),
    WY_FIELD(WyWheelName, build),
    WY_FIELD(WyWheelName, python),
    WY_FIELD(WyWheelName, abi),
    WY_FIELD(WyWheelName, platform),
    {0},
};
WY_DEFINE_RECORD(WyWheelName, wy_wheel_name);

WyWheelName *wy_wheel_name_parse(const char *filename, GError **error)
{
#define TAGS "-([\\w.]{1,128})"
    g_autoptr(GPtrArray) parts = wy_captures(
        "^([A-Za-z0-9][\\w.]*)-([\\w.+!]+)(?:-(\\d[\\w.]*))?" TAGS TAGS TAGS "\\.whl$", filename);
#undef TAGS
    WyVersion version;
    if (!parts || !wy_version_parse(parts->pdata[2], &version))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" is not a wheel's name, NAME-VERSION-PYTHON-ABI-PLATFORM.whl",
                            filename);

    WyWheelName *name = wy_wheel_name_new();
    name->project = wy_project_normalise(parts->pdata[1]);
    name->version = wy_version_format(&version);
    name->build = *(char *)parts->pdata[3] ? g_strdup(parts->pdata[3]) : NULL;
    name->python = g_strdup(parts->pdata[4]);
    name->abi = g_strdup(parts->pdata[5]);
    name->platform = g_strdup(parts->pdata[6]);
    return name;
}

char *wy_wheel_name_stem(const WyWheelName *name)
{
    g_autofree char *project = wy_replace(name->project, "-", "_");
    return g_strdup_printf("%s-%s", project, name->version);
}

char *wy_wheel_name_format(const WyWheelName *name)
{
    g_autofree char *stem = wy_wheel_name_stem(name);
    return g_strdup_printf("%s%s%s-%s-%s-%s.whl", stem, name->build ? "-" : "",
                           name->build ? name->build : "", name->python, name->abi, name->platform);
}

GPtrArray *wy_wheel_name_tags(const WyWheelName *name)
{
    g_autoptr(GPtrArray) pythons = wy_strings_split(name->python, ".");
    g_autoptr(GPtrArray) abis = wy_strings_split(name->abi, ".");
    g_autoptr(GPtrArray) platforms = wy_strings_split(name->platform, ".");
    GPtrArray *tags = wy_strings_new();
    WY_EACH (const char, python, pythons)
        WY_EACH (const char, abi, abis)
            WY_EACH (const char, platform, platforms)
                wy_strings_addf(tags, "%s-%s-%s", python, abi, platform);
    return tags;
}

bool wy_tag_admits_python(const char *tag, const char *python)
{
    if (!python)
        return true;
    bool is_cpython = g_str_has_prefix(tag, "cp3");
    if (!is_cpython && !g_str_has_prefix(tag, "py3"))
        return false;

    char *abi = (char *)tag + strlen("cp3");
    long built_for = g_ascii_isdigit(*abi) ? strtol(abi, &abi, 10) : 0;
    long minor = strtol(python + strlen("3."), NULL, 10);
    bool free_threaded = g_str_has_suffix(python, "t");
    if (g_str_has_prefix(abi, "-abi3t-"))
        return free_threaded && minor >= built_for;
    if (g_str_has_prefix(abi, "-abi3-"))
        return !free_threaded && minor >= built_for;
    if (g_str_has_prefix(abi, "-none-"))
        return is_cpython ? minor == built_for : minor >= built_for;
    return minor == built_for && free_threaded == (strstr(abi, "t-") != NULL);
}

bool wy_tag_admits_platform(const char *tag, const WyStack *stack)
{
    const char *platform = strrchr(tag, '-');
    platform = platform ? platform + 1 : tag;
    if (g_str_equal(platform, "any") || !stack->os)
        return true;

    bool is_linux = g_str_has_prefix(platform, "linux") || g_str_has_prefix(platform, "manylinux");
    const char *os = is_linux                            ? "linux"
                     : g_str_has_prefix(platform, "win") ? "windows"
                     : g_str_has_prefix(platform, "mac") ? "macos"
                                                         : "another";
    if (!g_str_equal(os, stack->os))
        return false;
    if (g_str_has_suffix(platform, "universal2") || (!stack->arch && g_str_equal(os, "macos")))
        return true;
    if (wy_equal(stack->arch, "aarch64"))
        return g_str_has_suffix(platform, "aarch64") || g_str_has_suffix(platform, "arm64");
    return g_str_has_suffix(platform, "x86_64") || g_str_has_suffix(platform, "amd64");
}

char *wy_tag_glibc(const char *tag)
{
    static const char *const legacy[][2] = {
        {"manylinux1_", "2.5"}, {"manylinux2010_", "2.12"}, {"manylinux2014_", "2.17"}};
    for (size_t i = 0; i < G_N_ELEMENTS(legacy); i++)
        if (strstr(tag, legacy[i][0]))
            return g_strdup(legacy[i][1]);
    const char *modern = strstr(tag, "manylinux_2_");
    return modern ? g_strdup_printf("2.%ld", strtol(modern + strlen("manylinux_2_"), NULL, 10))
                  : NULL;
}
