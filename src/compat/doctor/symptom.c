/* One error of a paste: its possible causes, and the history of the symbol that it names. */
#include "infer.h"

const char *const wy_severity_names[] = {"error", "consequence", "warning", "aside", NULL};

static const WyField wy_history_fields[] = {
    WY_FIELD(WyHistory, symbol),      WY_FIELD(WyHistory, name),
    WY_FIELD(WyHistory, exported_by), WY_FIELD(WyHistory, compared_with),
    WY_FIELD(WyHistory, became),      {0},
};
WY_DEFINE_RECORD(WyHistory, wy_history);

static const WyField wy_symptom_fields[] = {
    WY_ENUM(WySymptom, severity, wy_severity_names),
    WY_FIELD(WySymptom, causes),
    WY_FIELD(WySymptom, evidence),
    WY_FIELD(WySymptom, meaning),
    WY_FIELD(WySymptom, mend),
    WY_FIELD(WySymptom, module),
    WY_RECORD(WySymptom, history, wy_history_type),
    {0},
};
WY_DEFINE_RECORD(WySymptom, wy_symptom);

WyCause wy_causes_decide(WyCauses causes)
{
    /* No text shows that a library exists, or that a library was loaded and stayed silent. */
    WyCauses unprovable = CAUSE(LIBRARY_PATH) | CAUSE(OPERATOR);
    for (WyCause cause = 0; cause < WY_CAUSE_COUNT; cause++)
        if (causes == WY_CAUSES(cause) && !(causes & unprovable))
            return cause;
    return WY_CAUSE_UNKNOWN;
}

/* The versions that export it, with neighbours in the atlas as ranges: "2.1.2 to 2.3.1, 2.6.0". */
static char *describe_exporters(const WyHistory *history)
{
    g_autoptr(GPtrArray) ranges = wy_strings_new();
    const WyProfile *first = NULL;
    WY_EACH (const WyProfile, profile, wy_atlas_profiles()) {
        if (!wy_strings_has(history->exported_by, profile->name)) {
            first = NULL;
        } else if (first) {
            wy_setf((char **)&ranges->pdata[ranges->len - 1], "%s to %s", first->torch,
                    profile->torch);
        } else {
            first = profile;
            wy_strings_add(ranges, profile->torch);
        }
    }
    return wy_strings_join(ranges, ", ");
}

char *wy_history_describe(const WyHistory *history)
{
    GString *text = g_string_new("no build of torch in the atlas exports it");
    g_autofree char *exporters = describe_exporters(history);
    if (*exporters)
        g_string_printf(text, "in the atlas, torch %s exports it", exporters);

    const char *nearest = history->compared_with;
    if (!nearest || wy_strings_has(history->exported_by, nearest))
        return g_string_free(text, false);
    const char *successor = wy_list_at(history->became, 0);
    g_string_append_printf(text, "; %s has %s", nearest,
                           successor ? successor : "nothing of that name");
    if (history->became->len > 1)
        g_string_append_printf(text, ", and %u more of that name", history->became->len - 1);
    return g_string_free(text, false);
}
