/*
 * The stamp and the audit by themselves, for tests/compat/binaries and the benchmarks.
 *
 *   gate stamp WHEEL TERMS FOLDER    prints the path of the stamped wheel
 *   gate audit WHEEL TERMS           prints {"faults": [...], "warnings": [...]}
 *
 * TERMS is JSON, with the fields below.
 */
#include "wheelyard/compat/verdict/audit.h"
#include "wheelyard/compat/wheel/stamp.h"

typedef struct {
    WyBuildConfig target;
    GPtrArray *gpu_archs, *left_out_archs, *skip_load;
    char *glibc, *build, *platform;
    bool jit, imported;
    WyMetadataEdit metadata;
} Terms;
WY_DECLARE_RECORD(Terms, gate_terms);

static const WyField gate_terms_fields[] = {
    WY_STRUCT(Terms, target, wy_build_config_type),
    WY_FIELD(Terms, gpu_archs),
    WY_FIELD(Terms, left_out_archs),
    WY_FIELD(Terms, skip_load),
    WY_FIELD(Terms, glibc),
    WY_FIELD(Terms, build),
    WY_FIELD(Terms, platform),
    WY_FIELD(Terms, jit),
    WY_FIELD(Terms, imported),
    WY_STRUCT(Terms, metadata, wy_metadata_edit_type),
    {0},
};
WY_DEFINE_RECORD(Terms, gate_terms);

/* Unless the terms give a platform, the binaries are read for the one that they earn. */
static bool stamp(const char *raw, const Terms *terms, const char *folder, GError **error)
{
    g_autofree char *raw_name = g_path_get_basename(raw);
    g_autoptr(WyWheelName) name = wy_stamp_label(raw_name, &terms->target, error);
    if (!name)
        return false;
    wy_set(&name->build, terms->build);
    wy_set(&name->platform, terms->platform);
    if (!name->platform) {
        g_autoptr(WyManifest) manifest = wy_manifest_read(raw, NULL, error);
        if (!manifest)
            return false;
        name->platform = wy_stamp_platform(manifest, &terms->target);
    }
    g_autofree char *filename = wy_wheel_name_format(name);
    g_autofree char *path = wy_path(folder, filename);
    return wy_stamp_write(raw, path, name, terms->target.torch, &terms->metadata, NULL, error) &&
           puts(path) >= 0;
}

static bool audit(const char *path, const Terms *terms, GError **error)
{
    g_autoptr(WyManifest) manifest = wy_manifest_read(path, NULL, error);
    if (!manifest)
        return false;
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(NULL);
    g_autoptr(GPtrArray) faults = wy_strings_new();
    g_autoptr(GPtrArray) warnings = wy_strings_new();
    WyAuditTerms asked = {.config = &terms->target,
                          .gpu_archs = terms->gpu_archs,
                          .left_out_archs = terms->left_out_archs,
                          .glibc = terms->glibc,
                          .jit = terms->jit,
                          .skip_load = terms->skip_load,
                          .imported = terms->imported};
    wy_audit(manifest, &asked, profile_set, faults, warnings);

    g_autoptr(json_t) json = json_pack("{soso}", "faults", wy_json_strings(faults), "warnings",
                                       wy_json_strings(warnings));
    return json_dumpf(json, stdout, 0) == 0;
}

int main(int argc, char **argv)
{
    g_assert_true(argc > 1 && argc == (g_str_equal(argv[1], "stamp") ? 5 : 4));
    g_autoptr(GError) error = NULL;
    g_autoptr(Terms) terms = wy_record_from_text(&gate_terms_type, argv[3], &error);
    bool done = terms && (argc == 5 ? stamp(argv[2], terms, argv[4], &error)
                                    : audit(argv[2], terms, &error));
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return done ? 0 : 2;
}
