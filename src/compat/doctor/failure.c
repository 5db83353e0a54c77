#include "wheelyard/compat/doctor/failure.h"

#include "symptom.h"
#include "wheelyard/compat/paste/paste.h"
#include "wheelyard/util/base/limits.h"

#include <string.h>

#define LINE "(.{1,2000})"

/* With the next line, if the message only starts there. */
static const char exception[] =
    "^ {0,20}([\\w.]{0,100}+(?<=Error|Exception)(?::\\s{0,40}.{0,2000}|$))";
static const char complaint[] = "(?i)^ {0,20}(?=(?:error|fatal)\\b)" LINE;

/* The gravest symptom of a cleaned text with its meaning, if it is at least as grave as `least`. */
static char *explain(const char *clean, WySeverity least)
{
    g_autoptr(WyProfileSet) atlas = wy_profile_set_open(NULL);
    g_autoptr(WyDiagnosis) diagnosis = wy_diagnosis_new();
    diagnosis->text = g_strdup(clean);
    wy_symptoms_find(diagnosis, atlas);

    const WySymptom *symptom = wy_list_at(diagnosis->symptoms, 0);
    if (!symptom || symptom->severity > least || symptom->causes == WY_CAUSES(WY_CAUSE_UNKNOWN))
        return NULL;
    g_autofree char *text = g_strdup_printf("%s (%s)", symptom->evidence, symptom->meaning);
    return wy_text_one_line(text);
}

char *wy_failure_explain(const char *output)
{
    size_t size = strlen(output), kept = MIN(size, (size_t)WY_MAX_PASTE_BYTES);
    g_autofree char *clean = wy_paste_clean(output + size - kept, kept, NULL);
    char *known = explain(clean, WY_SEVERITY_CONSEQUENCE);
    if (known)
        return known;

    /* Of Python's exceptions, the last was raised. */
    g_autofree char *line = wy_paste_last(clean, exception);
    line = line ? line : wy_paste_last(clean, complaint);
    line = line ? line : wy_paste_last(clean, "^ *+" LINE);
    if (!line)
        return g_strdup("it printed nothing");
    known = explain(line, WY_SEVERITY_ASIDE);
    return known ? known : wy_symptom_quote(line);
}
