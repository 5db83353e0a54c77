#include "wheelyard/build/toolchain/msvc.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define HOW_TO_FIX                                                                                 \
    "install the Build Tools for Visual Studio, with \"Desktop development with C++\""

/* The toolset 14.NN has the compiler whose _MSC_VER is 19NN. */
#define FIRST_MSC_VER 1900

static const WyField wy_toolset_fields[] = {
    WY_FIELD(WyToolset, version),
    WY_FIELD(WyToolset, product),
    WY_FIELD(WyToolset, installation),
    WY_FIELD(WyToolset, prerelease),
    {0},
};
WY_DEFINE_RECORD(WyToolset, wy_toolset);

/* An update leaves the folders of older toolsets behind, emptied; so the compiler is looked for. */
static void add_toolsets(GPtrArray *toolsets, const json_t *instance)
{
    const char *installation = wy_json_get_string(instance, "installationPath");
    const char *product = wy_json_get_string(instance, "displayName");
    if (!installation || json_is_false(json_object_get(instance, "isComplete")))
        return;

    g_autofree char *folder = wy_path(installation, "VC", "Tools", "MSVC");
    g_autoptr(GPtrArray) versions = wy_folder_list(folder);
    WY_EACH (const char, version, versions) {
        g_autofree char *compiler = wy_path(folder, version, "bin", "Hostx64", "x64", "cl.exe");
        if (!wy_matches("^14\\.\\d\\d\\.\\d{1,9}$", version) || !wy_file_exists(compiler))
            continue;
        WyToolset toolset = {g_strdup(version), g_strdup(product ? product : "Visual Studio"),
                             g_strdup(installation),
                             json_is_true(json_object_get(instance, "isPrerelease"))};
        g_ptr_array_add(toolsets, g_memdup2(&toolset, sizeof toolset));
    }
}

static int best_first(const void *first, const void *second)
{
    const WyToolset *a = first, *b = second;
    return a->prerelease != b->prerelease ? a->prerelease - b->prerelease
                                          : wy_version_compare(b->version, a->version);
}

GPtrArray *wy_msvc_toolsets(const char *vswhere_json, GError **error)
{
    /* Some versions of vswhere write a translated description in the console's code page. */
    g_autofree char *text = g_utf8_make_valid(vswhere_json, -1);
    g_autoptr(json_t) instances = wy_json_parse(text, strlen(text), NULL);
    if (!json_is_array(instances))
        return wy_fail_null(error, WY_ERROR_FAILED, "vswhere did not answer with a list in JSON");

    GPtrArray *toolsets = wy_record_list(&wy_toolset_type);
    for (size_t i = 0; i < json_array_size(instances); i++)
        add_toolsets(toolsets, json_array_get(instances, i));
    wy_list_sort(toolsets, best_first);
    return toolsets;
}

static int64_t number(const char *text)
{
    return g_ascii_strtoll(text, NULL, 10);
}

const WyToolset *wy_msvc_choose(const GPtrArray *toolsets, const char *host_config, GError **error)
{
    if (toolsets->len == 0)
        return wy_fail_null(error, WY_ERROR_FAILED, "this worker has no C++ compiler; " HOW_TO_FIX);

    /* nvcc states its own range, so a toolkit newer than this program is judged rightly too. */
    g_autoptr(GPtrArray) refused =
        host_config ? wy_captures("_MSC_VER < (\\d{4}) \\|\\| _MSC_VER >= (\\d{4})", host_config)
                    : NULL;
    if (!refused)
        return toolsets->pdata[0];
    int oldest = (int)number(refused->pdata[1]) - FIRST_MSC_VER;
    int newest = (int)number(refused->pdata[2]) - FIRST_MSC_VER - 1;

    g_autoptr(GPtrArray) versions = wy_strings_new();
    WY_EACH (const WyToolset, toolset, toolsets) {
        int64_t minor = number(toolset->version + strlen("14."));
        if (minor >= oldest && minor <= newest)
            return toolset;
        wy_strings_add_once(versions, toolset->version);
    }
    g_autofree char *installed = wy_strings_join(versions, ", ");
    return wy_fail_null(error, WY_ERROR_FAILED,
                        "this nvcc takes MSVC 14.%02d to 14.%02d, but the worker has only %s; add "
                        "one under \"Individual components\" in the Visual Studio Installer",
                        oldest, newest, installed);
}
