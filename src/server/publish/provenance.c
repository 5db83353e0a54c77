/* A wheel's evidence in SLSA's terms. docs/reference/provenance.md describes the result. */
#include "wheelyard/server/publish/provenance.h"

#include "wheelyard/server/db/db.h"
#include "wheelyard/server/publish/evidence.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/net/http.h"

#include <string.h>

#define BUILT "urn:wheelyard:build:v1"
#define IMPORTED "urn:wheelyard:import:v1"

/* A path at the start of a word, or after an option. It may have spaces, so all the rest goes. */
#define LOCAL_PATH                                                                                 \
    "(?s)(^|[\\s=,;:'\"`(@]|(?<!\\S)[-/][A-Za-z]+(?=[A-Z]:\\\\)|(?<!\\S)-[A-Za-z]+)"               \
    "(?:file:|~\\w*/|\\.\\./|/[^/\\s]+/|[A-Za-z]:(?:\\\\|/(?!/))|\\\\\\\\).*"

/* The key. */

WySigner *wy_provenance_signer(const WyStore *store, GError **error)
{
    g_autofree char *path = wy_path(wy_store_folder(store), WY_STATE_SIGNING_KEY);
    WySigner *signer = wy_signer_load(path, NULL);
    /* Anybody may be shown this, so it names no path. */
    return signer ? signer
                  : wy_fail_null(error, WY_ERROR_FAILED,
                                 "the state folder's " WY_STATE_SIGNING_KEY " is missing or is not "
                                 "an Ed25519 private key; put it back from a backup");
}

/* The file changes last, since a rollback cannot undo that. */
bool wy_provenance_rotate(WyStore *store, bool revoke, GError **error)
{
    g_autofree char *path = wy_path(wy_store_folder(store), WY_STATE_SIGNING_KEY);
    wy_db_run(store, "queue_all_targets", NULL);
    return wy_store_check(store, error) && wy_signer_rotate(path, revoke, error);
}

/* Statements. */

/* NOLINTNEXTLINE(misc-no-recursion): it goes only as deep as the evidence does */
static void hide_private(json_t *json)
{
    const char *key, *text = json_string_value(json);
    size_t index;
    json_t *member;
    if (text && strpbrk(text, "/\\")) {
        g_autofree char *redacted = wy_text_redact(text);
        g_autofree char *hidden = wy_substitute(LOCAL_PATH, redacted, "\\1<local path>");
        json_string_set_nocheck(json, hidden);
    }
    json_array_foreach (json, index, member)
        hide_private(member);
    json_object_foreach (json, key, member)
        hide_private(member);
}

static void add_input(json_t *inputs, const char *name, const char *algorithm, const char *digest)
{
    if (name && digest)
        json_array_append_new(inputs,
                              json_pack("{ss s{ss}}", "name", name, "digest", algorithm, digest));
}

static void add_file(json_t *inputs, const json_t *file)
{
    add_input(inputs, wy_json_get_string(file, "name"), "sha256",
              wy_json_get_string(file, "sha256"));
}

static json_t *inputs_of(const json_t *source, const json_t *build)
{
    json_t *inputs = json_array(), *item;
    const char *git = wy_json_get_string(source, "git"), *name;
    add_input(inputs, "source", "gitCommit", wy_json_get_string(source, "commit"));
    if (git && strstr(git, "://") && json_array_size(inputs))
        json_object_set_new(json_array_get(inputs, 0), "uri", json_sprintf("git+%s", git));
    add_input(inputs, "snapshot", "sha256", wy_json_get_string(source, "snapshot"));
    size_t index;
    json_array_foreach (json_object_get(source, "patches"), index, item)
        add_file(inputs, item);
    add_file(inputs, json_object_get(build, "before"));
    add_input(inputs, "torch", "wheelyardProfile", wy_json_get_string(build, "profile"));
    json_object_foreach (json_object_get(build, "dependencies"), name, item)
        add_input(inputs, name, "sha256", json_string_value(item));
    return inputs;
}

static json_t *import_definition(const char *origin)
{
    return json_pack("{ss s{so}}", "buildType", IMPORTED, "externalParameters", "origin",
                     wy_json_string(origin));
}

static json_t *definition_of(const json_t *evidence)
{
    json_t *source = json_object_get(evidence, "source");
    const json_t *build = json_object_get(evidence, "build");
    if (!json_is_object(source))
        return import_definition(wy_json_get_string(evidence, "origin"));
    return json_pack("{ss s{sO sO} s{sO} so}", "buildType", BUILT, "externalParameters", "source",
                     source, "cell", json_object_get(build, "cell"), "internalParameters",
                     "environment", json_object_get(build, "environment"), "resolvedDependencies",
                     inputs_of(source, build));
}

char *wy_provenance_sign_evidence(const WySigner *signer, const json_t *evidence)
{
    g_autoptr(json_t) copy = json_deep_copy(evidence);
    hide_private(copy);
    json_t *predicate = json_pack(
        "{so s{s{sO}} sO sO}", "buildDefinition", definition_of(copy), "runDetails", "metadata",
        "finishedOn", json_object_get(copy, "published"), "wheelyard_audit",
        json_object_get(copy, "audit"), "wheelyard_smoke", json_object_get(copy, "smoke"));
    return wy_statement_sign(signer, wy_json_get_string(evidence, "wheel"),
                             wy_json_get_string(evidence, "sha256"), predicate);
}

/* An import that is in no channel has no evidence. Its statement says only that it is listed. */
static char *sign_import(const WySigner *signer, const WyWheel *wheel)
{
    g_autofree char *origin = wy_url_is_remote(wheel->origin) ? wy_url_public(wheel->origin) : NULL;
    return wy_statement_sign(signer, wheel->filename, wheel->sha256,
                             json_pack("{so}", "buildDefinition", import_definition(origin)));
}

char *wy_provenance_sign(WyStore *store, const WySigner *signer, const WyWheel *wheel)
{
    if (!wheel->published_at)
        return wheel->origin ? sign_import(signer, wheel) : NULL;
    g_autoptr(json_t) evidence = wy_evidence_json(store, wheel->id);
    return evidence ? wy_provenance_sign_evidence(signer, evidence) : NULL;
}
