/* The pages for a browser, and the reads behind them. None needs more than one whole verdict. */
#include "call.h"

#include "wheelyard/server/db/overview.h"
#include "wheelyard/server/db/workers.h"
#include "wheelyard/server/pipeline/pipeline.h"
#include "wheelyard/server/web/choices.h"
#include "wheelyard/server/web/minimum_versions.h"
#include "wheelyard/server/web/misses.h"
#include "wheelyard/server/web/packages.h"
#include "wheelyard/server/web/site.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"

#define RELEASES_LISTED 30
#define JOBS_LISTED 50
#define MISSES_LISTED 25
#define WHEELS_LISTED 200
#define WHEEL "/wheels/([0-9a-f]{64})"

static bool reply_with_etag(WyCall *call, const char *content_type, GString *text)
{
    call->response->etag = wy_hash_bytes(text->str, text->len);
    return wy_call_reply_with_text(call, content_type, text);
}

static bool route_page(WyCall *call, GError **error)
{
    const char *name = wy_call_capture(call, 1);
    GString *page = wy_site_page(call->api->site, *name ? name : "home");
    return reply_with_etag(call, "text/html; charset=utf-8", page);
}

static bool route_logo(WyCall *call, GError **error)
{
    const char *type;
    GString *image = wy_site_logo(call->api->site, &type);
    return reply_with_etag(call, type, image);
}

static bool route_asset(WyCall *call, GError **error)
{
    static const char *const endings[] = {"css", "js", "svg", NULL};
    static const char *const types[] = {"text/css; charset=utf-8", "text/javascript; charset=utf-8",
                                        "image/svg+xml"};
    const WyEmbedded *file = wy_site_file(wy_call_capture(call, 1));
    if (!file)
        return wy_fail(error, WY_ERROR_NOT_FOUND, "the pages have no such file");
    return reply_with_etag(call, types[wy_enum_find(endings, wy_call_capture(call, 2))],
                           g_string_new(file->data));
}

static bool route_openapi(WyCall *call, GError **error)
{
    return wy_call_reply_with_text(call, "application/yaml",
                                   g_string_new(wy_embedded("schema/openapi.yaml")->data));
}

/* The farm at a glance. */

static bool read_offset(const WyCall *call, gint64 *offset, GError **error)
{
    const char *text = wy_call_query(call, "offset");
    return g_ascii_string_to_signed(text ? text : "0", 10, 0, G_MAXINT, offset, NULL) ||
           wy_fail(error, WY_ERROR_INPUT, "the offset must be a whole number");
}

static bool route_overview(WyCall *call, GError **error)
{
    gint64 offset;
    if (!read_offset(call, &offset, error))
        return false;
    const char *name = wy_call_query(call, "project");
    g_autofree char *project = name ? wy_project_normalise(name) : NULL;
    int64_t total;
    g_autoptr(GPtrArray) releases =
        wy_store_release_tallies(call->store, project, offset, RELEASES_LISTED, &total);
    g_autoptr(GPtrArray) projects = wy_store_project_tallies(call->store);
    return wy_call_reply(call, json_pack("{so sI so}", "releases",
                                         wy_records_to_json(&wy_release_tally_type, releases),
                                         "total", total, "projects",
                                         wy_records_to_json(&wy_project_tally_type, projects)));
}

static bool route_queue(WyCall *call, GError **error)
{
    gint64 offset;
    if (!read_offset(call, &offset, error))
        return false;
    int64_t total;
    g_autoptr(GPtrArray) jobs = wy_store_queue(call->store, offset + JOBS_LISTED, &total);
    g_ptr_array_remove_range(jobs, 0, MIN((guint)offset, jobs->len));
    return wy_call_reply_with_list(call, json_pack("{sI}", "total", total), "jobs",
                                   &wy_job_report_type, jobs);
}

/* A stack that has a wheel by now is left out, so each is asked about again. */
static bool route_demand(WyCall *call, GError **error)
{
    gint64 offset;
    if (!read_offset(call, &offset, error))
        return false;
    WyMissCounter *live = call->api->misses;
    g_autoptr(WyMissCounter) saved = live ? NULL : wy_miss_counter_load(call->store);
    g_autoptr(GPtrArray) misses = wy_miss_counter_list(live ? live : saved);
    json_t *list = json_array();
    guint next = (guint)offset;
    for (; next < misses->len && json_array_size(list) < MISSES_LISTED; next++) {
        WyMiss *miss = misses->pdata[next];
        if (wy_miss_advise(miss, call->store, call->api->profile_set))
            json_array_append_new(list, wy_record_to_json(&wy_miss_type, miss));
    }
    return wy_call_reply(call, json_pack("{so so}", "wanted", list, "next",
                                         next < misses->len ? json_integer(next) : json_null()));
}

static bool route_choices(WyCall *call, GError **error)
{
    g_autoptr(GPtrArray) projects = wy_store_listed_projects(call->store);
    g_autoptr(GPtrArray) configs = wy_choices_build_configs(call->store);
    wy_strings_sort(projects);
    return wy_call_reply(call, wy_choices_json(call->store, projects, configs));
}

static bool route_cell(WyCall *call, GError **error)
{
    int64_t id = wy_call_number(call, 1);
    g_autoptr(GPtrArray) cells =
        wy_pipeline_cell_reports(call->store, id, wy_call_capture(call, 2));
    g_autoptr(WyRelease) release = cells->len ? wy_store_release(call->store, id) : NULL;
    if (!release)
        return wy_fail(error, WY_ERROR_NOT_FOUND, "release %s has no cell %s",
                       wy_call_capture(call, 1), wy_call_capture(call, 2));
    json_t *json = wy_record_to_json(&wy_cell_report_type, cells->pdata[0]);
    json_object_set_new(json, "project", json_string(release->project));
    return wy_call_reply(call, json);
}

static json_t *listing_json(const WyWheel *wheel)
{
    json_t *published_at = wheel->published_at ? json_integer(wheel->published_at) : json_null();
    return json_pack("{ss ss ss sI so ss?}", "wheel", wheel->filename, "version", wheel->version,
                     "sha256", wheel->sha256, "size", wheel->size, "published_at", published_at,
                     "yanked", wheel->yanked);
}

static bool route_wheels(WyCall *call, GError **error)
{
    const char *text = wy_call_query(call, "name");
    g_autofree char *project = wy_project_normalise(wy_call_capture(call, 1));
    g_autoptr(GPtrArray) wheels =
        wy_store_search_wheels(call->store, project, text ? text : "", WHEELS_LISTED + 1);
    json_t *list = json_array();
    for (guint i = 0; i < MIN(wheels->len, WHEELS_LISTED); i++)
        json_array_append_new(list, listing_json(wheels->pdata[i]));
    return wy_call_reply(call,
                         json_pack("{so sb}", "wheels", list, "more", wheels->len > WHEELS_LISTED));
}

/* The packages. */

static bool route_packages(WyCall *call, GError **error)
{
    g_autoptr(GPtrArray) cards = wy_package_cards(call->store, NULL, NULL);
    return wy_call_reply_with_list(call, json_object(), "packages", &wy_package_card_type, cards);
}

static bool route_package(WyCall *call, GError **error)
{
    g_autofree char *project = wy_project_normalise(wy_call_capture(call, 1));
    g_autoptr(GPtrArray) cards = wy_package_cards(call->store, project, NULL);
    if (cards->len == 0)
        return wy_fail(error, WY_ERROR_NOT_FOUND, "this farm has no wheel of %s", project);
    g_autoptr(GPtrArray) wheels = wy_package_wheels(call->store, project, NULL);
    return wy_call_reply_with_list(call, wy_record_to_json(&wy_package_card_type, cards->pdata[0]),
                                   "files", &wy_package_wheel_type, wheels);
}

/* Where a wheel loads. */

typedef WyManifest *(*ManifestReader)(WyStore *store, int64_t wheel);

static WyManifest *read_wheel(WyCall *call, ManifestReader read, WyWheel **wheel, GError **error)
{
    *wheel = wy_store_wheel_by_sha256(call->store, wy_call_capture(call, 1));
    WyManifest *manifest = *wheel ? read(call->store, (*wheel)->id) : NULL;
    if (!manifest)
        wy_error_set(error, WY_ERROR_NOT_FOUND, "the catalog has no manifest of this wheel");
    return manifest;
}

/* What the audit left in the wheel's row. The others need a verdict each. */
static json_t *builds_json(const WyWheel *wheel, const WyNeeds *needs, WyProfileSet *profile_set)
{
    const char *os = wy_stack_platform(&(WyStack){.os = needs->os, .arch = needs->arch});
    json_t *builds = json_array();
    g_autoptr(GPtrArray) seen = wy_strings_new();
    const GPtrArray *profiles = wy_profile_set_profiles(profile_set);
    WY_EACH (const WyProfile, profile, profiles) {
        /* Workers send a profile of an official build for each Python. */
        g_autofree char *build = g_strjoin(" ", profile->torch, profile->cuda, profile->os,
                                           profile->official ? NULL : profile->key, NULL);
        if ((os && !wy_equal(profile->os, os)) || !wy_strings_add_once(seen, build))
            continue;
        g_autofree char *verdict_key = wy_cached_verdict_key(profile);
        g_autofree char *cuda_tag = wy_cuda_tag(profile->cuda);
        g_autofree char *version = g_strjoin("+", profile->torch, cuda_tag, NULL);
        json_array_append_new(builds,
                              json_pack("{ss sb ss ss ss sb sb}", "profile", profile->key,
                                        "official", profile->official, "torch", profile->torch,
                                        "cuda", profile->cuda, "os", profile->os, "ruled_out",
                                        wy_strings_has(wheel->ruled_out, verdict_key), "admitted",
                                        wy_specifier_admits(wheel->torch_pin, version)));
    }
    return builds;
}

static bool route_compatibility(WyCall *call, GError **error)
{
    g_autoptr(WyWheel) wheel = NULL;
    g_autoptr(WyManifest) summary = read_wheel(call, wy_store_manifest_summary, &wheel, error);
    if (!summary)
        return false;
    WyProfileSet *profile_set = call->api->profile_set;
    g_autoptr(WyStack) stack =
        wheel->target ? wy_stack_of_build_config(wheel->target) : wy_stack_new();
    g_autoptr(WyMinimumVersions) minimum = wy_minimum_versions_find(summary, stack, profile_set);
    return wy_call_reply(call, json_pack("{ss so so}", "torch_pin", wheel->torch_pin, "builds",
                                         builds_json(wheel, &summary->needs, profile_set), "floors",
                                         wy_record_to_json(&wy_minimum_versions_type, minimum)));
}

static bool route_verdict(WyCall *call, GError **error)
{
    const WyProfile *profile =
        wy_profile_set_named(call->api->profile_set, wy_call_capture(call, 2));
    if (!profile)
        return wy_fail(error, WY_ERROR_NOT_FOUND, "there is no such profile of torch");
    g_autoptr(WyWheel) wheel = NULL;
    g_autoptr(WyManifest) manifest = read_wheel(call, wy_store_manifest, &wheel, error);
    if (!manifest)
        return false;
    const WyProfileContext context = {.evidence = wheel->evidence, .any_python = true};
    g_autoptr(WyVerdict) verdict =
        wy_verdict_judge_on_profile(manifest, profile, context, call->api->profile_set);
    return wy_call_reply(call, wy_record_to_json(&wy_verdict_type, verdict));
}

const WyRouteRow wy_page_routes[] = {
    {"GET", "^/(project|wheel|find|)$", route_page},
    {"GET", "^/assets/([a-z]+\\.(css|js|svg))$", route_asset},
    {"GET", "^/assets/logo$", route_logo},
    {"GET", WY_V1 "/openapi\\.yaml$", route_openapi},
    {"GET", WY_V1 "/choices$", route_choices},
    {"GET", WY_V1 "/projects" WY_PROJECT "/wheels$", route_wheels},
    {"GET", WY_V1 WHEEL "/reach$", route_compatibility},
    {"GET", WY_V1 WHEEL "/reach/([^/]+)$", route_verdict},
    {0},
};

const WyRouteRow wy_package_routes[] = {
    {"GET", WY_V1 "/packages$", route_packages},
    {"GET", WY_V1 "/packages" WY_PROJECT "$", route_package},
    {0},
};

const WyRouteRow wy_operator_page_routes[] = {
    {"GET", "^/(status|releases|release|cell|jobs|workers|demand)$", route_page},
    {"GET", WY_V1 "/overview$", route_overview},
    {"GET", WY_V1 "/releases/(\\d{1,18})/cells/([^/]+)$", route_cell},
    {0},
};

const WyRouteRow wy_operator_report_routes[] = {
    {"GET", WY_V1 "/queue$", route_queue},
    {"GET", WY_V1 "/demand$", route_demand},
    {0},
};
