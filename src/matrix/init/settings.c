/* The settings that a project's files call for, each with its reason in a comment. */
#include "project.h"

#include <string.h>

/* Names of switches, such as FUSED_WITH_CUDA, and of those that only look like one. */
#define ASKS_FOR_CUDA                                                                              \
    "(^|_)(BUILD|COMPILE|ENABLE|FORCE|KEEP|USE|WITH)_(CUDA|GPU)(_(BUILD|EXT\\w*|KERNELS|OPS))?$"   \
    "|(^|_)CUDA_(ENABLED?|SUPPORT)$"
#define MAY_ASK_FOR_KERNELS "(^|_)(CUDA|GPU|EXT|EXTENSIONS?|KERNELS|OPS)$"
#define ASKS_FOR_OTHER                                                                             \
    "(^|_)(NO|SKIP|DISABLE|WITHOUT|ONLY|CPU|ROCM|HIP|XPU|DEBUG|TESTS?|JIT|CONTRIB|EXPERIMENTAL|"   \
    "PRECOMPILED|SYSTEM)(_|$)"
#define SET_BY_THE_WORKER                                                                          \
    "^(CC|CXX|CUDA_HOME|DISTUTILS_USE_SDK|FORCE_CUDA|MAX_JOBS|PATH|TORCH_CUDA_ARCH_LIST)$"
#define TRUE_VALUE "(?i:1|true|on|yes)"

static bool uses_cmake(const WyProject *project)
{
    return wy_matches("scikit_build|cmake", project->backend) ||
           (*project->cmake && wy_matches("(?i)cmake|skbuild", project->setup->code));
}

bool wy_project_compiles(const WyProject *project)
{
    return uses_cmake(project) || wy_matches("Extension|ext_modules|nvcc", project->setup->code) ||
           wy_matches("ext[-_]modules|hooks\\.custom|backend-path", project->build_files) ||
           !wy_matches("^(setuptools|hatchling|flit|poetry|pdm|uv_build)", project->backend);
}

bool wy_project_compiles_kernels(const WyProject *project)
{
    return wy_project_compiles(project) &&
           (project->has_kernels || wy_matches("CUDAExtension|\\.cu[\"']", project->setup->code) ||
            (uses_cmake(project) && wy_matches("\\bCUDA\\b|\\.cu\\b", project->cmake)));
}

bool wy_project_uses_cuda(const WyProject *project)
{
    return project->has_kernels || wy_project_compiles_kernels(project) ||
           wy_strings_has(project->package->foreign, "triton");
}

char *wy_init_quote(const char *text)
{
    g_autoptr(json_t) json = wy_json_string(text);
    return wy_matches("^(?!null$)[\\w./](?:[\\w./@+=-]|:(?=.))*$", text) ? g_strdup(text)
                                                                         : wy_json_text(json);
}

/* With no items, there is no line. */
static void add_list(GString *out, const char *before, const GPtrArray *items, const char *after)
{
    WY_EACH (const char, item, items) {
        g_autofree char *quoted = wy_init_quote(item);
        g_string_append_printf(out, "%s%s%s", item_index ? ", " : before, item_index ? "" : "[",
                               quoted);
    }
    if (items->len)
        g_string_append_printf(out, "]%s\n", after);
}

/* Submodules. */

static bool is_named(const WyProject *project, const char *name)
{
    WY_EACH (const char, header, project->includes)
        if (strstr(header, name))
            return true;
    return strstr(project->setup->code, name) || strstr(project->build_files, name) ||
           strstr(project->cmake, name);
}

/* A build that lacks one fails, and one too many only costs time, so any doubt means yes. */
static bool is_needed(const WyProject *project, const char *path, const char *url)
{
    g_autofree char *both = g_strjoin(" ", path, url, NULL);
    if (wy_matches("(?i)(\\b|_)(rocm\\w*|hip|sycl|xpu|npu|ascend|musa)(\\b|_)", both))
        return strstr(both, "hipify"); /* a tool that builds for CUDA import too */
    g_autoptr(GPtrArray) parts = wy_strings_split(path, "/");
    WY_EACH (const char, part, parts)
        if (is_named(project, part) || g_str_has_prefix(project->name, part))
            return true;
    return false;
}

void wy_init_submodules(GString *out, const WyProject *project, const WySourceSpec *source)
{
    g_autofree char *text = wy_project_text(project->root, ".gitmodules");
    g_autoptr(GPtrArray) sections = wy_capture_all("(?m)^[ \\t]*\\[submodule.*([^[]*)", text);
    g_autoptr(GPtrArray) needed = wy_strings_new(), empty = wy_strings_new();
    WY_EACH (const char, section, sections) {
        g_autofree char *path = wy_capture("(?m)^\\s*path *= *\"?(.*[^\"/\\s])", section);
        g_autofree char *url = wy_capture("(?m)^\\s*url *= *(.*)", section);
        if (!path || !is_needed(project, path, url))
            continue;
        g_autofree char *folder = wy_path(project->root, path);
        g_autoptr(GPtrArray) names = wy_folder_list(folder);
        wy_strings_add(needed, path);
        if (names->len == 0)
            wy_strings_add(empty, path);
    }
    if (source->path)
        add_list(out, "  # These submodules are empty; run `git submodule update --init`: ", empty,
                 "");
    if (!source->git || needed->len == sections->len)
        return;
    add_list(out, "  submodules: ", needed, " # a build for CUDA uses no other");
    if (needed->len == 0)
        g_string_append(out, "  submodules: none # a build for CUDA uses none\n");
}

/* The build's variables. */

static GPtrArray *variables_read(const char *setup)
{
    /* A name that is read through a helper or a table is known only by its looks. */
    g_autoptr(GPtrArray) found =
        wy_capture_all("(?|(?:environ(?:\\.get\\(|\\[)|getenv\\()\\s*[\"'](\\w+)[\"']"
                       "|[\"'](\\w+)[\"'] (?:not )?in os\\.environ"
                       "|(?i:env|flag)\\w*\\([^()]*?[\"']([A-Z][A-Z0-9_]+)[\"']"
                       "|[\"']([A-Z]\\w*_(?:CUDA|EXT|KERNELS|OPS))[\"']:)",
                       setup);
    GPtrArray *names = wy_strings_new();
    WY_EACH (const char, name, found)
        if (!wy_matches(SET_BY_THE_WORKER, name))
            wy_strings_add_once(names, name);
    return names;
}

/* The second group of the first match whose first group is the name; or NULL. */
static char *value_beside(const char *pattern, const char *text, const char *name)
{
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(wy_regex(pattern), text, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *found = g_match_info_fetch(match, 1);
        if (g_str_equal(found, name))
            return g_match_info_fetch(match, 2);
    }
    return NULL;
}

/* The line that sets a variable that setup.py reads, or NULL to leave it alone. */
static char *variable_line(const WyProject *project, const char *name, bool for_cuda)
{
    const char *code = project->setup->code;
    g_autofree char *compared = value_beside(
        WY_QUOTED("\\w+") "(?=[^\\n]*?(?:[=!]=|\\bin\\b)[^\\n]*?" WY_QUOTED(TRUE_VALUE) ")", code,
        name);
    g_autofree char *used =
        value_beside("\\b(\\w+)(?:=|: +)[\"']?(" TRUE_VALUE ")(?![\\w.])", project->usage, name);
    g_autofree char *preset =
        value_beside(WY_QUOTED("\\w+") ",\\s*" WY_QUOTED(TRUE_VALUE), code, name);
    const char *on = compared ? compared : used ? used : "1";

    if (g_str_has_suffix(name, "FORCE_BUILD"))
        return g_strdup_printf("%s: \"%s\" # or setup.py may download a finished wheel", name, on);
    if (!for_cuda || preset || wy_matches(ASKS_FOR_OTHER, name))
        return NULL;
    if (wy_matches("(^|_)CUDA_ARCHITECTURES$", name))
        return g_strdup_printf("%s: \"{gpu_archs_sm}\" # or it chooses its own", name);
    if (g_str_equal(name, "NVCC_THREADS"))
        return g_strdup("NVCC_THREADS: \"1\" # the jobs already fill the cores and the memory");
    if (used && (wy_matches(ASKS_FOR_CUDA, name) || wy_matches(MAY_ASK_FOR_KERNELS, name)))
        return g_strdup_printf("%s: \"%s\" # as the project's own builds set it", name, on);
    return wy_matches(ASKS_FOR_CUDA, name)
               ? g_strdup_printf("%s: \"%s\" # it turns the CUDA build on", name, on)
               : NULL;
}

/* The options that are off unless asked for, and the choices of which "cuda" is one. */
static char *cmake_arguments(const char *cmake)
{
    g_autoptr(GPtrArray) arguments = wy_strings_new();
    g_autoptr(GPtrArray) options = wy_capture_all(
        "(?i)\\b(?|\\w*option\\(\\s*(\\w+)\\s+\"[^\"]*\"\\s*(?:OFF|FALSE|NO|0)?\\s*\\)"
        "|set\\(\\s*(\\w+)\\s+\"?(?:OFF|FALSE|NO|0)\"?\\s+CACHE\\s+BOOL)",
        cmake);
    WY_EACH (const char, name, options)
        if (wy_matches(ASKS_FOR_CUDA "|^([A-Z0-9]+_)?CUDA$", name) &&
            !wy_matches(ASKS_FOR_OTHER, name))
            wy_strings_addf(arguments, "-D%s=ON", name);

    g_autoptr(GPtrArray) choices =
        wy_capture_all("(?i)\\bset\\(\\s*(\\w+)\\s+(?!\"?cuda\\b)\\S+\\s+CACHE\\s+STRING", cmake);
    WY_EACH (const char, name, choices) {
        g_autofree char *value = value_beside(
            "(?i)\\b(\\w+)(?:[}\"]*\\s+(?:STREQUAL|MATCHES)|\\s+PROPERTY\\s+STRINGS[^)]*?)"
            "\\s+\"?(cuda)[\"\\s)]",
            cmake, name);
        if (value)
            wy_strings_addf(arguments, "-D%s=%s", name, value);
    }
    wy_strings_sort(arguments);
    return wy_strings_join(arguments, " ");
}

static void add_env(GString *out, const WyProject *project, const WyInitRequest *request,
                    bool for_cuda)
{
    g_autoptr(GPtrArray) names = variables_read(project->setup->code);
    g_autoptr(GPtrArray) lines = wy_strings_new(), others = wy_strings_new();
    WY_EACH (const char, name, names) {
        g_autofree char *line = variable_line(project, name, for_cuda);
        wy_strings_add(line ? lines : others, line ? line : name);
    }
    g_autofree char *cmake = cmake_arguments(for_cuda && uses_cmake(project) ? project->cmake : "");
    if (*cmake)
        wy_strings_addf(lines, "CMAKE_ARGS: \"%s\" # or CMake builds without CUDA", cmake);
    if (request->source->path && request->version &&
        (wy_matches("setuptools.scm|hatch-vcs", project->build_files) ||
         strstr(project->setup->code, "use_scm_version")))
        wy_strings_addf(lines, "SETUPTOOLS_SCM_PRETEND_VERSION: \"%s\" # the build sees no .git",
                        request->version);

    WY_EACH (const char, line, lines)
        g_string_append_printf(out, "%s    %s\n", line_index ? "" : "  env:\n", line);
    g_autofree char *rest = wy_strings_join(others, ", ");
    if (*rest)
        g_string_append_printf(out, "  # setup.py also reads these, which `env` can set: %s\n",
                               rest);
}

/* The other sections. */

static GPtrArray *toolkit_components(const WyProject *project)
{
    static const char *const headers[][2] = {
        {"cufft", "^cufft"},
        {"cufile", "^cufile\\.h"},
        {"cupti", "^cupti"},
        {"npp", "^npp\\w*\\.h"},
        {"nvjpeg", "^nvjpeg\\.h"},
        {"nvjitlink", "^nvJitLink\\.h"},
        {"nvml", "^nvml\\.h"},
        {"nvrtc", "^nvrtc\\.h"},
        {"nvtx", "^(nvtx3/|nvToolsExt)"},
        {"profiler", "^cuda_profiler_api\\.h"},
    };
    GPtrArray *components = wy_strings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        WY_EACH (const char, header, project->includes)
            if (wy_matches(headers[i][1], header))
                wy_strings_add_once(components, headers[i][0]);
    return components;
}

static void add_build(GString *out, const WyProject *project, const WyInitRequest *request,
                      bool for_cuda)
{
    g_string_append(out, "build:\n");
    if (request->gpu_archs && request->gpu_archs->len)
        add_list(out, "  gpu_archs: ", request->gpu_archs, "");
    else if (for_cuda)
        g_string_append(out,
                        "  # gpu_archs: [8.0, 9.0, 12.0+PTX]   # by default, all of torch's\n");

    g_autoptr(GPtrArray) provided = wy_strings_of("ninja", "packaging", "setuptools", "wheel");
    g_autoptr(GPtrArray) tools = wy_strings_new();
    wy_strings_extend(provided, project->build_requires);
    wy_strings_extend(tools, project->setup->foreign);
    if (uses_cmake(project))
        wy_strings_add(tools, "cmake");
    g_autoptr(GPtrArray) requires =
        wy_python_imports_undeclared(tools, provided, project->mentioned);
    add_list(out, "  requires: ", requires, " # the build uses these, and does not say so");

    g_autoptr(GPtrArray) components = toolkit_components(project);
    if (for_cuda)
        add_list(out, "  cuda_components: ", components, " # the sources include their headers");
    add_env(out, project, request, for_cuda);
}

/* Whether importing the package is sure to register the operators that were found. */
static bool registers_operators(const WyProject *project)
{
    const char *code = project->package->code;
    if (project->imports->len == 0)
        return true;
    g_autoptr(GPtrArray) extensions = wy_capture_all("(CUDAExtension)\\(", project->setup->code);
    return extensions->len <= 1 &&
           wy_matches("(?m)^\\S.*load_library\\(|^(from|import) .*(\\b_C\\w*|_cuda|_ext)\\b", code);
}

static void add_smoke(GString *out, const WyProject *project)
{
    g_string_append(out, "smoke:\n  # script: smoke.py   # run a kernel, and check its numbers\n");
    if (project->imports->len && strchr(project->imports->pdata[0], '.'))
        add_list(out, "  import: ", project->imports, " # the package itself imports nothing");
    if (registers_operators(project))
        add_list(out, "  ops: ", project->operators, "");
    if (wy_matches("(?m)^(?!def |class |\\s|.*is_available)"
                   ".*\\btorch\\.cuda\\.(get_device_\\w+|current_device|init)\\("
                   "|^assert torch\\.cuda\\.is_available|^if not "
                   "torch\\.cuda\\.is_available\\(\\):\\s+raise",
                   project->package->code))
        g_string_append(out, "  import_needs_gpu: true # its import fails with no GPU\n");
}

void wy_init_settings(GString *out, const WyProject *project, const WyInitRequest *request,
                      bool for_cuda)
{
    add_build(out, project, request, for_cuda && wy_project_compiles_kernels(project));

    g_autoptr(GPtrArray) undeclared = wy_python_imports_undeclared(
        project->package->foreign, project->requires, project->mentioned);
    add_list(out, "metadata:\n  requires:\n    add: ", undeclared,
             " # the package imports these, and does not require them");

    if (for_cuda && !wy_project_compiles_kernels(project))
        g_string_append_printf(
            out, "audit:\n  # %s\n  gpu_code: jit\n",
            wy_project_uses_cuda(project)
                ? "This package compiles its kernels when they are first used, and none in its\n"
                  "  # build. So the wheel holds no GPU code, and its users need a compiler."
                : "This package has no CUDA kernels, so the wheel holds no GPU code.");
    add_smoke(out, project);
}
