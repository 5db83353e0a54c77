/* The stages that the coordinator does itself, as they run in a child. None opens the database. */
#include "wheelyard/server/coordinator/private.h"

#include "wheelyard/build/stages/snapshot.h"
#include "wheelyard/compat/verdict/audit.h"

static char *beside_blobs(const WyAttempt *attempt, const char *name)
{
    return wy_path(attempt->blob_owner, name);
}

static bool snapshot(WyAttempt *attempt, GError **error)
{
    g_autofree char *mirrors = beside_blobs(attempt, WY_STATE_MIRRORS);
    return wy_snapshot_take(attempt, mirrors, error);
}

static bool stamp(WyAttempt *attempt, GError **error)
{
    const WyJobSpec *spec = attempt->spec;
    g_autofree char *raw = wy_attempt_input(attempt, WY_BLOB_WHEEL);
    g_autoptr(WyWheelName) name = wy_stamp_label(spec->wheel, &spec->target, error);
    g_autoptr(WyManifest) manifest = name ? wy_manifest_read(raw, spec->wheel, error) : NULL;
    if (!manifest)
        return false;
    wy_take(&name->platform, wy_stamp_platform(manifest, &spec->target));
    wy_stamp_add_glibc(name, spec->recipe.build.glibc);
    wy_set(&name->build, spec->build_tag);
    attempt->result->wheel = wy_wheel_name_format(name);
    wy_attempt_say("%s becomes %s", spec->wheel, attempt->result->wheel);

    g_autofree char *stamped = wy_path(attempt->folder, "stamped.whl");
    g_autofree char *metadata_path = wy_path(attempt->folder, "METADATA");
    if (!wy_stamp_write(raw, stamped, name, spec->target.torch, &spec->recipe.metadata, error))
        return false;
    g_autoptr(GString) metadata = wy_manifest_metadata(stamped, error);
    return metadata && wy_file_write(metadata_path, metadata->str, (gssize)metadata->len, error) &&
           wy_attempt_output(attempt, WY_BLOB_METADATA, metadata_path, error) &&
           wy_attempt_output(attempt, WY_BLOB_WHEEL, stamped, error);
}

static bool audit(WyAttempt *attempt, GError **error)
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

    g_autofree char *profiles = beside_blobs(attempt, WY_STATE_PROFILES);
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(profiles);
    const WyAuditTerms terms = {&spec->target,
                                spec->profile,
                                recipe->build.gpu_archs,
                                recipe->build.glibc,
                                recipe->audit.gpu_code == WY_GPU_CODE_JIT,
                                recipe->smoke.skip_load,
                                .imported =
                                    !spec->source.git && !spec->source.path && !spec->source.sdist};
    g_autoptr(GPtrArray) faults = wy_strings_new();
    wy_attempt_say("auditing %s", spec->wheel);
    wy_audit(manifest, &terms, profile_set, faults, result->warnings);
    WY_EACH (const char, warning, result->warnings)
        fprintf(stderr, "warning: %s\n", warning);
    WY_EACH (const char, fault, faults)
        fprintf(stderr, "error: %s\n", fault);
    if (faults->len)
        return wy_result_fail(result, WY_FAULT_PACKAGE, "%s", (char *)faults->pdata[0]);

    g_autoptr(GPtrArray) marks = wy_catalog_ruled_out(manifest);
    wy_strings_extend(result->ruled_out, marks);
    return true;
}

static bool run_stage(WyAttempt *attempt, GError **error)
{
    static const WyStageRunner runners[WY_STAGE_PUBLISH + 1] = {
        [WY_STAGE_SNAPSHOT] = snapshot, [WY_STAGE_STAMP] = stamp, [WY_STAGE_AUDIT] = audit};
    WyStageRunner run = runners[attempt->spec->stage];
    return run ? run(attempt, error)
               : wy_fail(error, WY_ERROR_FAILED, "this stage is not the coordinator's");
}

int wy_coordinator_attempt(const char *folder)
{
    /* The folder is in the scratch folder, which is in the state folder. */
    g_autofree char *state = g_canonicalize_filename("../..", folder);
    return wy_attempt_main(folder, state, run_stage);
}
