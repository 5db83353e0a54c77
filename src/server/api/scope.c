#include "scope.h"

#include "wheelyard/server/catalog/import.h"
#include "wheelyard/server/pipeline/submission.h"
#include "wheelyard/util/formats/version.h"

static bool owns(const WyCall *call, const char *project, GError **error)
{
    const WyTokenRecord *token = call->request->scoped;
    g_autofree char *own = wy_strings_join(token->projects, ", ");
    return (project && wy_strings_has(token->projects, project)) ||
           wy_fail(error, WY_ERROR_DENIED, "the token %s maintains only %s, and not %s",
                   token->name, own, project ? project : "this");
}

/* A hash is no secret, so naming a blob must not be enough to read it through a build. */
static bool has_uploaded(const WyCall *call, const char *sha256, const char *what, GError **error)
{
    return wy_store_has_upload(call->store, call->request->scoped, sha256) ||
           wy_fail(error, WY_ERROR_DENIED, "%s was not uploaded with this token", what);
}

static bool owns_named_project(const WyCall *call, GError **error)
{
    g_autofree char *project = wy_project_normalise(wy_call_capture(call, 1));
    return owns(call, project, error);
}

static bool owns_release(const WyCall *call, GError **error)
{
    g_autoptr(WyRelease) release = wy_call_release(call, error);
    return release && owns(call, release->project, error);
}

static bool owns_attempt(const WyCall *call, GError **error)
{
    g_autofree char *project = wy_store_attempt_project(call->store, wy_call_number(call, 1));
    return owns(call, project, error);
}

static bool owns_wheel(const WyCall *call, GError **error)
{
    g_autoptr(WyWheel) wheel = wy_store_wheel_by_sha256(call->store, wy_call_capture(call, 1));
    return owns(call, wheel ? wheel->project : NULL, error);
}

static bool owns_filename(const WyCall *call, const char *filename, GError **error)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename ? filename : "", error);
    return name && owns(call, name->project, error);
}

static bool may_yank(const WyCall *call, GError **error)
{
    return owns_filename(call, wy_json_get_string(call->body, "wheel"), error);
}

static bool may_import(const WyCall *call, GError **error)
{
    g_autoptr(WyImport) import = wy_record_from_json(&wy_import_type, call->body, error);
    if (!import ||
        !owns_filename(call, import->manifest ? import->manifest->filename : NULL, error))
        return false;
    return !import->test || (has_uploaded(call, import->sha256, "the wheel", error) &&
                             has_uploaded(call, import->metadata, "its METADATA", error));
}

/* The coordinator's own disk holds every project's mirror. */
static bool is_fetched_from_elsewhere(const WySourceSpec *source, GError **error)
{
    bool is_local = wy_source_git_is_local(source) ||
                    (source->git && wy_matches("(?i)^file:", source->git)) ||
                    (source->sdist && wy_matches("(?i)\\bfile:", source->sdist));
    return !is_local || wy_fail(error, WY_ERROR_DENIED,
                                "a token that is limited to projects cannot build from the "
                                "coordinator's own disk; give a URL, or source.path");
}

static bool may_submit(const WyCall *call, GError **error)
{
    g_autoptr(WySubmission) submission =
        wy_record_from_json(&wy_submission_type, call->body, error);
    g_autoptr(WyMatrix) matrix = submission ? wy_submission_matrix(submission, error) : NULL;
    if (!matrix || !owns(call, wy_matrix_name(matrix), error) ||
        !is_fetched_from_elsewhere(wy_matrix_source(matrix), error))
        return false;
    g_autoptr(GPtrArray) paths = wy_map_keys(submission->files);
    WY_EACH (const char, path, paths)
        if (!has_uploaded(call, g_hash_table_lookup(submission->files, path), path, error))
            return false;
    return true;
}

/* A check is given the groups of the route's own pattern. */
typedef struct {
    const char *method, *pattern;
    bool (*check)(const WyCall *call, GError **error);
} ScopedRoute;

static const ScopedRoute scoped_routes[] = {
    {"POST", WY_V1 "/releases$", may_submit},
    {"POST", WY_V1 WY_RELEASE "/(cancel|retry|promote)$", owns_release},
    {"POST", WY_V1 "/wheels$", may_import},
    {"POST", WY_V1 "/yank$", may_yank},
    {"POST", WY_V1 "/projects" WY_PROJECT "/dismiss$", owns_named_project},
    {"GET", WY_V1 WY_RELEASE "/attempts$", owns_release},
    {"GET", WY_V1 "/attempts/\\d+/log$", owns_attempt},
    {"GET", WY_V1 "/wheels/[0-9a-f]{64}$", owns_wheel},
};

static const ScopedRoute *find_route(const WyCall *call, GError **error)
{
    const WyRequest *request = call->request;
    if (!request->scoped)
        return wy_fail_null(error, WY_ERROR_DENIED, WY_API_NEEDS_TOKEN);
    for (size_t i = 0; i < G_N_ELEMENTS(scoped_routes); i++)
        if (g_str_equal(scoped_routes[i].method, request->method) &&
            wy_matches(scoped_routes[i].pattern, call->path))
            return &scoped_routes[i];
    return wy_fail_null(error, WY_ERROR_DENIED,
                        "this concerns the whole farm, and the token %s is limited to projects",
                        request->scoped->name);
}

bool wy_scope_check_route(const WyCall *call, GError **error)
{
    return find_route(call, error);
}

bool wy_scope_check_request(const WyCall *call, GError **error)
{
    const ScopedRoute *route = find_route(call, error);
    return route && route->check(call, error);
}
