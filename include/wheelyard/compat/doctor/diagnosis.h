/* Names the cause of a pasted error. It would rather say "unknown" than be wrong. */
#pragma once

#include "wheelyard/compat/torch/profile_set.h"
#include "wheelyard/compat/verdict/cause.h"

/* A set of causes. */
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
} WySymptom;
WY_DECLARE_RECORD(WySymptom, wy_symptom);

typedef struct {
    WyCause cause;
    WyCauses candidates; /* with a known cause, that one alone */
    char *module;        /* the top-level module at fault, if the text names it; else NULL */
    char *project;       /* the package that it belongs to, as far as its name tells */
    WyStack stack;
    GPtrArray *symptoms; /* WySymptom, from the gravest */
    GPtrArray *advice;   /* sentences */
} WyDiagnosis;
WY_DECLARE_RECORD(WyDiagnosis, wy_diagnosis);

/* `known`, which may be NULL, overrides what the text says about the stack. */
WyDiagnosis *wy_diagnose(const char *text, size_t size, const WyStack *known,
                         WyProfileSet *profile_set, GError **error);

/* Sets the candidates, and the cause and the advice that follow from them. */
void wy_diagnosis_conclude(WyDiagnosis *diagnosis, WyCauses candidates);

/* Whether another build of the project may fix the fault, with torch left as it is. */
bool wy_diagnosis_wants_wheel(const WyDiagnosis *diagnosis);

/* The whole of `doctor --json`; docs/users/doctor.md describes it. */
json_t *wy_diagnosis_report(const WyDiagnosis *diagnosis);

/* The cause, if the set holds just one and that one can be proven; otherwise WY_CAUSE_UNKNOWN. */
WyCause wy_causes_decide(WyCauses causes);

/* One sentence: which versions export the symbol, and what the user's has in its place. */
char *wy_history_describe(const WyHistory *history);
