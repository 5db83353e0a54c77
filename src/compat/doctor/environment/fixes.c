#include "fixes.h"

void wy_extension_add_facts(const WyExtension *extension, GHashTable *facts)
{
    const WyOrigin *origin = &extension->origin;
    if (extension->cuda)
        wy_map_set(facts, "built_cuda", extension->cuda);
    if (origin->folder)
        wy_map_set(facts, "source_folder", origin->folder);
    if (origin->editable)
        wy_map_set(facts, "editable", "yes");
    /* Otherwise the name may be somebody else's on an index. */
    if (origin->index)
        wy_map_set(facts, "published", extension->project);
}

void wy_extension_find_fixes(WyExtension *extension, const WyStack *stack, const char *interpreter)
{
    if (!extension->cause)
        return;
    WySymptom *symptom = wy_symptom_new();
    symptom->causes = WY_CAUSES(extension->cause);
    wy_extension_add_facts(extension, symptom->facts);

    g_autoptr(WyDiagnosis) diagnosis = wy_diagnosis_new();
    g_ptr_array_add(diagnosis->symptoms, symptom);
    wy_stack_overlay(&diagnosis->stack, stack);
    diagnosis->project = g_strdup(extension->project);
    diagnosis->interpreter = g_strdup(interpreter);
    wy_diagnosis_conclude(diagnosis, symptom->causes);
    WY_EACH (const WyFix, fix, diagnosis->fixes)
        if (!wy_equal(fix->cause, wy_cause_names[WY_CAUSE_UNKNOWN]))
            g_ptr_array_add(extension->fixes, wy_record_copy(&wy_fix_type, fix));
}
