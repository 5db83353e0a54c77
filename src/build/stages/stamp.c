#include "wheelyard/build/stages/stages.h"

#include "wheelyard/compat/provenance/sbom.h"
#include "wheelyard/compat/wheel/stamp.h"

bool wy_stage_stamp(WyAttempt *attempt, GError **error)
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
    g_autofree char *sbom = wy_sbom_text(name, manifest, spec->static_links);
    if (!wy_stamp_write(raw, stamped, name, spec->target.torch, &spec->recipe.metadata, sbom,
                        error))
        return false;
    g_autoptr(GString) metadata = wy_manifest_metadata(stamped, error);
    return metadata && wy_file_write(metadata_path, metadata->str, (gssize)metadata->len, error) &&
           wy_attempt_output(attempt, WY_BLOB_METADATA, metadata_path, error) &&
           wy_attempt_output(attempt, WY_BLOB_WHEEL, stamped, error);
}
