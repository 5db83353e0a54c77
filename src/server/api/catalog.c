/* The routes of the catalog: which, doctor, import and yank. */
#include "call.h"

#include "wheelyard/compat/doctor/diagnosis.h"
#include "wheelyard/compat/paste/paste.h"
#include "wheelyard/compat/resolver/which.h"
#include "wheelyard/server/catalog/import.h"
#include "wheelyard/server/pipeline/publication.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

static WyStack *stack_of_query(const WyCall *call, GError **error)
{
    g_autoptr(WyStack) stack = wy_stack_new();
    g_autoptr(GPtrArray) names = wy_strings_from(wy_stack_parts);
    for (guint i = 0; i < call->query->len; i += 2)
        if (!wy_strings_has(names, call->query->pdata[i]) &&
            !wy_matches("^(variant|version|pre)$", call->query->pdata[i])) {
            g_autofree char *hint = wy_text_suggest(call->query->pdata[i], names);
            return wy_fail_null(error, WY_ERROR_INPUT, "unknown parameter \"%s\"; %s",
                                (char *)call->query->pdata[i], hint);
        }
    WY_EACH (const char, part, names)
        for (guint i = 0; i < call->query->len; i += 2)
            if (g_str_equal(call->query->pdata[i], part) &&
                !wy_stack_set(stack, part, call->query->pdata[i + 1], error))
                return NULL;
    return g_steal_pointer(&stack);
}

/* A probed stack has more than flags can say, so it comes as a record. */
static WyStack *stack_of_body(const WyCall *call, GError **error)
{
    const json_t *json = json_object_get(call->body, "stack");
    g_autoptr(WyStack) stack =
        json ? wy_record_from_json(&wy_stack_type, json, error) : wy_stack_new();
    if (!stack)
        return NULL;
    bool valid = (!stack->python || wy_matches("^\\d\\.\\d+[\\w.]*$", stack->python)) &&
                 (!stack->torch || wy_matches("^\\d[\\w.]*$", stack->torch)) &&
                 (!stack->cuda || wy_matches("^\\w[\\w.]*$", stack->cuda));
    WY_EACH (const WyGpu, gpu, stack->gpus)
        valid &= gpu->name != NULL;
    if (!valid)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "the stack's torch, cuda, python or gpus are malformed");
    return g_steal_pointer(&stack);
}

/* The body's stack, with the query's parts over it. */
static WyStack *given_stack(const WyCall *call, GError **error)
{
    g_autoptr(WyStack) stack = stack_of_body(call, error);
    g_autoptr(WyStack) parts = stack ? stack_of_query(call, error) : NULL;
    if (!parts)
        return NULL;
    wy_stack_overlay(stack, parts);
    return g_steal_pointer(&stack);
}

static const char *given_text(const WyCall *call, const char *name)
{
    const char *asked = wy_call_query(call, name);
    return asked ? asked : wy_json_get_string(call->body, name);
}

static bool read_query(const WyCall *call, WyQuery *query, GError **error)
{
    const char *pre = wy_call_query(call, "pre");
    *query = (WyQuery){
        .project = wy_call_capture(call, 1),
        .variant = given_text(call, "variant"),
        .version = given_text(call, "version"),
        .pre = pre ? g_str_equal(pre, "true") : json_is_true(json_object_get(call->body, "pre")),
        .base_url = call->request->base_url,
        .maintainer = call->request->authorised,
    };
    if (pre && !wy_matches("^(true|false)$", pre))
        return wy_fail(error, WY_ERROR_INPUT, "\"pre\" takes true or false");
    return !query->version || wy_specifier_is_valid(query->version) ||
           wy_fail(error, WY_ERROR_INPUT, "\"version\" takes a specifier, such as ==1.2 or >=2,<3");
}

static bool route_which(WyCall *call, GError **error)
{
    const char *text = wy_json_get_string(call->body, "text");
    g_autoptr(WyStack) given = given_stack(call, error);
    g_autoptr(WyStack) stack = !given ? NULL
                               : text ? wy_paste_stack(text, strlen(text), error)
                                      : wy_stack_new();
    WyQuery query;
    if (!stack || !read_query(call, &query, error))
        return false;
    wy_stack_overlay(stack, given);
    if (!stack->os) {
        wy_stack_set(stack, "os", "linux", NULL);
        wy_strings_add(stack->notes, "the OS was not given, so Linux on x86_64 is assumed");
    }
    wy_stack_assume_pypi(stack, NULL);

    const WyCatalog catalog = wy_store_catalog(call->store);
    g_autoptr(WyAnswer) answer = wy_which(&catalog, call->api->profile_set, &query, stack);
    WyMissCounter *misses = call->api->misses;
    if (misses && !answer->match && !json_is_true(json_object_get(call->body, "repeat")))
        wy_miss_counter_add(misses,
                            wy_miss_describe(call->store, call->api->profile_set, &query, stack));
    json_t *json = json_pack("{so}", "stack", wy_stack_report(stack));
    json_object_update_new(json, wy_record_to_json(&wy_answer_type, answer));
    return wy_call_reply(call, json);
}

static bool route_doctor(WyCall *call, GError **error)
{
    const char *text = wy_json_get_string(call->body, "text");
    if (!text)
        return wy_fail(error, WY_ERROR_INPUT, "the body needs \"text\", the pasted error");
    g_autoptr(WyStack) given = given_stack(call, error);
    g_autoptr(WyDiagnosis) diagnosis =
        given ? wy_diagnose(text, strlen(text), given, call->api->profile_set, error) : NULL;
    if (!diagnosis)
        return false;

    const WyStack *stack = &diagnosis->stack;
    const WyCatalog catalog = wy_store_catalog(call->store);
    const WyQuery query = {.project = diagnosis->project,
                           .base_url = call->request->base_url,
                           .maintainer = call->request->authorised};
    g_autoptr(WyAnswer) answer = wy_diagnosis_wants_wheel(diagnosis) && diagnosis->project &&
                                         stack->torch && stack->python && stack->os
                                     ? wy_which(&catalog, call->api->profile_set, &query, stack)
                                     : NULL;
    json_t *json = wy_diagnosis_report(diagnosis);
    bool has_wheel = answer && answer->match && answer->match->verdict >= WY_LINKS;
    json_object_set_new(json, "install", wy_json_string(has_wheel ? answer->match->install : NULL));
    return wy_call_reply(call, json);
}

static json_t *wheel_json(const WyCall *call, const WyWheel *wheel)
{
    g_autofree char *origin = wy_wheel_origin(wheel, call->request->authorised);
    return json_pack("{ss ss ss sI ss? ss? ss? so}", "project", wheel->project, "wheel",
                     wheel->filename, "sha256", wheel->sha256, "size", wheel->size, "origin",
                     origin, "channel", wheel->published_at ? wheel->channel : NULL, "yanked",
                     wheel->yanked, "evidence",
                     wy_record_to_json(&wy_evidence_type, wheel->evidence));
}

static bool route_wheel(WyCall *call, GError **error)
{
    g_autoptr(WyWheel) wheel = wy_store_wheel_by_sha256(call->store, wy_call_capture(call, 1));
    if (!wheel)
        return wy_fail(error, WY_ERROR_NOT_FOUND, "the catalog has no wheel with this sha256");
    g_autoptr(WyManifest) manifest = wy_store_manifest(call->store, wheel->id);
    json_t *json = wheel_json(call, wheel);
    json_object_set_new(json, "manifest", wy_record_to_json(&wy_manifest_type, manifest));
    return wy_call_reply(call, json);
}

static bool route_import(WyCall *call, GError **error)
{
    g_autoptr(WyImport) import = wy_record_from_json(&wy_import_type, call->body, error);
    bool is_new = false;
    int64_t release = 0;
    if (!import || !wy_import_add(call->store, import, &is_new, &release, error))
        return false;
    return wy_call_reply(call, json_pack("{ss ss sb so}", "wheel", import->manifest->filename,
                                         "sha256", import->sha256, "new", is_new, "release",
                                         release ? json_integer(release) : json_null()));
}

static bool route_yank(WyCall *call, GError **error)
{
    const char *filename = wy_json_get_string(call->body, "wheel");
    const char *reason = wy_json_get_string(call->body, "reason");
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename ? filename : "", error);
    if (!name)
        return false;

    g_autoptr(WyWheel) named = wy_wheel_new();
    wy_wheel_set_name(named, name);
    g_autoptr(GPtrArray) wheels =
        wy_store_wheels_of_version(call->store, named->project, named->version);
    g_autoptr(json_t) changed = json_array();
    WY_EACH (WyWheel, wheel, wheels) {
        if (!wy_equal(wheel->filename, filename) || !(wheel->published_at || wheel->origin))
            continue;
        bool undo = json_is_true(json_object_get(call->body, "undo"));
        if (undo && !wy_publication_may_restore(call->store, wheel, error))
            return false;
        wy_take(&wheel->yanked, undo ? NULL : wy_text_one_line(reason ? reason : ""));
        wy_store_save_wheel(call->store, wheel);
        json_array_append_new(changed, wheel_json(call, wheel));
    }
    if (json_array_size(changed) == 0)
        return wy_fail(error, WY_ERROR_NOT_FOUND, "no wheel named %s is published or imported",
                       filename);
    return wy_call_reply(call, json_pack("{sO}", "wheels", changed));
}

const WyRouteRow wy_catalog_routes[] = {
    {"GET", WY_V1 "/which" WY_PROJECT "$", route_which},
    {"POST", WY_V1 "/which" WY_PROJECT "$", route_which},
    {"POST", WY_V1 "/doctor$", route_doctor},
    {"GET", WY_V1 "/wheels/([0-9a-f]{64})$", route_wheel},
    {"POST", WY_V1 "/wheels$", route_import, WY_CHANGES},
    {"POST", WY_V1 "/yank$", route_yank, WY_CHANGES},
    {0},
};
