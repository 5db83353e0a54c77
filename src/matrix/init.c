#include "wheelyard/matrix/init.h"

#include "wheelyard/compat/resolver/precedence.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/compat/torch/profile_set.h"
#include "wheelyard/util/base/embedded.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/base/text_file.h"
#include "wheelyard/util/formats/toml.h"
#include "wheelyard/util/formats/version.h"

#define MOST_TORCHES 2
#define MOST_OPERATORS 3
#define OLDEST_PYTHON 9
#define NEWEST_PYTHON 14
#define MAX_FILE_BYTES (4 * WY_MIB)
#define QUOTED(pattern) "[\"'](" pattern ")[\"']"

typedef struct {
    json_t *pyproject; /* NULL if there is no such file */
    GString *setup, *config;
    bool has_kernels;
    GPtrArray *operators;
    int files;
} Project;

static void project_clear(Project *project)
{
    json_decref(project->pyproject);
    g_string_free(project->setup, true);
    g_string_free(project->config, true);
    g_ptr_array_unref(project->operators);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Project, project_clear)

static GString *text_of(const char *folder, const char *name)
{
    g_autofree char *path = wy_path(folder, name);
    GString *text = wy_text_file_read(path, name, MAX_FILE_BYTES, NULL);
    return text ? text : g_string_new(NULL);
}

static bool read_pyproject(Project *project, const char *folder, GError **error)
{
    g_autofree char *path = wy_path(folder, "pyproject.toml");
    if (!wy_file_exists(path))
        return true;
    g_autoptr(GString) text = wy_text_file_read(path, path, MAX_FILE_BYTES, error);
    return text && (project->pyproject = wy_toml_parse(path, text->str, error));
}

static const json_t *pyproject_value(const Project *project, const char *table, const char *key)
{
    return json_object_get(json_object_get(project->pyproject, table), key);
}

static void find_operators(Project *project, const char *code)
{
    g_autoptr(GPtrArray) block = wy_captures(
        "(?ms)^\\s*(?:STABLE_)?TORCH_LIBRARY(?:_FRAGMENT)?\\(\\s*([a-z_]\\w*)\\s*,(.*?)^\\}", code);
    if (!block)
        return;
    g_autoptr(GPtrArray) names =
        wy_capture_all("(?m)^\\s*\\w+\\.def\\(\\s*\"(\\w+)[(\".]", block->pdata[2]);
    WY_EACH (const char, name, names)
        if (project->operators->len < MOST_OPERATORS)
            wy_strings_addf(project->operators, "%s::%s", (char *)block->pdata[1], name);
}

static void scan(Project *project, const char *folder)
{
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(folder, name);
        if (++project->files > WY_MAX_INIT_FILES ||
            wy_matches("^(\\..*|build|dist|tests?|examples?|third_?party|site-packages)$", name) ||
            g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        project->has_kernels |= g_str_has_suffix(name, ".cu");
        if (wy_file_is_folder(path)) {
            scan(project, path);
        } else if (wy_matches("\\.(cc|cpp|cu)$", name)) {
            g_autoptr(GString) code = text_of(folder, name);
            find_operators(project, code->str);
        }
    }
}

/* A keyword of setup(), given as text or through a variable. An extension has a name too. */
static char *setup_keyword(const char *setup, const char *keyword)
{
    g_autofree char *call = wy_capture("(?s).*(?<![\\w])setup\\((.*)", setup);
    g_autofree char *flat = wy_substitute("\\w+(\\((?:[^()]++|(?1))*\\))", call ? call : "", "");
    g_autoptr(GPtrArray) settings =
        wy_capture_all("\\b(\\w+\\s*=\\s*(?:\\w+|[\"'][^\"'\\n]*[\"']))", flat);
    g_autoptr(GPtrArray) variables =
        wy_capture_all("(?m)^(\\w+\\s*=\\s*[\"'][^\"'\\n]*[\"'])", setup);
    wy_strings_extend(settings, variables);

    g_autofree char *wanted = g_strdup(keyword);
    WY_EACH (const char, setting, settings) {
        g_autoptr(GPtrArray) parts = wy_captures("^(\\w+)\\s*=\\s*([\"']?)([^\"']*)", setting);
        if (!g_str_equal(parts->pdata[1], wanted))
            continue;
        if (*(char *)parts->pdata[2])
            return g_strdup(parts->pdata[3]);
        wy_set(&wanted, parts->pdata[3]);
    }
    return NULL;
}

static char *name_of(const Project *project, const char *folder, GError **error)
{
    g_autoptr(GString) info = text_of(folder, "PKG-INFO");
    g_autofree char *name =
        g_strdup(json_string_value(pyproject_value(project, "project", "name")));
    name = name ? name : wy_capture("(?m)^Name: *(\\S+)", info->str);
    name = name ? name : setup_keyword(project->setup->str, "name");
    name = name ? name : wy_capture("(?m)^name *= *(\\S+)", project->config->str);
    name = name ? name : g_path_get_basename(folder);
    return wy_project_parse(name, error);
}

/* What the project asks of a version; "" if it does not say, or not readably. */
static char *specifier_or_any(char *found)
{
    if (!found || !wy_specifier_is_valid(found))
        wy_set(&found, "");
    return found;
}

static char *python_range(const Project *project)
{
    char *range =
        g_strdup(json_string_value(pyproject_value(project, "project", "requires-python")));
    range = range ? range : setup_keyword(project->setup->str, "python_requires");
    return specifier_or_any(
        range ? range : wy_capture("(?m)^python_requires *= *(.+)", project->config->str));
}

static void add_torch_ranges(GPtrArray *ranges, const json_t *requirements)
{
    for (size_t i = 0; i < json_array_size(requirements); i++) {
        const char *text = json_string_value(json_array_get(requirements, i));
        g_autoptr(WyRequirement) requirement = text ? wy_requirement_parse(text) : NULL;
        if (requirement && g_str_equal(requirement->name, "torch") && *requirement->specifier)
            wy_strings_add(ranges, requirement->specifier);
    }
}

static char *torch_range(const Project *project)
{
    g_autoptr(GPtrArray) ranges = wy_strings_new();
    add_torch_ranges(ranges, pyproject_value(project, "project", "dependencies"));
    add_torch_ranges(ranges, pyproject_value(project, "build-system", "requires"));
    return specifier_or_any(ranges->len
                                ? g_strdup(ranges->pdata[0])
                                : wy_capture("[\"']torch *([<>=~!][^\"';]+)", project->setup->str));
}

static bool was_shipped(char *torch, const char *cuda, const char *python)
{
    WyBuildConfig config = {
        .torch = torch, .cuda = (char *)cuda, .python = (char *)python, .os = "linux"};
    return wy_torch_was_shipped(&config, NULL) == WY_SHIPPED;
}

/* The newest minors that PyPI serves with one CUDA, so that a plain worker can build them all. */
static const char *choose_torches(const char *range, GPtrArray *torches)
{
    const GPtrArray *atlas = wy_atlas_profiles();
    const char *cuda = NULL;
    for (guint i = atlas->len; i-- > 0 && torches->len < MOST_TORCHES;) {
        const WyProfile *profile = atlas->pdata[i];
        if (!wy_equal(profile->os, "linux") || !wy_specifier_admits(range, profile->torch) ||
            !wy_equal(profile->cuda, wy_torch_pypi_cuda(profile->torch, "linux")) ||
            (cuda && !wy_equal(cuda, profile->cuda)) ||
            wy_version_same_prefix(profile->torch, wy_list_at(torches, 0), 2))
            continue;
        if (!was_shipped(profile->torch, profile->cuda, wy_torch_usual_python(profile->torch)))
            continue;
        cuda = profile->cuda;
        g_ptr_array_insert(torches, 0, g_strdup(profile->torch));
    }
    return cuda;
}

static char *choose_pythons(const char *range, char *torch, const char *cuda)
{
    g_autoptr(GPtrArray) pythons = wy_strings_new();
    for (int minor = OLDEST_PYTHON; minor <= NEWEST_PYTHON; minor++) {
        g_autofree char *python = g_strdup_printf("3.%d", minor);
        if (wy_requires_python_admits(range, python) && was_shipped(torch, cuda, python))
            wy_strings_add(pythons, python);
    }
    return pythons->len ? wy_strings_join(pythons, ", ") : g_strdup(wy_torch_usual_python(torch));
}

/* Those that setup.py reads, and that nothing else here sets. Some turn its extension on. */
static char *other_variables(const char *setup)
{
    g_autoptr(GPtrArray) names =
        wy_capture_all("(?:environ(?:\\.get\\(|\\[)|getenv\\()\\s*" QUOTED("\\w+"), setup);
    g_autoptr(GPtrArray) others = wy_strings_new();
    WY_EACH (const char, name, names)
        if (!wy_matches(
                "FORCE_BUILD$|^(CC|CXX|CUDA_HOME|FORCE_CUDA|MAX_JOBS|PATH|TORCH_CUDA_ARCH_LIST)$",
                name))
            wy_strings_add_once(others, name);
    return wy_strings_join(others, ", ");
}

static char *build_advice(const char *setup)
{
    GString *lines = g_string_new(NULL);
    if (wy_matches("arch=compute_\\d+", setup))
        g_string_append(lines,
                        "  # setup.py names its own architectures, so it may ignore gpu_archs.\n");
    g_autoptr(GPtrArray) switches = wy_capture_all(QUOTED("[A-Z0-9_]*FORCE_BUILD"), setup);
    wy_strings_sort(switches);
    if (switches->len)
        g_string_append(lines, "  env: # or setup.py may download a finished wheel\n");
    WY_EACH (const char, name, switches)
        g_string_append_printf(lines, "    %s: \"%s\"\n", name,
                               wy_matches("FORCE_BUILD.*[\"']TRUE[\"']", setup) ? "TRUE" : "1");
    g_autofree char *others = other_variables(setup);
    if (*others)
        g_string_append_printf(lines, "  # setup.py also reads these, which `env` can set: %s\n",
                               others);
    return g_string_free(lines, false);
}

char *wy_matrix_init(const char *folder, const char *path, GError **error)
{
    g_auto(Project) project = {.setup = text_of(folder, "setup.py"),
                               .config = text_of(folder, "setup.cfg"),
                               .operators = wy_strings_new()};
    if (!read_pyproject(&project, folder, error))
        return NULL;
    if (!project.pyproject && project.setup->len == 0)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "%s has no setup.py or pyproject.toml; name the project's folder",
                            folder);
    g_autofree char *name = name_of(&project, folder, error);
    if (!name)
        return NULL;
    scan(&project, folder);

    g_autofree char *wanted_torch = torch_range(&project);
    g_autofree char *wanted_python = python_range(&project);
    g_autoptr(GPtrArray) torches = wy_strings_new();
    const char *cuda = choose_torches(wanted_torch, torches);
    cuda = cuda ? cuda : choose_torches("", torches);
    g_autofree char *torch_list = wy_strings_join(torches, ", ");
    g_autofree char *pythons = choose_pythons(wanted_python, torches->pdata[0], cuda);
    g_autofree char *build = build_advice(project.setup->str);
    g_autofree char *operators = wy_strings_join(project.operators, ", ");
    g_autofree char *smoke =
        *operators ? g_strdup_printf("  ops: [%s]\n", operators) : g_strdup("");
    g_autoptr(json_t) path_json = wy_json_string(path);
    g_autofree char *quoted =
        wy_matches("^[\\w./][\\w./-]*$", path) ? g_strdup(path) : wy_json_text(path_json);
    bool has_cuda = project.has_kernels || strstr(project.setup->str, "CUDAExtension");

    const char *const values[][2] = {
        {"@name@", name},      {"@torch@", torch_list}, {"@cuda@", has_cuda ? cuda : "cpu"},
        {"@python@", pythons}, {"@build@", build},      {"@smoke@\n", smoke},
        {"@path@", quoted},
    };
    GString *text = g_string_new(wy_embedded("src/matrix/init.yaml")->data);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        g_string_replace(text, values[i][0], values[i][1], 1);
    return g_string_free(text, false);
}
