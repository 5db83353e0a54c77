/* The tables in data/doctor-*.yaml. docs/reference/doctor-rules.md says what each key means. */
#pragma once

#include "wheelyard/compat/doctor/diagnosis.h"

/* Both map the name of a fact to a test. */
typedef struct {
    GHashTable *when;   /* all must hold */
    GHashTable *unless; /* none may hold */
} WyConditions;

typedef struct {
    char *name; /* of a shared fix */
    char *use;  /* the shared fix that this one stands for */
    WyConditions conditions;
    char *say;
    GPtrArray *run;
} WyFixRow;

typedef enum { WY_INFER_NOTHING, WY_INFER_SYMBOL } WyInference;

/* A proof is a rule with one cause and no pattern. */
typedef struct {
    char *name;
    char *pattern;
    bool first;
    WyConditions conditions;
    WySeverity severity;
    GPtrArray *causes;
    WyInference infer;
    char *project;
    GHashTable *set;
    char *meaning;
    GPtrArray *fix; /* WyFixRow */
    char *source;
} WyRule;

typedef struct {
    char *name;
    WyConditions conditions;
    char *check;
    bool wheel;
    bool unprovable;
    GPtrArray *fix; /* WyFixRow */
} WyCauseRow;

typedef struct {
    char *name;
    WyConditions conditions;
    char *in;
    char *pattern;
    bool last;
    GHashTable *table;
    char *value;
    char *command;
} WyFactRow;

const GPtrArray *wy_doctor_rules(void);
const GPtrArray *wy_doctor_proofs(void);
const GPtrArray *wy_doctor_causes(void);
const GPtrArray *wy_doctor_fixes(void);
const GPtrArray *wy_doctor_facts(void);

/* The set of that one cause. A name that the data lacks stands for WY_CAUSE_UNKNOWN. */
WyCauses wy_causes_named(const char *name);
WyCauses wy_rule_causes(const WyRule *rule);

/* Whether a test compares versions, as ">=2.6" does. If not, it is a pattern. */
bool wy_test_is_specifier(const char *test);
