/*
 * Names the cause of a pasted error, and the commands that fix it. It would rather say "unknown"
 * than be wrong. What it knows is in data/doctor-*.yaml.
 */
#pragma once

#include "wheelyard/compat/torch/profile_set.h"
#include "wheelyard/compat/verdict/cause.h"

/* A set of causes: each WyCause by its number, and after them those that only the data names. */
typedef int64_t WyCauses;
#define WY_CAUSES(cause) (INT64_C(1) << (cause))

/* What the profiles know about one of torch's symbols. */
typedef struct {
    char *symbol;
    char *name;             /* demangled */
    GPtrArray *exported_by; /* names of profiles, from the oldest */
    char *compared_with;    /* the profile nearest to the user's torch; NULL if there is none */
    GPtrArray *became;      /* what that one exports under the same name, demangled */
} WyHistory;
WY_DECLARE_RECORD(WyHistory, wy_history);

/* How much a message says about why the program failed. Only the gravest in a paste count. */
typedef enum {
    WY_SEVERITY_ERROR,
    WY_SEVERITY_CONSEQUENCE, /* often follows from another error */
    WY_SEVERITY_WARNING,     /* programs often go on after it */
    WY_SEVERITY_ASIDE,       /* counts only when there is nothing else */
} WySeverity;
extern const char *const wy_severity_names[];

/* One error in the text. */
typedef struct {
    WySeverity severity;
    WyCauses causes; /* those that could lie behind it */
    char *evidence;  /* its line */
    char *meaning;
    char *mend;   /* its own fix, if it has one beside that of its cause */
    char *module; /* the top-level module at fault, if the text shows it */
    WyHistory *history;
    char *rule;
    char *source;      /* the thread that the rule comes from */
    GHashTable *facts; /* what the rule read from the text, for its fixes */
} WySymptom;
WY_DECLARE_RECORD(WySymptom, wy_symptom);

/* One way to remove a cause. */
typedef struct {
    char *cause;
    char *text;
    GPtrArray *commands; /* for the shell of the stack's OS, to be run in order; may be empty */
} WyFix;
WY_DECLARE_RECORD(WyFix, wy_fix);

typedef struct {
    char *cause;         /* NULL if it is unknown */
    WyCauses candidates; /* with a known cause, that one alone */
    char *module;        /* the top-level module at fault, if the text names it; else NULL */
    char *project;       /* the package at fault, as far as the text tells */
    WyStack stack;
    char *text;          /* the paste, cleaned */
    char *interpreter;   /* for the commands; if NULL, they name the one that the text shows */
    GHashTable *facts;   /* those that were looked up elsewhere */
    GPtrArray *symptoms; /* WySymptom, from the gravest */
    GPtrArray *fixes;    /* WyFix: alternatives, from the best */
    GPtrArray *advice;   /* the same as lines, in which commands are indented */
} WyDiagnosis;
WY_DECLARE_RECORD(WyDiagnosis, wy_diagnosis);

/* `known`, which may be NULL, overrides what the text says about the stack. */
WyDiagnosis *wy_diagnose(const char *text, size_t size, const WyStack *known,
                         WyProfileSet *profile_set, GError **error);

/*
 * Sets the candidates, and the cause, fixes and advice that follow from them and from the other
 * members. A new diagnosis with only a stack, a project and an interpreter will do.
 */
void wy_diagnosis_conclude(WyDiagnosis *diagnosis, WyCauses candidates);

/*
 * Reads the public sources' lists, and makes the advice name the wheel that fits by its name, or
 * else the nearest torch that has one. It does nothing unless the stack has a torch, a Python and
 * an OS, and the project is a listed one of which the advice installs a wheel.
 */
void wy_diagnosis_name_wheel(WyDiagnosis *diagnosis, WyProfileSet *profile_set);

/* Puts a fix that was found elsewhere, as in a catalog, ahead of the others. */
void wy_diagnosis_prefer(WyDiagnosis *diagnosis, const char *text, const GPtrArray *commands);

/* Whether another build of the project may fix the fault, with torch left as it is. */
bool wy_diagnosis_wants_wheel(const WyDiagnosis *diagnosis);

/* The whole of `doctor --json`; docs/users/doctor.md describes it. */
json_t *wy_diagnosis_report(const WyDiagnosis *diagnosis);

/* The name of the cause, if the set holds just one and that one can be proven; otherwise NULL. */
const char *wy_causes_decide(WyCauses causes);

/* One sentence: which versions export the symbol, and what the user's has in its place. */
char *wy_history_describe(const WyHistory *history);
