#include "wheelyard/server/publish/evidence.h"

#include "wheelyard/protocol/secrets.h"
#include "wheelyard/server/pipeline/publication.h"

#include <stdlib.h>

#define FORMAT 1

/* A path on the farm means nothing to the public, and a query may be a signature. */
static json_t *public_place(const char *place)
{
    bool is_local = !place || wy_matches("^([/.~]|file:)", place);
    g_autofree char *bare = is_local ? NULL : wy_substitute("\\?.*", place, "");
    return wy_json_string(bare);
}

static json_t *named_file(const WyRelease *release, const char *path)
{
    if (!path)
        return json_null();
    g_autofree char *name = g_path_get_basename(path);
    return json_pack("{so ss?}", "name", wy_json_string(name), "sha256",
                     g_hash_table_lookup(release->files, path));
}

static json_t *source_json(const WyRelease *release, const WyCell *cell)
{
    const WySourceSpec *source = &release->source;
    json_t *patches = json_array();
    WY_EACH (const char, path, source->patches)
        json_array_append_new(patches, named_file(release, path));
    WY_EACH (const char, path, cell->recipe.patches)
        json_array_append_new(patches, named_file(release, path));
    return json_pack("{so so ss? ss? ss? ss so}", "git", public_place(source->git), "sdist",
                     public_place(source->sdist), "ref", source->ref, "subdir", source->subdir,
                     "commit", source->git ? release->revision : NULL, "snapshot",
                     wy_pipeline_snapshot(release, cell), "patches", patches);
}

static json_t *build_json(WyStore *store, const WyRelease *release, const WyCell *cell)
{
    g_autoptr(WyResult) result = wy_publication_build_result(store, cell);
    WyEnvironment *environment = result ? result->environment : NULL;
    if (environment)
        wy_secrets_drop_variables(environment->variables, cell->recipe.build.env);
    g_autofree char *built_for =
        wy_build_config_id(cell->built_for ? cell->built_for : &cell->target);
    json_t *dependencies = json_object();
    g_autoptr(GPtrArray) names = wy_map_keys(cell->build_dependencies);
    WY_EACH (const char, name, names)
        json_object_set_new(dependencies, name,
                            json_string(g_hash_table_lookup(cell->build_dependencies, name)));
    return json_pack("{ss ss? so so so}", "cell", built_for, "profile",
                     result ? result->profile : cell->profile, "dependencies", dependencies,
                     "before", named_file(release, cell->recipe.build.before), "environment",
                     wy_record_to_json(&wy_environment_type, environment));
}

static json_t *audit_json(WyStore *store, const WyWheel *wheel, const WyCell *cell)
{
    g_autoptr(WyManifest) summary = wy_store_manifest_summary(store, wheel->id);
    g_autoptr(WyResult) result = cell ? wy_publication_audit_result(store, cell) : NULL;
    json_t *waivers = json_array();
    if (cell && cell->recipe.audit.gpu_code == WY_GPU_CODE_JIT)
        json_array_append_new(waivers, json_string("it need not hold GPU code"));
    return json_pack("{ss so so so}", "passed", wheel->audited, "needs",
                     wy_record_to_json(&wy_needs_type, summary ? &summary->needs : NULL),
                     "warnings", result ? wy_json_strings(result->warnings) : json_array(),
                     "waivers", waivers);
}

static void add_test(json_t *tests, const WyEvidence *evidence)
{
    json_t *test = wy_record_to_json(&wy_evidence_type, evidence);
    json_object_del(test, "interpreter"); /* a path on the worker */
    json_array_append_new(tests, test);
}

/* A test for each Python that it serves. An older state folder kept only the latest. */
static json_t *smoke_json(WyStore *store, const WyWheel *wheel, const GPtrArray *cells)
{
    json_t *tests = json_array();
    g_autoptr(GPtrArray) pythons = wy_strings_new();
    WY_EACH (const WyCell, cell, cells) {
        g_autoptr(WyEvidence) evidence = wy_store_test(store, wheel->id, cell->target.python);
        if (evidence && wy_strings_add_once(pythons, cell->target.python))
            add_test(tests, evidence);
    }
    if (pythons->len == 0 && wheel->evidence)
        add_test(tests, wheel->evidence);
    return json_pack("{ss so}", "passed", wheel->smoked, "tests", tests);
}

json_t *wy_evidence_json(WyStore *store, int64_t id)
{
    g_autoptr(WyWheel) wheel = wy_store_wheel(store, id);
    if (!wheel)
        return NULL;
    g_autoptr(GPtrArray) cells = wy_publication_cells(store, id);
    const WyCell *cell = wy_list_at(cells, 0);
    g_autoptr(WyRelease) release = cell ? wy_store_release(store, cell->release) : NULL;
    bool built_here = release && release->snapshot;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(wheel->published_at / 1000);
    g_autofree char *published = g_date_time_format_iso8601(time);

    return json_pack("{si ss ss sI ss ss so so so so so}", "format", FORMAT, "wheel",
                     wheel->filename, "sha256", wheel->sha256, "size", wheel->size, "channel",
                     wheel->channel, "published", published, "origin", public_place(wheel->origin),
                     "source", built_here ? source_json(release, cell) : json_null(), "build",
                     built_here ? build_json(store, release, cell) : json_null(), "audit",
                     audit_json(store, wheel, cell), "smoke", smoke_json(store, wheel, cells));
}

char *wy_evidence_text(const json_t *evidence)
{
    char *text = json_dumps(evidence, JSON_INDENT(1) | JSON_SORT_KEYS);
    g_autofree char *lines = g_strconcat(text, "\n", NULL);
    free(text);
    return wy_text_redact(lines);
}
