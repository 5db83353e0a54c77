#include "wheelyard/build/stages/stages.h"

#include "wheelyard/compat/resolver/catalog.h"
#include "wheelyard/compat/verdict/audit.h"

bool wy_stage_audit(WyAttempt *attempt, const char *profiles, GError **error)
{
    const WyJobSpec *spec = attempt->spec;
    const WyRecipe *recipe = &spec->recipe;
    WyResult *result = attempt->result;
    g_autofree char *wheel = wy_attempt_input(attempt, WY_BLOB_WHEEL);
    g_autofree char *manifest_path = wy_path(attempt->folder, "manifest.json");
    g_autoptr(WyManifest) manifest = wy_manifest_read(wheel, spec->wheel, error);
    if (!manifest)
        return false;
    wy_manifest_trim(manifest);
    if (!wy_record_save(&wy_manifest_type, manifest, manifest_path, error) ||
        !wy_attempt_output(attempt, WY_BLOB_MANIFEST, manifest_path, error))
        return false;

    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(profiles);
    const WyAuditTerms terms = {
        .config = &spec->target,
        .profile = spec->profile,
        .gpu_archs = recipe->build.gpu_archs,
        .left_out_archs = spec->left_out_archs,
        .glibc = recipe->build.glibc,
        .jit = recipe->audit.gpu_code == WY_GPU_CODE_JIT,
        .skip_load = recipe->smoke.skip_load,
        .imported = !spec->source.git && !spec->source.path && !spec->source.sdist,
    };
    g_autoptr(GPtrArray) faults = wy_strings_new();
    wy_attempt_say("auditing %s", spec->wheel);
    wy_audit(manifest, &terms, profile_set, faults, result->warnings);
    WY_EACH (const char, warning, result->warnings)
        fprintf(stderr, "warning: %s\n", warning);
    WY_EACH (const char, fault, faults)
        fprintf(stderr, "error: %s\n", fault);
    if (faults->len)
        return wy_result_fail(result, WY_FAULT_PACKAGE, "%s", (char *)faults->pdata[0]);

    g_autoptr(GPtrArray) ruled_out = wy_catalog_ruled_out(manifest);
    wy_strings_extend(result->ruled_out, ruled_out);
    return true;
}
