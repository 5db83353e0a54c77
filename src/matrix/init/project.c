/* Reads a project's name, its requirements and its packages. */
#include "project.h"

#include "wheelyard/util/base/text_file.h"
#include "wheelyard/util/formats/toml.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define READS_WITH_DEFAULT                                                                         \
    "os\\.(?:getenv|environ\\.get)\\([^(),]*,\\s*(?:default=)?([^(),]*),?\\s*\\)"

static const WyField wy_project_fields[] = {
    WY_FIELD(WyProject, root),
    WY_FIELD(WyProject, subdir),
    WY_FIELD(WyProject, folder),
    WY_FIELD(WyProject, name),
    WY_FIELD(WyProject, python_range),
    WY_FIELD(WyProject, torch_range),
    WY_FIELD(WyProject, backend),
    WY_FIELD(WyProject, requires),
    WY_FIELD(WyProject, build_requires),
    WY_FIELD(WyProject, mentioned),
    WY_RECORD(WyProject, setup, wy_python_imports_type),
    WY_RECORD(WyProject, package, wy_python_imports_type),
    WY_FIELD(WyProject, imports),
    WY_FIELD(WyProject, build_files),
    WY_FIELD(WyProject, cmake),
    WY_FIELD(WyProject, usage),
    WY_FIELD(WyProject, includes),
    WY_FIELD(WyProject, operators),
    {0},
};
WY_DEFINE_RECORD(WyProject, wy_project);

/* Where it is. */

static bool has_file(const char *folder, const char *name)
{
    g_autofree char *path = wy_path(folder, name);
    return wy_file_exists(path);
}

const char *wy_init_label(const WyInitRequest *request)
{
    const WySourceSpec *source = request->source;
    return source->git ? source->git : source->sdist ? source->sdist : request->root;
}

static bool locate(WyProject *project, const WyInitRequest *request, const char *subdir,
                   GError **error)
{
    project->root = g_strdup(request->root);
    project->subdir = g_strdup(subdir);
    project->folder = wy_path(project->root, project->subdir);
    return has_file(project->folder, "setup.py") || has_file(project->folder, "pyproject.toml") ||
           wy_fail(error, WY_ERROR_INPUT,
                   "%s has no setup.py or pyproject.toml; name the project's folder",
                   subdir ? subdir : wy_init_label(request));
}

/* The three files that may declare it. */

typedef struct {
    json_t *pyproject; /* NULL if there is no such file */
    char *setup, *config;
} Declarations;

static void declarations_clear(Declarations *files)
{
    json_decref(files->pyproject);
    g_free(files->setup);
    g_free(files->config);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Declarations, declarations_clear)

static bool read_pyproject(Declarations *files, const char *folder, GError **error)
{
    g_autofree char *path = wy_path(folder, "pyproject.toml");
    if (!wy_file_exists(path))
        return true;
    g_autoptr(GString) text = wy_text_file_read(path, path, WY_MAX_INIT_FILE_BYTES, error);
    return text && (files->pyproject = wy_toml_parse(path, text->str, error));
}

static json_t *pyproject_value(const Declarations *files, const char *table, const char *key)
{
    return json_object_get(json_object_get(files->pyproject, table), key);
}

static char *pyproject_text(const Declarations *files, const char *table, const char *key)
{
    return g_strdup(json_string_value(pyproject_value(files, table, key)));
}

/* What is passed to setup(), with a dictionary that it unpacks written as keywords. */
static char *setup_arguments(const char *setup)
{
    g_autofree char *call = wy_capture("(?s).*(?<![\\w])setup\\((.*)", setup);
    g_autofree char *unpacked = wy_capture("\\*\\*(\\w+)", call ? call : "");
    g_autoptr(GPtrArray) tables = wy_capture_all(
        "\\b(\\w+\\s*=\\s*(?:(\\{(?:[^{}]++|(?2))*\\})|dict(\\((?:[^()]++|(?3))*\\))))", setup);
    GString *all = g_string_new(call);
    WY_EACH (const char, table, tables) {
        g_autoptr(GPtrArray) parts = wy_captures("(?s)^(\\w+)[^({]*.(.*)", table);
        g_autofree char *keywords =
            wy_substitute(WY_QUOTED("\\w+") "\\s*:", parts->pdata[2], "\\1=");
        if (wy_equal(parts->pdata[1], unpacked))
            g_string_append_printf(all, "\n%s", keywords);
    }
    return g_string_free(all, false);
}

/* A keyword of setup(), given as text or through a variable. An extension has a name too. */
static char *setup_keyword(const char *code, const char *keyword)
{
    g_autofree char *setup = wy_substitute(READS_WITH_DEFAULT, code, "\\1");
    g_autofree char *call = setup_arguments(setup);
    g_autofree char *flat = wy_substitute("\\w+(\\((?:[^()]++|(?1))*\\))", call, "");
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

/* Its packages. */

static GPtrArray *packages_in(const char *folder)
{
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    GPtrArray *packages = wy_strings_new();
    WY_EACH (const char, name, names) {
        g_autofree char *path = wy_path(folder, name);
        if (wy_matches("^[A-Za-z]\\w*$", name) && !wy_package_is_stray(name) &&
            has_file(path, "__init__.py"))
            wy_strings_add(packages, name);
    }
    return packages;
}

/* Of several, the one that is named as the project. Other folders may not be in the wheel. */
static char *main_package(const char *folder, const char *project)
{
    g_autoptr(GPtrArray) packages = packages_in(folder);
    WY_EACH (const char, package, packages) {
        g_autofree char *name = wy_project_normalise(package);
        if (packages->len == 1 || wy_equal(name, project))
            return g_strdup(package);
    }
    return NULL;
}

static void read_package(WyProject *project)
{
    g_autofree char *folder = NULL, *package = NULL;
    for (const char *const *place = (const char *const[]){"src", "python", ".", NULL};
         *place && !package; place++) {
        wy_take(&folder, wy_path(project->folder, *place));
        package = main_package(folder, project->name);
    }
    if (package)
        wy_strings_add(project->imports, package);
    project->package = wy_python_imports_follow(folder, project->imports, WY_FOLLOW_CERTAIN);
    if (project->package->modules->len != 1)
        return;

    /* Importing a package that only holds another would test nothing. */
    g_autofree char *inside = wy_path(folder, package);
    g_autoptr(GPtrArray) inner = packages_in(inside);
    if (inner->len != 1)
        return;
    wy_setf((char **)&project->imports->pdata[0], "%s.%s", package, (char *)inner->pdata[0]);
    wy_python_imports_free(project->package);
    project->package = wy_python_imports_follow(folder, project->imports, WY_FOLLOW_CERTAIN);
}

static char *declared_name(const Declarations *files, const char *folder)
{
    g_autofree char *info = wy_project_text(folder, "PKG-INFO");
    char *name = pyproject_text(files, "project", "name");
    name = name ? name : wy_capture("(?m)^Name: *(\\S+)", info);
    name = name ? name : setup_keyword(files->setup, "name");
    name = name ? name : wy_capture("(?m)^name *= *(\\S+)", files->config);
    return name ? name
                : g_strdup(wy_json_get_string(pyproject_value(files, "tool", "poetry"), "name"));
}

/* Its requirements. */

static void add_json(GPtrArray *requirements, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            wy_strings_add(requirements, json_string_value(json_array_get(array, i)));
}

static void add_matches(GPtrArray *requirements, const char *pattern, const char *text)
{
    g_autoptr(GPtrArray) found = wy_capture_all(pattern, text ? text : "");
    wy_strings_extend(requirements, found);
}

static void add_file(GPtrArray *requirements, const char *folder, const char *name)
{
    g_autofree char *text = wy_project_text(folder, name);
    add_matches(requirements, "(?m)^[ \\t]*(\\w[^#\\n]*)", text);
}

/* Where the list is computed, anything that the files quote or read may end up in it. */
static void add_computed(GPtrArray *requirements, const char *folder, const char *code)
{
    add_matches(requirements, WY_QUOTED("\\w[^\"'\\n]*"), code);
    g_autoptr(GPtrArray) files = wy_capture_all("([\\w/-]+\\.txt)\\b", code);
    WY_EACH (const char, name, files)
        add_file(requirements, folder, name);
}

static void read_requires(WyProject *project, const Declarations *files)
{
    const json_t *listed = pyproject_value(files, "project", "dependencies");
    add_json(project->requires, listed);
    g_autofree char *literal =
        wy_capture("install_requires\\s*=\\s*(\\[(?:[^][]++|(?1))*\\])\\s*[,)]", files->setup);
    add_matches(project->requires, WY_QUOTED("\\w[^\"'\\n]*"), literal);
    if (!listed && !literal && strstr(files->setup, "install_requires"))
        add_computed(project->requires, project->folder, files->setup);

    g_autofree char *lines =
        wy_capture("(?m)^install_requires *=(.*(?:\\n[ \\t].*)*)", files->config);
    add_matches(project->requires, "(?m)^[ \\t]*(\\w.*)", lines);
    g_autofree char *dynamic =
        wy_capture("dependencies *= *\\{ *file *=(.*)", project->build_files);
    add_computed(project->requires, project->folder, dynamic ? dynamic : "");
    add_json(project->build_requires, pyproject_value(files, "build-system", "requires"));
}

static void read_mentioned(WyProject *project, const Declarations *files)
{
    const char *extra;
    json_t *requirements, *extras = pyproject_value(files, "project", "optional-dependencies");
    json_object_foreach (extras, extra, requirements)
        add_json(project->mentioned, requirements);

    g_autofree char *inner = wy_path(project->folder, "requirements");
    g_autoptr(GPtrArray) names = wy_folder_list(project->folder);
    g_autoptr(GPtrArray) inner_names = wy_folder_list(inner);
    WY_EACH (const char, name, names)
        if (wy_matches("requirements.*\\.txt$", name))
            add_file(project->mentioned, project->folder, name);
    WY_EACH (const char, name, inner_names)
        add_file(project->mentioned, inner, name);
}

/* What the project asks of a version; "" if it does not say, or not readably. */
static char *specifier_or_any(char *found)
{
    if (!found || !wy_specifier_is_valid(found))
        wy_set(&found, "");
    return found;
}

static char *python_range(const Declarations *files)
{
    char *range = pyproject_text(files, "project", "requires-python");
    range = range ? range : setup_keyword(files->setup, "python_requires");
    return specifier_or_any(range ? range
                                  : wy_capture("(?m)^python_requires *= *(.+)", files->config));
}

static char *torch_range_in(const GPtrArray *requirements)
{
    WY_EACH (const char, text, requirements) {
        g_autoptr(WyRequirement) requirement = wy_requirement_parse(text);
        if (requirement && g_str_equal(requirement->name, "torch") && *requirement->specifier)
            return g_strdup(requirement->specifier);
    }
    return NULL;
}

static char *torch_range(const WyProject *project, const Declarations *files)
{
    char *range = torch_range_in(project->requires);
    range = range ? range : torch_range_in(project->build_requires);
    return specifier_or_any(range ? range
                                  : wy_capture("[\"']torch *([<>=~!][^\"';]+)", files->setup));
}

WyProject *wy_project_read(const WyInitRequest *request, const char *subdir, GError **error)
{
    g_autoptr(WyProject) project = wy_project_new();
    g_auto(Declarations) files = {0};
    if (!locate(project, request, subdir, error) || !read_pyproject(&files, project->folder, error))
        return NULL;
    files.setup = wy_python_code(project->folder, "setup.py");
    files.config = wy_project_text(project->folder, "setup.cfg");

    g_autofree char *name = declared_name(&files, project->folder);
    name = name ? name : main_package(project->folder, NULL);
    name = name ? name : wy_substitute("^.*[/\\\\:]|\\.git$", wy_init_label(request), "");
    if (!(project->name = wy_project_parse(name, error)))
        return NULL;

    g_autoptr(GPtrArray) setup = wy_strings_of("setup");
    project->setup = wy_python_imports_follow(project->folder, setup, WY_FOLLOW_ALL);
    project->backend = pyproject_text(&files, "build-system", "build-backend");
    project->backend = project->backend ? project->backend : g_strdup("setuptools.build_meta");
    wy_project_scan(project);
    read_package(project);
    read_requires(project, &files);
    read_mentioned(project, &files);
    project->python_range = python_range(&files);
    project->torch_range = torch_range(project, &files);
    return g_steal_pointer(&project);
}
