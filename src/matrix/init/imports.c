/* Follows Python's import statements through a project's files, without running them. */
#include "project.h"

#include "wheelyard/util/base/text_file.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/formats/yaml.h"

#include <string.h>

#define STATEMENT "((?:from +[\\w.]+ +)?import\\b *(?:\\([^)]*\\)|[^\\n;]*))"

char *wy_project_text(const char *folder, const char *name)
{
    g_autofree char *path = wy_path(folder, name);
    g_autoptr(GString) text = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                  ? wy_text_file_read(path, name, WY_MAX_INIT_FILE_BYTES, NULL)
                                  : NULL;
    return wy_substitute("\\r", text ? text->str : "", "");
}

char *wy_python_code(const char *folder, const char *name)
{
    g_autofree char *text = wy_project_text(folder, name);
    return wy_substitute("(?s:\"\"\".*?\"\"\"|'''.*?''')|#.*|\\\\\\n"
                         "|(\"(?:[^\"\\\\\\n]++|\\\\.)*+\"|'(?:[^'\\\\\\n]++|\\\\.)*+')",
                         text, "\\1");
}

static const WyField wy_python_imports_fields[] = {WY_FIELD(WyPythonImports, code),
                                                   WY_FIELD(WyPythonImports, modules),
                                                   WY_FIELD(WyPythonImports, foreign),
                                                   {0}};
WY_DEFINE_RECORD(WyPythonImports, wy_python_imports);

/* The module's file under the folder, or NULL. */
static char *file_of(const char *folder, const char *module)
{
    g_autofree char *stem = g_strdelimit(g_strdup(module), ".", '/');
    for (const char *const *end = (const char *const[]){"/__init__.py", ".py", NULL}; *end; end++) {
        g_autofree char *name = g_strconcat(stem, *end, NULL);
        g_autofree char *path = wy_path(folder, name);
        if (wy_file_exists(path))
            return g_steal_pointer(&name);
    }
    return NULL;
}

/* Importing a.b.c runs a and a.b first. */
static void reach(WyPythonImports *imports, const char *folder, const char *module)
{
    for (size_t end = 1; end <= strlen(module); end++) {
        g_autofree char *prefix = module[end] && module[end] != '.' ? NULL : g_strndup(module, end);
        g_autofree char *file = prefix ? file_of(folder, prefix) : NULL;
        if (file && imports->modules->len < WY_MAX_INIT_FILES)
            wy_strings_add_once(imports->modules, prefix);
    }
}

/* In the file a/b/c.py, ".d" is a.b.d and "..d" is a.d. */
static char *absolute_module(const char *name, const char *file)
{
    size_t dots = strspn(name, ".");
    g_autoptr(GPtrArray) parts = wy_strings_split(dots ? file : "", "/");
    g_ptr_array_set_size(parts, (int)(parts->len - MIN(dots, parts->len)));
    if (name[dots])
        wy_strings_add(parts, name + dots);
    return wy_strings_join(parts, ".");
}

/* Each name that a statement takes from a module may be a module too. */
static GPtrArray *modules_of(const char *statement, const char *file)
{
    g_autoptr(GPtrArray) parts = wy_captures("(?s)^(?:from +(\\S+) +)?import(.*)", statement);
    GPtrArray *names = wy_capture_all("(?:^|,)[\\s(]*(\\w[\\w.]*)", parts->pdata[2]);
    if (!*(char *)parts->pdata[1])
        return names;
    char *base = absolute_module(parts->pdata[1], file);
    WY_EACH (char, name, names)
        wy_setf((char **)&names->pdata[name_index], "%s.%s", base, name);
    g_ptr_array_add(names, base);
    return names;
}

static bool is_foreign(const char *folder, const char *top)
{
    g_autofree char *file = file_of(folder, top);
    g_autofree char *path = wy_path(folder, top);
    return !file && !wy_file_is_folder(path);
}

static void read_module(WyPythonImports *imports, const char *folder, const char *file,
                        const char *code, WyFollow follow)
{
    g_autoptr(GPtrArray) statements = wy_capture_all(
        follow == WY_FOLLOW_ALL ? "(?m)^([ \\t]*" STATEMENT ")" : "(?m)^" STATEMENT, code);
    WY_EACH (char, statement, statements) {
        bool is_certain = !g_ascii_isspace(*statement);
        g_autoptr(GPtrArray) modules = modules_of(g_strchug(statement), file);
        WY_EACH (const char, module, modules) {
            g_autofree char *top = wy_capture("^(\\w+)", module);
            if (top && !is_foreign(folder, top))
                reach(imports, folder, module);
            else if (top && is_certain)
                wy_strings_add_once(imports->foreign, top);
        }
    }
}

WyPythonImports *wy_python_imports_follow(const char *folder, const GPtrArray *modules,
                                          WyFollow follow)
{
    WyPythonImports *imports = wy_python_imports_new();
    WY_EACH (const char, module, modules)
        reach(imports, folder, module);
    GString *all = g_string_new(NULL);
    WY_EACH (const char, module, imports->modules) {
        g_autofree char *file = file_of(folder, module);
        g_autofree char *code = file ? wy_python_code(folder, file) : g_strdup("");
        read_module(imports, folder, file, code, follow);
        g_string_append_c(g_string_append(all, code), '\n');
    }
    imports->code = g_string_free(all, false);
    return imports;
}

typedef struct {
    GPtrArray *same_name;
    GHashTable *other_name;
} Modules;

/* Separated by spaces, with the usual one first; or NULL. */
static const char *distributions_of(const char *module)
{
    static const WyField fields[] = {
        WY_FIELD_WITH(Modules, same_name, .separators = " \n"), WY_FIELD(Modules, other_name), {0}};
    static const WyRecordType type = {sizeof(Modules), fields};
    const Modules *table = wy_yaml_read_embedded("src/matrix/init/modules.yaml", &type);
    return wy_strings_has(table->same_name, module)
               ? module
               : g_hash_table_lookup(table->other_name, module);
}

char *wy_module_distribution(const char *module)
{
    const char *known = distributions_of(module);
    return known ? g_strndup(known, strcspn(known, " ")) : NULL;
}

/* The name, as written, of the first requirement that is on one of the projects; or NULL. */
static char *find_project(const GPtrArray *requirements, const GPtrArray *projects)
{
    WY_EACH (const char, requirement, requirements) {
        g_autofree char *written = wy_capture("^\\s*([A-Za-z0-9][\\w.-]*)", requirement);
        g_autofree char *name = wy_project_normalise(written ? written : "");
        WY_EACH (const char, project, projects) {
            g_autofree char *wanted = wy_project_normalise(project);
            if (g_str_equal(name, wanted))
                return g_steal_pointer(&written);
        }
    }
    return NULL;
}

GPtrArray *wy_python_imports_undeclared(const GPtrArray *modules, const GPtrArray *declared,
                                        const GPtrArray *mentioned)
{
    GPtrArray *missing = wy_strings_new();
    WY_EACH (const char, module, modules) {
        /* The cell decides on torch, which brings its own Triton. The rest are old backports. */
        if (wy_matches("^(torch|triton|argparse|dataclasses|enum|pathlib|typing|uuid)$", module))
            continue;
        const char *known = distributions_of(module);
        g_autoptr(GPtrArray) providers = wy_strings_split(known ? known : module, " ");
        g_autofree char *provider = find_project(declared, providers);
        g_autofree char *named = provider ? NULL : find_project(mentioned, providers);
        if (named || (known && !provider))
            wy_strings_add_once(missing, named ? named : providers->pdata[0]);
    }
    wy_strings_sort(missing);
    return missing;
}
