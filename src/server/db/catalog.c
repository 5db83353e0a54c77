#include "wheelyard/server/db/catalog.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/util/base/embedded.h"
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

static char *mark_of(const char *key)
{
    return g_strdup_printf("%.8s@%s;", key, wy_rules_id);
}

char *wy_cached_verdict_key(const WyProfile *profile)
{
    return mark_of(profile->key);
}

GPtrArray *wy_catalog_ruled_out(const WyManifest *manifest)
{
    GPtrArray *marks = wy_strings_new();
    g_ptr_array_add(marks, mark_of(""));
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(NULL);
    WY_EACH (const WyProfile, profile, wy_atlas_profiles()) {
        if (!wy_equal(profile->os, manifest->needs.os))
            continue;
        g_autoptr(WyStack) stack = wy_stack_new();
        stack->profile = g_strdup(profile->key);
        g_autoptr(WyVerdict) verdict = wy_verdict_judge(manifest, stack, NULL, profile_set);
        if (verdict->verdict == WY_INCOMPATIBLE)
            g_ptr_array_add(marks, wy_cached_verdict_key(profile));
    }
    return marks;
}

int64_t wy_store_next_stale(WyStore *store, int64_t after)
{
    g_autofree char *mark = mark_of("");
    return wy_db_int(store, "next_stale", json_pack("{sI ss}", "after", after, "mark", mark));
}

void wy_store_set_cached_verdicts(WyStore *store, int64_t wheel, const GPtrArray *marks)
{
    wy_db_run(store, "set_marks",
              json_pack("{sI so}", "id", wheel, "marks", wy_json_strings(marks)));
}

void wy_store_add_wheel(WyStore *store, WyWheel *wheel)
{
    if (!wheel->torch_pin)
        wheel->torch_pin = g_strdup("");
    wheel->id = wy_db_run(store, "add_wheel", wy_record_to_json(&wy_wheel_type, wheel));
}

void wy_store_save_wheel(WyStore *store, const WyWheel *wheel)
{
    wy_db_run(store, "save_wheel", wy_record_to_json(&wy_wheel_type, wheel));
}

void wy_store_set_manifest(WyStore *store, WyWheel *wheel, const WyManifest *manifest)
{
    json_t *whole = wy_record_to_json(&wy_manifest_type, manifest);
    json_t *outline = json_copy(whole);
    json_object_del(outline, "binaries");
    wy_db_run(store, "set_manifest",
              json_pack("{sIsoso}", "wheel", wheel->id, "outline", outline, "manifest", whole));
    g_autofree char *pin = wy_manifest_torch_pin(manifest);
    wy_set(&wheel->torch_pin, pin ? pin : "");
}

static json_t *texts(const char *name, const char *value, const char *other_name,
                     const char *other_value)
{
    json_t *parameters = json_pack("{so}", name, wy_json_string(value));
    if (other_name)
        json_object_set_new(parameters, other_name, wy_json_string(other_value));
    return parameters;
}

WyWheel *wy_store_wheel(WyStore *store, int64_t id)
{
    return wy_db_record(store, "wheel", WY_ID(id), &wy_wheel_type);
}

WyWheel *wy_store_wheel_by_sha256(WyStore *store, const char *sha256)
{
    return wy_db_record(store, "wheel_by_sha256", texts("key", sha256, NULL, NULL), &wy_wheel_type);
}

WyWheel *wy_store_wheel_by_stamp_key(WyStore *store, const char *key)
{
    return wy_db_record(store, "wheel_by_stamp_key", texts("key", key, NULL, NULL), &wy_wheel_type);
}

WyWheel *wy_store_wheel_in_channel(WyStore *store, const char *channel, const char *filename)
{
    return wy_db_record(store, "wheel_in_channel", texts("channel", channel, "filename", filename),
                        &wy_wheel_type);
}

GPtrArray *wy_store_wheels_of_version(WyStore *store, const char *project, const char *version)
{
    return wy_db_records(store, "wheels_of_version", texts("project", project, "version", version),
                         &wy_wheel_type);
}

GPtrArray *wy_store_siblings(WyStore *store, const WyWheel *wheel)
{
    json_t *parameters = texts("project", wheel->project, "version", wheel->version);
    json_object_update_new(parameters,
                           texts("channel", wheel->channel, "variant", wheel->target->variant));
    return wy_db_records(store, "siblings", parameters, &wy_wheel_type);
}

void wy_store_add_test(WyStore *store, const WyWheel *wheel)
{
    wy_db_run(store, "add_test",
              json_pack("{sI ss? so}", "wheel", wheel->id, "python", wheel->evidence->target.python,
                        "evidence", wy_record_to_json(&wy_evidence_type, wheel->evidence)));
}

WyEvidence *wy_store_test(WyStore *store, int64_t wheel, const char *python)
{
    g_autofree char *text =
        wy_db_string(store, "test", json_pack("{sI ss}", "wheel", wheel, "python", python));
    return text ? wy_record_from_text(&wy_evidence_type, text, NULL) : NULL;
}

GPtrArray *wy_store_tested_with(WyStore *store, const WyWheel *wheel)
{
    if (!wheel->evidence)
        return wy_record_list(&wy_wheel_type);
    json_t *test = wy_record_to_json(&wy_build_config_type, &wheel->evidence->target);
    json_object_update_new(test, json_pack("{sI ss}", "wheel", wheel->id, "sha256", wheel->sha256));
    return wy_db_records(store, "tested_with", test, &wy_wheel_type);
}

void wy_store_add_failed_test(WyStore *store, int64_t wheel, const WyBuildConfig *config,
                              const char *reason)
{
    json_t *row = wy_record_to_json(&wy_build_config_type, config);
    json_object_update_new(row,
                           json_pack("{sI so}", "wheel", wheel, "reason", wy_json_string(reason)));
    wy_db_run(store, "add_failed_test", row);
}

GPtrArray *wy_store_failed_tests(WyStore *store, int64_t wheel, const char *python)
{
    return wy_db_records(store, "failed_tests",
                         json_pack("{sI ss}", "wheel", wheel, "python", python),
                         &wy_failed_test_type);
}

static WyManifest *read_manifest(WyStore *store, const char *query, int64_t wheel)
{
    g_autofree char *text = wy_db_string(store, query, WY_ID(wheel));
    GError *error = NULL;
    WyManifest *manifest = text ? wy_record_from_text(&wy_manifest_type, text, &error) : NULL;
    if (error)
        wy_store_fail(store, error);
    return manifest;
}

WyManifest *wy_store_manifest(WyStore *store, int64_t wheel)
{
    return read_manifest(store, "manifest", wheel);
}

WyManifest *wy_store_manifest_summary(WyStore *store, int64_t wheel)
{
    return read_manifest(store, "outline", wheel);
}

char *wy_store_wheel_path(const WyStore *store, const WyWheel *wheel)
{
    return wy_path(store->folder, WY_STATE_WHEELS, wheel->channel, wheel->filename);
}

GPtrArray *wy_store_channels(WyStore *store)
{
    return wy_db_strings(store, "channels", NULL);
}

GPtrArray *wy_store_channel_projects(WyStore *store, const char *channel)
{
    return wy_db_strings(store, "channel_projects", texts("channel", channel, NULL, NULL));
}

GPtrArray *wy_store_channel_wheels(WyStore *store, const char *channel, const char *project)
{
    return wy_db_records(store, "channel_wheels", texts("channel", channel, "project", project),
                         &wy_wheel_type);
}

GPtrArray *wy_store_listed_projects(WyStore *store)
{
    return wy_db_strings(store, "offered_projects", NULL);
}

GPtrArray *wy_store_listed_tags(WyStore *store, const char *project)
{
    return wy_db_strings(store, "offered_tags", texts("project", project, NULL, NULL));
}

GPtrArray *wy_store_listed_pins(WyStore *store, const char *project)
{
    return wy_db_strings(store, "offered_pins", texts("project", project, NULL, NULL));
}

GArray *wy_store_listed(WyStore *store, const WyListedFilter *filter)
{
    json_t *parameters = texts("project", filter->project, "not_ruled_out", filter->not_ruled_out);
    json_object_set_new(parameters, "tags",
                        filter->tags ? wy_json_strings(filter->tags) : json_null());
    json_object_set_new(parameters, "pins",
                        filter->pins ? wy_json_strings(filter->pins) : json_null());
    json_object_set_new(parameters, "limit", json_integer(filter->limit ? filter->limit : -1));
    return wy_db_ints(store, "offered_ids", parameters);
}
