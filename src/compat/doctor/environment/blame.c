/* Joins what the installed binaries show to what the error's text does. */
#include "fixes.h"

static const WyExtension *extension_of(const WyEnvironmentCheck *check,
                                       const WyDiagnosis *diagnosis)
{
    WY_EACH (const WyExtension, extension, check->extensions)
        if (wy_equal(extension->project, diagnosis->project) ||
            wy_strings_has(extension->modules, diagnosis->module))
            return extension;
    return NULL;
}

/* For an error that names no package: the only broken extension that could have caused it. */
static const WyExtension *only_suspect(const WyEnvironmentCheck *check,
                                       const WyDiagnosis *diagnosis)
{
    const WySymptom *gravest = wy_list_at(diagnosis->symptoms, 0);
    if (!gravest || gravest->severity == WY_SEVERITY_ASIDE)
        return NULL;
    const WyExtension *suspect = NULL;
    WY_EACH (const WyExtension, extension, check->extensions)
        if (extension->cause && diagnosis->candidates & WY_CAUSES(extension->cause)) {
            if (suspect)
                return NULL;
            suspect = extension;
        }
    return suspect;
}

/* A torch that cannot load explains any error, and one that cannot use the GPU only some. */
static bool is_torchs_fault(const WyEnvironmentCheck *check, const WyDiagnosis *diagnosis)
{
    return check->torch_cause == WY_CAUSE_NOT_THE_WHEEL ||
           (check->torch_cause && (diagnosis->symptoms->len == 0 ||
                                   diagnosis->candidates & WY_CAUSES(check->torch_cause)));
}

static void advise_on(WyDiagnosis *diagnosis, const WyExtension *extension)
{
    const WyFix *fix = wy_list_at(extension->fixes, 0);
    g_autofree char *text = wy_text_one_line(fix ? fix->text : "No fix is known.");
    wy_strings_addf(diagnosis->advice, "%s: %s", extension->project, text);
    for (guint i = 0; fix && i < fix->commands->len; i++)
        wy_strings_addf(diagnosis->advice, "  %s", (char *)fix->commands->pdata[i]);
}

static void blame(WyDiagnosis *diagnosis, const WyExtension *extension)
{
    diagnosis->project = g_strdup(extension->project);
    diagnosis->candidates = WY_CAUSES(extension->cause);
    wy_set(&diagnosis->cause, wy_causes_decide(diagnosis->candidates));
    WY_EACH (const WyFix, fix, extension->fixes)
        g_ptr_array_add(diagnosis->fixes, wy_record_copy(&wy_fix_type, fix));
}

/* With no error to explain, the first broken extension gives the cause, and each gets its fix. */
static void blame_each(const WyEnvironmentCheck *check, WyDiagnosis *diagnosis)
{
    g_ptr_array_set_size(diagnosis->fixes, 0);
    g_ptr_array_set_size(diagnosis->advice, 0);
    WY_EACH (const WyExtension, extension, check->extensions) {
        if (!extension->cause)
            continue;
        if (!diagnosis->project)
            blame(diagnosis, extension);
        advise_on(diagnosis, extension);
    }
    if (diagnosis->advice->len == 0)
        wy_strings_add(diagnosis->advice,
                       wy_environment_check_is_clean(check)
                           ? "The installed binaries show no fault."
                           : "The installed binaries prove no cause; see each verdict's reasons.");
}

void wy_environment_check_inform(const WyEnvironmentCheck *check, WyDiagnosis *diagnosis)
{
    const WyExtension *suspect =
        diagnosis->module ? extension_of(check, diagnosis) : only_suspect(check, diagnosis);
    if (suspect) {
        wy_set(&diagnosis->project, suspect->project);
        WY_EACH (WySymptom, symptom, diagnosis->symptoms)
            wy_extension_add_facts(suspect, symptom->facts);
    }

    if (diagnosis->cause) {
        wy_diagnosis_conclude(diagnosis, diagnosis->candidates);
    } else if (is_torchs_fault(check, diagnosis)) {
        wy_set(&diagnosis->project, "torch");
        wy_diagnosis_conclude(diagnosis, WY_CAUSES(check->torch_cause));
    } else if (diagnosis->symptoms->len == 0) {
        blame_each(check, diagnosis);
    } else {
        /* A wheel that only may crash is no proof that it did. */
        bool decides = suspect && suspect->cause &&
                       (suspect->verdict->verdict == WY_INCOMPATIBLE ||
                        diagnosis->candidates & WY_CAUSES(suspect->cause));
        wy_diagnosis_conclude(diagnosis,
                              decides ? WY_CAUSES(suspect->cause) : diagnosis->candidates);
    }
}
