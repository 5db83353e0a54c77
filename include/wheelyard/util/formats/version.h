/* Versions and requirements as Python packaging defines them (PEP 440, 503 and 508). */
#pragma once

#include "wheelyard/util/formats/record.h"

#define WY_VERSION_PARTS 8

/* -1, 0 or 1, as the first number is below, equal to or above the second. */
#define WY_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Drivers, glibc and CUDA are numbered in ways that PEP 440 also orders rightly. */
typedef struct {
    int64_t epoch;
    int64_t release[WY_VERSION_PARTS]; /* zero past `parts` */
    int parts;
    char pre_kind;          /* 'a', 'b', 'r' for rc, or 0 */
    int64_t pre, post, dev; /* -1 if absent */
    char local[128];        /* normalised; empty if absent */
} WyVersion;

bool wy_version_parse(const char *text, WyVersion *version);
char *wy_version_format(const WyVersion *version);

/* Below, at or above zero. NULL, and text that is no version, sort below every version. */
int wy_version_compare(const char *a, const char *b);

/* Keeps the higher of the two in `*highest`. Either may be NULL. */
void wy_version_raise(char **highest, const char *candidate);

/* The first `parts` numbers: ("2.13.0+cu130", 2) gives "2.13". NULL if it is no version. */
char *wy_version_prefix(const char *text, int parts);
bool wy_version_same_prefix(const char *a, const char *b, int parts);

/* Without its local label: "2.13.0+cu130" gives "2.13.0". */
char *wy_version_public(const char *text);

/* A specifier is a comma-separated list such as ">=2.6,!=2.7.*". An empty one admits anything. */
bool wy_specifier_is_valid(const char *specifier);
bool wy_specifier_admits(const char *specifier, const char *version);
/*
 * Requires-Python: a minor version passes if its first or its latest patch would. NULL admits all.
 */
bool wy_requires_python_admits(const char *range, const char *python);

typedef struct {
    char *name;      /* normalised */
    char *specifier; /* "" if there is none */
    char *marker;    /* NULL if the requirement always applies */
} WyRequirement;
WY_DECLARE_RECORD(WyRequirement, wy_requirement);

/* NULL if the text is no requirement. */
WyRequirement *wy_requirement_parse(const char *text);

/* "Fused_Ops" gives "fused-ops". */
char *wy_project_normalise(const char *name);
/* The same for a name that a person typed, refusing what no project can be called. */
char *wy_project_parse(const char *text, GError **error);
