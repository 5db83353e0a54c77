#include "wheelyard/compat/resolver/catalog.h"

#include "wheelyard/compat/stack/data.h"
#include "wheelyard/util/formats/version.h"

static const WyField wy_wheel_fields[] = {
    WY_FIELD(WyWheel, id),
    WY_FIELD(WyWheel, project),
    WY_FIELD(WyWheel, version),
    WY_FIELD(WyWheel, build),
    WY_FIELD(WyWheel, tags),
    WY_FIELD(WyWheel, torch_pin),
    WY_FIELD(WyWheel, requires_python),
    WY_FIELD(WyWheel, filename),
    WY_FIELD(WyWheel, sha256),
    WY_FIELD(WyWheel, size),
    WY_FIELD(WyWheel, metadata),
    WY_FIELD(WyWheel, origin),
    WY_RECORD(WyWheel, target, wy_build_config_type),
    WY_FIELD(WyWheel, channel),
    WY_FIELD(WyWheel, stamp_key),
    WY_FIELD(WyWheel, audited),
    WY_FIELD(WyWheel, smoked),
    WY_RECORD(WyWheel, evidence, wy_evidence_type),
    WY_FIELD(WyWheel, published_at),
    WY_FIELD(WyWheel, yanked),
    WY_FIELD(WyWheel, ruled_out),
    {0},
};
WY_DEFINE_RECORD(WyWheel, wy_wheel);

static const WyField wy_failed_test_fields[] = {
    WY_FIELD(WyFailedTest, torch),
    WY_FIELD(WyFailedTest, cuda),
    WY_FIELD(WyFailedTest, python),
    WY_FIELD(WyFailedTest, reason),
    {0},
};
WY_DEFINE_RECORD(WyFailedTest, wy_failed_test);

void wy_wheel_set_name(WyWheel *wheel, const WyWheelName *name)
{
    wy_set(&wheel->project, name->project);
    wy_take(&wheel->version, wy_version_public(name->version));
    wy_take(&wheel->tags, g_strjoin("-", name->python, name->abi, name->platform, NULL));
    wheel->build = name->build ? g_ascii_strtoll(name->build, NULL, 10) : 0;
}

char *wy_cached_verdict_key(const WyProfile *profile)
{
    return g_strdup_printf("%.8s@%s;", profile ? profile->key : "", wy_data_rules_id());
}

GPtrArray *wy_catalog_ruled_out(const WyManifest *manifest)
{
    GPtrArray *keys = wy_strings_new();
    g_ptr_array_add(keys, wy_cached_verdict_key(NULL));
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(NULL);
    g_autoptr(WyStack) unknown = wy_stack_new();
    const WyStack built_for = {.os = manifest->needs.os, .arch = manifest->needs.arch};
    WY_EACH (const WyProfile, profile, wy_atlas_profiles()) {
        if (!wy_equal(profile->os, wy_stack_platform(&built_for)))
            continue;
        g_autoptr(WyVerdict) verdict = wy_verdict_judge_on_profile(
            manifest, profile, (WyProfileContext){.machine = unknown}, profile_set);
        if (verdict->verdict == WY_INCOMPATIBLE)
            g_ptr_array_add(keys, wy_cached_verdict_key(profile));
    }
    return keys;
}
