/* Chooses a first matrix's axes, and writes it. */
#include "project.h"

#include "wheelyard/compat/resolver/precedence.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/compat/torch/profile_set.h"
#include "wheelyard/util/formats/version.h"

#define MOST_TORCHES 2
#define OLDEST_PYTHON 9
#define NEWEST_PYTHON 14

typedef struct {
    GPtrArray *torches, *pythons;
    const char *cuda, *os;
} Axes;

static bool was_shipped(const char *torch, const char *cuda, const char *python, const char *os)
{
    WyBuildConfig config = {(char *)torch, (char *)cuda, (char *)python, (char *)os};
    return wy_torch_was_shipped(&config, NULL) == WY_SHIPPED;
}

/* PyPI's build, since any worker can fetch that one. Where that has no CUDA, it is Linux's. */
static const char *usual_cuda(const char *torch, const char *os)
{
    const char *cuda = wy_torch_pypi_cuda(torch, os);
    return wy_cuda_is_version(cuda) ? cuda : wy_torch_pypi_cuda(torch, "linux");
}

/* The newest minors that have one CUDA in common. The atlas has only what was really released. */
static void choose_torches(Axes *axes, const char *range, const char *python, guint most)
{
    const GPtrArray *atlas = wy_atlas_profiles();
    bool is_given = axes->cuda;
    for (guint i = atlas->len; i-- > 0 && axes->torches->len < most;) {
        const WyProfile *profile = atlas->pdata[i];
        const char *torch = profile->torch;
        const char *cuda = is_given ? axes->cuda : usual_cuda(torch, axes->os);
        if (!cuda || !wy_specifier_admits(range, torch) ||
            (axes->cuda && !wy_equal(axes->cuda, cuda)) ||
            wy_version_same_prefix(torch, wy_list_at(axes->torches, 0), 2) ||
            !was_shipped(torch, cuda, python ? python : wy_torch_usual_python(torch), axes->os))
            continue;
        axes->cuda = cuda;
        g_ptr_array_insert(axes->torches, 0, g_strdup(torch));
    }
}

static void choose_pythons(Axes *axes, const char *range)
{
    const char *torch = axes->torches->pdata[0];
    for (int minor = OLDEST_PYTHON; minor <= NEWEST_PYTHON; minor++) {
        g_autofree char *python = g_strdup_printf("3.%d", minor);
        if (wy_requires_python_admits(range, python) &&
            was_shipped(torch, axes->cuda, python, axes->os))
            wy_strings_add(axes->pythons, python);
    }
    if (axes->pythons->len == 0)
        wy_strings_add(axes->pythons, wy_torch_usual_python(torch));
}

static void keep_one_python(GPtrArray *pythons, const char *given, const char *preferred)
{
    bool suits = preferred && wy_strings_has(pythons, preferred);
    char *python = g_strdup(given ? given : suits ? preferred : pythons->pdata[0]);
    g_ptr_array_set_size(pythons, 0);
    g_ptr_array_add(pythons, python);
}

static bool choose_axes(Axes *axes, const WyProject *project, const WyInitRequest *request,
                        GError **error)
{
    const WyBuildConfig *given = request->cell ? request->cell : &(WyBuildConfig){.os = "linux"};
    guint most = request->cell ? 1 : MOST_TORCHES;
    axes->os = given->os;
    axes->cuda = given->cuda;
    if (given->torch) {
        wy_strings_add(axes->torches, given->torch);
        axes->cuda = axes->cuda ? axes->cuda : usual_cuda(given->torch, axes->os);
    }
    choose_torches(axes, project->torch_range, given->python, most);
    if (axes->torches->len == 0)
        choose_torches(axes, "", given->python, most);
    if (axes->torches->len == 0 || !axes->cuda)
        return wy_fail(error, WY_ERROR_INPUT,
                       "no known build of torch fits these versions; give both --torch and --cuda");

    choose_pythons(axes, project->python_range);
    if (request->cell)
        keep_one_python(axes->pythons, given->python, request->preferred_python);
    else if (!wy_project_uses_cuda(project))
        axes->cuda = "cpu";
    return true;
}

static void add_source(GString *out, const WyProject *project, const WySourceSpec *source)
{
    const char *const keys[][2] = {{"git", source->git},
                                   {"ref", source->ref},
                                   {"path", source->path},
                                   {"sdist", source->sdist},
                                   {"subdir", project->subdir}};
    g_string_append(out, "source:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *value = keys[i][1] ? wy_init_quote(keys[i][1]) : NULL;
        if (value)
            g_string_append_printf(out, "  %s: %s\n", keys[i][0], value);
    }
    if (project->subdir && !source->subdir && wy_folder_has_project(project->root))
        g_string_append(out,
                        "  # The project at the top compiles nothing; `--subdir .` takes it.\n");
    wy_init_submodules(out, project, source);
}

char *wy_matrix_init(const WyInitRequest *request, GError **error)
{
    g_autoptr(WyProject) project = wy_project_choose(request, error);
    g_autoptr(GPtrArray) torches = wy_strings_new(), pythons = wy_strings_new();
    Axes axes = {torches, pythons};
    if (!project || !choose_axes(&axes, project, request, error))
        return NULL;

    GString *out = g_string_new("# Inferred by wheelyard. `wheelyard plan` lists its cells.\n");
    g_string_append_printf(out, "name: %s\n", project->name);
    add_source(out, project, request->source);

    g_autofree char *torch_list = wy_strings_join(torches, ", ");
    g_autofree char *python_list = wy_strings_join(pythons, ", ");
    g_string_append_printf(out,
                           "matrix:\n  torch: [%s]\n  cuda: [%s]\n  python: [%s]\n  os: [%s]\n",
                           torch_list, axes.cuda, python_list, axes.os);
    if (!wy_specifier_admits(project->torch_range, torches->pdata[0])) {
        g_autofree char *range = wy_text_one_line(project->torch_range);
        g_string_append_printf(out, "  # The project itself asks for torch%s.\n", range);
    }
    wy_init_settings(out, project, request, wy_cuda_is_version(axes.cuda));
    return g_string_free(out, false);
}
