/* The table of errors in data/signatures.yaml, which says what each field means. */
#pragma once

#include "wheelyard/compat/doctor/diagnosis.h"
#include "wheelyard/compat/paste/paste.h"

typedef enum { WY_INFER_NOTHING, WY_INFER_SYMBOL, WY_INFER_LIBRARY, WY_INFER_IMPORTER } WyInference;

typedef struct {
    char *pattern;
    char *beside;
    WySeverity severity;
    GPtrArray *causes;
    WyInference infer;
    char *meaning;
    char *fix;
} WySignature;

const GPtrArray *wy_signatures(void);
/* Its hits in a text from wy_paste_clean(). */
GPtrArray *wy_signature_find(const WySignature *signature, const char *clean);
WyCauses wy_signature_causes(const WySignature *signature);

typedef struct {
    WyCause cause;
    char *fix;
    char *check;
    bool wheel;
} WyRemedy;

/* Every cause has one. */
const WyRemedy *wy_remedy(WyCause cause);

/* Whether the module is known to be built with CUDA, always. */
bool wy_module_needs_cuda(const char *module);
/* The package that a top-level module comes from. */
char *wy_module_project(const char *module);

/* An error's line for people. One that is too long loses its paths' folders before its words. */
char *wy_signature_quote(const char *line);
/* Whether a program caught the error on this line, and went on. */
bool wy_signature_is_warning(const char *line);
