/* One pass over a project's files: its kernels, operators and build scripts. */
#include "project.h"

#include <string.h>

#define MOST_OPERATORS 3

typedef struct {
    WyProject *project; /* NULL for the files around it */
    const char *folder;
    GString *build_files, *cmake, *usage;
    GHashTable *includes;
    int files;
} Scan;

bool wy_folder_has_project(const char *folder)
{
    g_autofree char *setup = wy_path(folder, "setup.py");
    g_autofree char *pyproject = wy_project_text(folder, "pyproject.toml");
    /* The file may hold nothing but the settings of a formatter. */
    return wy_file_exists(setup) || wy_matches("(?m)^[\\[ ]*(project|build-system)\\b", pyproject);
}

/* Only those that every build registers: none under an #if, and none for another vendor's GPUs. */
static void find_operators(GPtrArray *operators, const char *relative, const char *code)
{
    g_autoptr(GPtrArray) block = wy_captures(
        "(?ms)^[ \\t]*(?:STABLE_)?TORCH_LIBRARY(?:_FRAGMENT)?\\(\\s*([a-z_]\\w*)\\s*,(.*?)^[ "
        "\\t]*[#}]",
        code);
    if (!block ||
        wy_matches("(?i)(^|[/_.])(rocm|hip|xpu|sycl|mps|npu|mlu|musa|cpu)[/_.]", relative))
        return;
    g_autofree char *before = g_strndup(code, strstr(code, block->pdata[0]) - code);
    g_autoptr(GPtrArray) opened = wy_capture_all("(?m)^[ \\t]*# *(if)", before);
    g_autoptr(GPtrArray) closed = wy_capture_all("(?m)^[ \\t]*# *(endif)", before);
    g_autoptr(GPtrArray) names =
        wy_capture_all("(?m)^\\s*\\w+\\.def\\(\\s*\"(\\w+)[(\".]", block->pdata[2]);
    WY_EACH (const char, name, names)
        if (operators->len < MOST_OPERATORS && opened->len == closed->len)
            wy_strings_addf(operators, "%s::%s", (char *)block->pdata[1], name);
}

static void read_source(Scan *scan, const char *relative)
{
    g_autofree char *text = wy_project_text(scan->folder, relative);
    g_autofree char *code = wy_substitute("(?ms)^[ \\t]*/\\*.*?\\*/", text, "");
    g_autoptr(GPtrArray) includes =
        wy_capture_all("(?m)^[ \\t]*# *include *[<\"]([^>\"\\n]+)", code);
    WY_EACH (const char, header, includes)
        g_hash_table_add(scan->includes, g_strdup(header));
    if (!scan->project)
        return;
    scan->project->has_kernels |= wy_matches("\\.cuh?$", relative);
    if (wy_matches("\\.(cc|cpp|cxx|cu)$", relative))
        find_operators(scan->project->operators, relative, code);
}

/* The text that a file of this kind is a part of, or NULL. */
static GString *text_for(const Scan *scan, const char *relative)
{
    if (wy_matches("(^|/)CMakeLists\\.txt$|\\.cmake$", relative))
        return scan->cmake;
    if (wy_matches("(^|/)(Makefile|meson\\.build)$|^(pyproject\\.toml|setup\\.cfg|MANIFEST\\.in)$",
                   relative))
        return scan->build_files;
    if (wy_matches("(?i)^\\..*\\.ya?ml$|\\.sh$|(^|/)Dockerfile|^(README|INSTALL|PKG-INFO)[^/]*$",
                   relative))
        return scan->usage;
    return NULL;
}

bool wy_folder_is_incidental(const char *name, const char *path)
{
    g_autofree char *environment = wy_path(path, "pyvenv.cfg");
    return wy_matches("^(\\.(?!github$|circleci$|ci$).*|build|dist|tests?|examples?|benchmarks?"
                      "|third[_-]?party|3rdparty|site-packages|node_modules)$",
                      name) ||
           wy_file_exists(environment);
}

static void scan_folder(Scan *scan, const char *prefix)
{
    g_autofree char *folder = wy_path(scan->folder, prefix);
    g_autoptr(GPtrArray) names = wy_folder_list(folder);
    WY_EACH (const char, name, names) {
        if (++scan->files > WY_MAX_INIT_FILES)
            return;
        g_autofree char *relative = g_build_path("/", prefix, name, NULL);
        g_autofree char *path = wy_path(folder, name);
        g_autofree char *target = g_file_read_link(path, NULL);
        GString *whole = text_for(scan, relative);
        if (target) {
            g_string_append_printf(scan->build_files, "%s\n", target);
        } else if (wy_file_is_folder(path)) {
            if (!wy_folder_is_incidental(name, path) && !wy_folder_has_project(path))
                scan_folder(scan, relative);
        } else if (wy_matches("\\.(c|cc|cpp|cxx|cu|cuh|h|hpp)$", name)) {
            read_source(scan, relative);
        } else if (whole && whole->len < WY_MAX_METADATA_BYTES) {
            g_autofree char *text = wy_project_text(folder, name);
            g_autofree char *uncommented = wy_substitute("(?m)^[ \\t]*#.*", text, "");
            g_string_append_printf(whole, "%s\n", uncommented);
        }
    }
}

void wy_project_scan(WyProject *project)
{
    g_autoptr(GHashTable) includes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Scan scan = {
        project, project->folder, g_string_new(NULL), g_string_new(NULL), g_string_new(NULL),
        includes};
    scan_folder(&scan, "");

    /* The bindings of a library compile its sources too, though not through its own CMake files. */
    Scan library = {NULL, project->root, scan.build_files, scan.build_files, scan.usage, includes};
    if (project->subdir && !wy_folder_has_project(project->root))
        scan_folder(&library, "");

    project->build_files = g_string_free(scan.build_files, false);
    project->cmake = g_string_free(scan.cmake, false);
    project->usage = g_string_free(scan.usage, false);
    g_autoptr(GPtrArray) headers = wy_map_keys(includes);
    wy_strings_extend(project->includes, headers);
}
