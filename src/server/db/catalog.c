#include "wheelyard/server/db/catalog.h"

#include "wheelyard/server/db/db.h"

int64_t wy_store_next_stale(WyStore *store, int64_t after)
{
    g_autofree char *key = wy_cached_verdict_key(NULL);
    return wy_db_int(store, "next_stale", json_pack("{sI ss}", "after", after, "key", key));
}

void wy_store_set_cached_verdicts(WyStore *store, int64_t wheel, const GPtrArray *keys)
{
    wy_db_run(store, "set_cached_verdicts",
              json_pack("{sI so}", "id", wheel, "keys", wy_json_strings(keys)));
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
    json_t *summary = json_copy(whole);
    json_object_del(summary, "binaries");
    wy_db_run(store, "set_manifest",
              json_pack("{sIsoso}", "wheel", wheel->id, "summary", summary, "manifest", whole));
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
    g_autofree char *text = wy_db_string(
        store, "test", json_pack("{sI so}", "wheel", wheel, "python", wy_json_string(python)));
    return text ? wy_record_from_text(&wy_evidence_type, text, NULL) : NULL;
}

void wy_store_add_failed_test(WyStore *store, int64_t wheel, const WyBuildConfig *config,
                              const char *reason)
{
    json_t *row = wy_record_to_json(&wy_build_config_type, config);
    json_object_update_new(row,
                           json_pack("{sI so}", "wheel", wheel, "reason", wy_json_string(reason)));
    wy_db_run(store, "add_failed_test", row);
}

GPtrArray *wy_store_tested_pythons(WyStore *store, int64_t wheel)
{
    return wy_db_strings(store, "tested_pythons", WY_ID(wheel));
}

char *wy_store_manifest_text(WyStore *store, int64_t wheel)
{
    return wy_db_string(store, "manifest", WY_ID(wheel));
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
    return read_manifest(store, "manifest_summary", wheel);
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
    return wy_db_strings(store, "listed_projects", NULL);
}

GPtrArray *wy_store_unpublished_imports(WyStore *store)
{
    return wy_db_records(store, "unpublished_imports", NULL, &wy_wheel_type);
}

/* The resolver's interface. */

static GPtrArray *listed_projects(const WyCatalog *catalog)
{
    return wy_store_listed_projects(catalog->context);
}

static GPtrArray *listed_tags(const WyCatalog *catalog, const char *project)
{
    return wy_db_strings(catalog->context, "listed_tags", texts("project", project, NULL, NULL));
}

static GPtrArray *listed_pins(const WyCatalog *catalog, const char *project)
{
    return wy_db_strings(catalog->context, "listed_pins", texts("project", project, NULL, NULL));
}

static GArray *find_listed(const WyCatalog *catalog, const WyCatalogFilter *filter)
{
    json_t *parameters = texts("project", filter->project, "not_ruled_out", filter->not_ruled_out);
    json_object_set_new(parameters, "tags",
                        filter->tags ? wy_json_strings(filter->tags) : json_null());
    json_object_set_new(parameters, "pins",
                        filter->pins ? wy_json_strings(filter->pins) : json_null());
    json_object_set_new(parameters, "limit", json_integer(filter->limit ? filter->limit : -1));
    return wy_db_ints(catalog->context, "listed_ids", parameters);
}

static GPtrArray *tested_with(const WyCatalog *catalog, const WyWheel *wheel)
{
    if (!wheel->evidence)
        return wy_record_list(&wy_wheel_type);
    json_t *test = wy_record_to_json(&wy_build_config_type, &wheel->evidence->target);
    json_object_update_new(
        test, json_pack("{sI so}", "wheel", wheel->id, "sha256", wy_json_string(wheel->sha256)));
    return wy_db_records(catalog->context, "tested_with", test, &wy_wheel_type);
}

static GPtrArray *failed_tests(const WyCatalog *catalog, int64_t wheel, const char *python)
{
    return wy_db_records(catalog->context, "failed_tests",
                         json_pack("{sI so}", "wheel", wheel, "python", wy_json_string(python)),
                         &wy_failed_test_type);
}

static WyEvidence *passed_test(const WyCatalog *catalog, int64_t id, const char *python)
{
    return wy_store_test(catalog->context, id, python);
}

static WyWheel *wheel_by_id(const WyCatalog *catalog, int64_t id)
{
    return wy_store_wheel(catalog->context, id);
}

static WyManifest *manifest_by_id(const WyCatalog *catalog, int64_t id)
{
    return wy_store_manifest(catalog->context, id);
}

static WyManifest *summary_by_id(const WyCatalog *catalog, int64_t id)
{
    return wy_store_manifest_summary(catalog->context, id);
}

static char *wheel_path(const WyCatalog *catalog, const WyWheel *wheel)
{
    return wy_store_wheel_path(catalog->context, wheel);
}

WyCatalog wy_store_catalog(WyStore *store)
{
    return (WyCatalog){
        .context = store,
        .projects = listed_projects,
        .tags = listed_tags,
        .torch_pins = listed_pins,
        .find = find_listed,
        .wheel = wheel_by_id,
        .manifest = manifest_by_id,
        .summary = summary_by_id,
        .path = wheel_path,
        .passed_test = passed_test,
        .failed_tests = failed_tests,
        .tested_with = tested_with,
    };
}
