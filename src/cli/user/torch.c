#include "torch.h"
#include "wheelyard/cli/user/commands.h"

#include "wheelyard/util/formats/version.h"

#include <string.h>

static int compare_builders(const void *left, const void *right)
{
    const WyProfile *a = ((const WyProfileBuilder *)left)->profile,
                    *b = ((const WyProfileBuilder *)right)->profile;
    int order = strcmp(a->os, b->os);
    order = order ? order : wy_version_compare(a->torch, b->torch);
    return order ? order : strcmp(a->cuda, b->cuda);
}

static WyProfileBuilder *system_libraries(const WyCli *cli, GError **error)
{
    g_autoptr(GPtrArray) libraries = wy_strings_new();
    for (guint i = 2; i < cli->arguments->len; i++)
        wy_strings_add(libraries, wy_cli_argument(cli, i));
    return libraries->len == 0 && wy_atlas_system()
               ? wy_profile_pack_extract(wy_atlas_system())
               : wy_profile_builder_read_system(libraries, error);
}

/* Writes a new atlas. A profile of the state folder's replaces its namesake in the old one. */
static WyExitStatus pack(WyCli *cli, const WyTorchOptions *options, GError **error)
{
    g_autoptr(GPtrArray) builders = g_ptr_array_new_with_free_func(wy_profile_builder_free);
    g_autoptr(GPtrArray) names = wy_strings_new();
    const GPtrArray *profiles = wy_profile_set_profiles(cli->profile_set);
    guint first = options->with_atlas ? 0 : wy_atlas_profiles()->len;
    for (guint i = profiles->len; i-- > first;) {
        const WyProfile *profile = profiles->pdata[i];
        if (wy_strings_add_once(names, profile->name))
            g_ptr_array_add(builders, wy_profile_pack_extract(profile));
    }
    wy_list_sort(builders, compare_builders);

    WyProfileBuilder *system = system_libraries(cli, error);
    if (!system)
        return WY_EXIT_ERROR;
    g_ptr_array_add(builders, system);
    return wy_profile_pack_write(wy_cli_argument(cli, 1), builders, true, error) ? WY_EXIT_YES
                                                                                 : WY_EXIT_ERROR;
}

static WyExitStatus dispatch(WyCli *cli, const WyTorchOptions *options, GError **error)
{
    static const struct {
        const char *name;
        guint min_arguments, max_arguments;
        WyExitStatus (*run)(WyCli *cli, const WyTorchOptions *options, GError **error);
    } actions[] = {
        {"add", 1, 1, wy_cli_torch_add},
        {"list", 0, 0, wy_cli_torch_list},
        {"diff", 2, 2, wy_cli_torch_diff},
        {"pack", 1, G_MAXUINT, pack},
    };
    guint count = cli->arguments->len - 1;
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        if (wy_equal(actions[i].name, wy_cli_argument(cli, 0)) &&
            count >= actions[i].min_arguments && count <= actions[i].max_arguments)
            return actions[i].run(cli, options, error);
    return wy_cli_fail(error, WY_ERROR_INPUT, "usage: wheelyard torch %s", cli->command->arguments);
}

WyExitStatus wy_cli_torch(WyCli *cli, GError **error)
{
    WyTorchOptions o = {0};
    const GOptionEntry options[] = {
        {"os", 0, 0, G_OPTION_ARG_STRING, &o.os, "The OS of a torch named by its version", "linux"},
        {"cuda", 0, 0, G_OPTION_ARG_STRING, &o.cuda, "add: its CUDA build, if not PyPI's", "12.8"},
        {"python", 0, 0, G_OPTION_ARG_STRING, &o.python, "add: the Python of its wheel", "3.12"},
        {"index", 0, 0, G_OPTION_ARG_STRING, &o.index, "add: the index for builds that PyPI lacks",
         "URL"},
        {"name", 0, 0, G_OPTION_ARG_STRING, &o.name, "add: what to call the profile", "NAME"},
        {"symbols", 0, 0, G_OPTION_ARG_NONE, &o.symbols, "diff: list every symbol"},
        {"missing", 0, 0, G_OPTION_ARG_STRING, &o.missing,
         "list: the official builds that have no profile", "pypi|all"},
        {"with-atlas", 0, 0, G_OPTION_ARG_NONE, &o.with_atlas,
         "pack: keep the atlas's profiles too"},
        {0},
    };
    bool parsed = wy_cli_parse(cli, WY_CLI_PLAIN, options, 1, G_MAXUINT, error);
    WyExitStatus status = parsed ? dispatch(cli, &o, error) : WY_EXIT_ERROR;
    g_free(o.os);
    g_free(o.cuda);
    g_free(o.python);
    g_free(o.index);
    g_free(o.name);
    g_free(o.missing);
    return status;
}
