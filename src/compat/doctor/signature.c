#include "signature.h"

#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/formats/yaml.h"

#include <string.h>

/* Any line may have been broken at a space, and may have lost that space. */
static char *parse_pattern(const char *text, GError **error)
{
    return wy_replace(text, " ", "\\s{0,40}+");
}

static char *parse_cause(const char *text, GError **error)
{
    if (wy_enum_find(wy_cause_names, text) < 0)
        return wy_fail_null(error, WY_ERROR_INPUT, "\"%s\" is not a cause", text);
    return g_strdup(text);
}

static const char *const inference_names[] = {"nothing", "symbol", "library", "importer", NULL};

static const WyField signature_row_fields[] = {
    WY_FIELD_WITH(WySignature, pattern, .required = true, .parse = parse_pattern),
    WY_FIELD(WySignature, beside),
    WY_ENUM(WySignature, severity, wy_severity_names),
    WY_FIELD_WITH(WySignature, causes, .separators = " ", .parse = parse_cause),
    WY_ENUM(WySignature, infer, inference_names),
    WY_FIELD_WITH(WySignature, meaning, .required = true),
    WY_FIELD(WySignature, fix),
    {0},
};
static const WyRecordType signature_row_type = {sizeof(WySignature), signature_row_fields};

static const WyField remedy_row_fields[] = {
    WY_ENUM(WyRemedy, cause, wy_cause_names),
    WY_FIELD_WITH(WyRemedy, fix, .required = true),
    WY_FIELD(WyRemedy, check),
    WY_FIELD(WyRemedy, wheel),
    {0},
};
static const WyRecordType remedy_row_type = {sizeof(WyRemedy), remedy_row_fields};

typedef struct {
    GPtrArray *signatures, *remedies, *cuda_modules;
    GHashTable *projects;
} Tables;

static const Tables *tables(void)
{
    static const WyField fields[] = {
        WY_RECORDS(Tables, signatures, signature_row_type),
        WY_RECORDS(Tables, remedies, remedy_row_type),
        WY_FIELD(Tables, cuda_modules),
        WY_FIELD(Tables, projects),
        {0},
    };
    static const WyRecordType type = {sizeof(Tables), fields};
    return wy_yaml_read_embedded("data/signatures.yaml", &type);
}

const GPtrArray *wy_signatures(void)
{
    return tables()->signatures;
}

GPtrArray *wy_signature_find(const WySignature *signature, const char *clean)
{
    GPtrArray *hits = wy_paste_find(clean, signature->pattern);
    if (hits->len && signature->beside && !wy_paste_has(clean, signature->beside))
        g_ptr_array_set_size(hits, 0);
    return hits;
}

WyCauses wy_signature_causes(const WySignature *signature)
{
    WyCauses causes = 0;
    WY_EACH (const char, name, signature->causes)
        causes |= WY_CAUSES(wy_enum_find(wy_cause_names, name));
    return causes;
}

const WyRemedy *wy_remedy(WyCause cause)
{
    WY_EACH (const WyRemedy, remedy, tables()->remedies)
        if (remedy->cause == cause)
            return remedy;
    g_error("data/signatures.yaml has no remedy for %s", wy_cause_names[cause]);
}

bool wy_module_needs_cuda(const char *module)
{
    return module && wy_strings_match(tables()->cuda_modules, module);
}

char *wy_module_project(const char *module)
{
    const char *known = g_hash_table_lookup(tables()->projects, module);
    g_autofree char *stem = wy_substitute("(?<=.)(_\\d)?_(cuda|ext|C)$", module, "");
    return wy_project_parse(known ? known : stem, NULL);
}

char *wy_signature_quote(const char *line)
{
    bool fits = strlen(line) <= WY_MAX_REASON_CHARS / 2;
    g_autofree char *shorter =
        fits ? g_strdup(line)
             : wy_paste_replace(line, "(?<![^\\s'\"(])[^\\s'\"(]{0,1000}/(?=[^\\s/]{1,80}/[^\\s/])",
                                "");
    return wy_text_one_line(shorter);
}

bool wy_signature_is_warning(const char *line)
{
    return wy_matches("Warning: |Failed to load image Python extension", line);
}
