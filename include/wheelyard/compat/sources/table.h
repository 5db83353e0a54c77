/* Where public wheels are, and who publishes them: data/sources.yaml. */
#pragma once

#include "wheelyard/util/formats/record.h"

/* A place that lists wheels. Its URLs may hold the placeholders of label.h. */
typedef struct {
    char *name, *publisher;
    char *github;      /* "OWNER/REPO", whose releases hold them; */
    char *index;       /* or the root of a package index; */
    char *links;       /* or a page or a folder of them, or one wheel */
    GPtrArray *os;     /* the systems that it has wheels for; none for any */
    GPtrArray *labels; /* how its local version labels are spelled */
    bool named;        /* by the user, who may reach it without a mirror */
} WyWheelSource;
WY_DECLARE_RECORD(WyWheelSource, wy_wheel_source);

/* Its `index` or else its `links`; NULL for a repository. */
const char *wy_wheel_source_url(const WyWheelSource *source);

/* The GPUs that a project's code is written for. No build of it runs on another. */
typedef struct {
    char *capability;     /* a specifier */
    char *title;          /* what to call the versions that this holds for */
    char *except_version; /* an older version that it does not hold for */
    char *instead;        /* what to use on other GPUs */
} WyGpuSupport;

/* A requirement that a project's wheels have, and do not declare. */
typedef struct {
    char *torch; /* a specifier: the torches that it goes with */
    char *requirement;
} WyUndeclared;

typedef struct {
    char *name;
    GPtrArray *aliases;
    GPtrArray *own, *others; /* the names of its own sources, and of third parties' */
    char *source, *subdir;   /* the git repository to build, if PyPI's sdist will not do */
    WyGpuSupport *gpus;
    GPtrArray *undeclared; /* WyUndeclared */
} WyPublicProject;

typedef struct {
    GPtrArray *labels;   /* the spellings to try after a source's own */
    GPtrArray *sources;  /* WyWheelSource */
    GPtrArray *projects; /* WyPublicProject */
} WySourceTable;
WY_DECLARE_RECORD(WySourceTable, wy_source_table);

/*
 * The table in the data bundle. WHEELYARD_SOURCES may name a file that replaces it, or be "off" for
 * one with no sources. The source "pypi" follows the index that pip's or uv's settings name.
 */
WySourceTable *wy_source_table_load(GError **error);

/* Each gives NULL if there is none. A project is found by an alias too. */
const WyPublicProject *wy_source_table_project(const WySourceTable *table, const char *name);
const WyWheelSource *wy_source_table_source(const WySourceTable *table, const char *name);

/* The source that a user means by a URL or a path. */
WyWheelSource *wy_wheel_source_parse(const char *text, GError **error);
