/*
 * What a site's catalog may say of a wheel: no credential in a URL, and no path on the farm (I11).
 */
#include "backend.h"

#include <string.h>

/* NOLINTNEXTLINE(misc-no-recursion): it goes only as deep as a record does */
static void redact(json_t *json)
{
    const char *key, *text = json_string_value(json);
    size_t index;
    json_t *member;
    g_autofree char *redacted = text && strstr(text, "://") ? wy_text_redact(text) : NULL;
    if (redacted)
        json_string_set(json, redacted);
    json_array_foreach (json, index, member)
        redact(member);
    json_object_foreach (json, key, member)
        redact(member);
}

char *wy_public_manifest(WyStore *store, int64_t wheel)
{
    /* Parsing every manifest would take most of a sync's time, and few of them hold a URL. */
    g_autofree char *text = wy_store_manifest_text(store, wheel);
    if (!text || !strstr(text, "://"))
        return g_steal_pointer(&text);
    g_autoptr(json_t) json = wy_json_parse(text, strlen(text), NULL);
    redact(json);
    return json ? wy_json_text(json) : NULL;
}

/* The resolver has to know that there is an origin, whether it is local, and if it has a query. */
static char *public_origin(const char *origin)
{
    if (!origin || !wy_url_is_remote(origin))
        return g_strdup(origin ? "file:" : NULL);
    g_autofree char *bare = wy_url_public(origin);
    return g_strconcat(bare, strchr(origin, '?') ? "?" : "", NULL);
}

static WyWheel *mention(const WyWheel *wheel)
{
    WyWheel *short_form = wy_wheel_new();
    short_form->id = wheel->id;
    short_form->project = g_strdup(wheel->project);
    short_form->filename = g_strdup(wheel->filename);
    short_form->published_at = wheel->published_at;
    return short_form;
}

static WySiteTests *tests_on(const WyCatalog *catalog, const WyWheel *wheel, const char *python)
{
    WySiteTests *tests = wy_site_tests_new();
    tests->python = g_strdup(python);
    tests->passed = wheel->evidence && wy_equal(python, wheel->evidence->target.python)
                        ? wy_record_copy(&wy_evidence_type, wheel->evidence)
                        : catalog->passed_test(catalog, wheel->id, python);
    g_ptr_array_extend_and_steal(tests->failed, catalog->failed_tests(catalog, wheel->id, python));
    if (!tests->passed)
        return tests;

    wy_set(&tests->passed->interpreter, NULL);
    WyWheel tested = *wheel;
    tested.evidence = tests->passed;
    g_autoptr(GPtrArray) others = catalog->tested_with(catalog, &tested);
    WY_EACH (const WyWheel, other, others)
        g_ptr_array_add(tests->tested_with, mention(other));
    return tests;
}

/* Hashes do not compress, so it keeps only the one that installers need. */
static WyWheel *public_wheel(const WyWheel *wheel)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    WyWheel shallow = *wheel;
    shallow.metadata = shallow.stamp_key = shallow.audited = shallow.smoked = NULL;
    shallow.ruled_out = none;
    WyWheel *copy = wy_record_copy(&wy_wheel_type, &shallow);
    if (copy->evidence)
        wy_set(&copy->evidence->interpreter, NULL);
    return copy;
}

WySiteEntry *wy_public_entry(WyStore *store, const WyWheel *wheel)
{
    const WyCatalog catalog = wy_store_catalog(store);
    g_autoptr(WySiteEntry) entry = wy_site_entry_new();
    entry->wheel = public_wheel(wheel);
    if (!(entry->summary = catalog.summary(&catalog, wheel->id)))
        return NULL;
    g_autoptr(GPtrArray) pythons = wy_store_tested_pythons(store, wheel->id);
    if (wheel->evidence && wheel->evidence->target.python)
        wy_strings_add_once(pythons, wheel->evidence->target.python);
    WY_EACH (const char, python, pythons)
        g_ptr_array_add(entry->tests, tests_on(&catalog, wheel, python));

    g_autoptr(json_t) json = wy_record_to_json(&wy_site_entry_type, entry);
    redact(json);
    WySiteEntry *redacted = wy_record_from_json(&wy_site_entry_type, json, NULL);
    wy_take(&redacted->wheel->origin, public_origin(wheel->origin));
    return redacted;
}
