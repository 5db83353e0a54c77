/* What a project's files say, for init.c to write as a matrix. */
#pragma once

#include "wheelyard/matrix/init.h"
#include "wheelyard/util/base/file.h"

#define WY_QUOTED(pattern) "[\"'](" pattern ")[\"']"

/* imports.c */

/* A file's text with LF line endings; "" if it cannot be read. */
char *wy_project_text(const char *folder, const char *name);
/* Python without its comments and its triple-quoted strings. */
char *wy_python_code(const char *folder, const char *name);

/* What importing some modules leads to. */
typedef struct {
    char *code;         /* of every module of the project that is reached */
    GPtrArray *modules; /* those modules */
    GPtrArray *foreign; /* the top-level modules of others that they import unconditionally */
} WyPythonImports;
WY_DECLARE_RECORD(WyPythonImports, wy_python_imports);

/* An import inside a block or a function may never run, so following those is a choice. */
typedef enum { WY_FOLLOW_CERTAIN, WY_FOLLOW_ALL } WyFollow;
WyPythonImports *wy_python_imports_follow(const char *folder, const GPtrArray *modules,
                                          WyFollow follow);

/*
 * The requirements for those of the modules that `declared` does not provide. A module's name is no
 * proof of its distribution's, so one counts only if `mentioned` or modules.yaml has it.
 */
GPtrArray *wy_python_imports_undeclared(const GPtrArray *modules, const GPtrArray *declared,
                                        const GPtrArray *mentioned);

/* project.c */

typedef struct {
    char *root, *subdir, *folder;
    char *name;
    char *python_range, *torch_range; /* "" for any */
    char *backend;

    /* Requirements, as written. */
    GPtrArray *requires, *build_requires;
    GPtrArray *mentioned; /* in extras and in requirements files */

    WyPythonImports *setup;   /* from setup.py */
    WyPythonImports *package; /* from `imports` */
    GPtrArray *imports; /* its main package, or the one inside it that holds everything; or none */

    char *build_files; /* pyproject.toml, setup.cfg, makefiles and the targets of links */
    char *cmake;
    char *usage; /* CI's files, scripts and the README: how people run the build */
    GPtrArray *includes, *operators;
    bool has_kernels;
} WyProject;
WY_DECLARE_RECORD(WyProject, wy_project);

/* The one in that folder of the source, or with NULL the one at its top. */
WyProject *wy_project_read(const WyInitRequest *request, const char *subdir, GError **error);
/* What the user calls the source. */
const char *wy_init_label(const WyInitRequest *request);

/* choice.c */

/* The one that the request names, or else the one that a person who builds wheels must mean. */
WyProject *wy_project_choose(const WyInitRequest *request, GError **error);

/* scan.c */

/* Fills in what comes from all of its files, leaving out the projects nested in it. */
void wy_project_scan(WyProject *project);
bool wy_folder_has_project(const char *folder);
/* Tests, examples, others' code, environments and what builds leave. */
bool wy_folder_is_incidental(const char *name, const char *path);

/* settings.c */

bool wy_project_compiles(const WyProject *project);
bool wy_project_compiles_kernels(const WyProject *project);
bool wy_project_uses_cuda(const WyProject *project);
/* The text as a YAML value. */
char *wy_init_quote(const char *text);
/* These append lines of YAML: the end of `source`, and the sections after `matrix`. */
void wy_init_submodules(GString *out, const WyProject *project, const WySourceSpec *source);
void wy_init_settings(GString *out, const WyProject *project, const WyInitRequest *request,
                      bool for_cuda);
