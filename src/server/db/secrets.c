/* Hides secrets in an attempt's result and log from those who may not see them. */
#include "wheelyard/server/db/jobs.h"

#include "wheelyard/protocol/secrets.h"
#include "wheelyard/server/db/db.h"

/* All that an attempt was given, and so might print. */
typedef struct {
    WySourceSpec source;
    WyRecipe recipe;
    WyEnvironment environment;
    bool unmasked; /* its worker's secrets may be in its log, and nobody knows what they are */
} Settings;
WY_DECLARE_RECORD(Settings, attempt_settings);
static const WyField attempt_settings_fields[] = {
    WY_STRUCT(Settings, source, wy_source_spec_type),
    WY_STRUCT(Settings, recipe, wy_recipe_type),
    WY_STRUCT(Settings, environment, wy_environment_type),
    WY_FIELD(Settings, unmasked),
    {0},
};
WY_DEFINE_RECORD(Settings, attempt_settings);

static Settings *settings_of(WyStore *store, int64_t attempt)
{
    Settings *found =
        wy_db_record(store, "attempt_settings", WY_ID(attempt), &attempt_settings_type);
    return found ? found : attempt_settings_new();
}

static void add_url(GPtrArray *secrets, const char *text)
{
    g_autofree char *url = text ? wy_capture("(\\w+://\\S*[@?]\\S*)", text) : NULL;
    wy_secrets_add(secrets, NULL, url);
}

/* Most of what a worker reports are its own folders, which errors have to name. */
static void add_reported(void *name, void *value, void *secrets)
{
    if (!wy_matches("^(/[\\w.-]+/|[A-Za-z]:\\\\)", value) && !wy_system_needs_variable(name))
        wy_secrets_add(secrets, name, value);
}

static GPtrArray *secrets_of(const Settings *settings, const WyEnvironment *environment)
{
    GPtrArray *secrets = wy_strings_new();
    add_url(secrets, settings->source.git);
    add_url(secrets, settings->source.sdist);
    WY_EACH (const char, requirement, settings->recipe.build.requires)
        add_url(secrets, requirement);
    WY_EACH (const char, requirement, settings->recipe.smoke.requires)
        add_url(secrets, requirement);
    wy_secrets_add_map(secrets, settings->recipe.build.env);
    wy_secrets_add_map(secrets, settings->recipe.build.config_settings);
    if (environment)
        g_hash_table_foreach(environment->variables, add_reported, secrets);
    return secrets;
}

void wy_store_mask_result(WyStore *store, int64_t attempt, WyResult *result)
{
    if (!result->reason && result->warnings->len == 0 && !result->environment)
        return;
    g_autoptr(Settings) settings = settings_of(store, attempt);
    g_autoptr(GPtrArray) secrets = secrets_of(settings, result->environment);
    wy_secrets_mask_result(secrets, result);
}

void wy_store_make_attempts_public(WyStore *store, GPtrArray *reports)
{
    WY_EACH (const WyAttemptReport, report, reports) {
        WyEnvironment *environment = report->result ? report->result->environment : NULL;
        g_autoptr(Settings) settings = environment ? settings_of(store, report->id) : NULL;
        if (settings)
            wy_secrets_drop_variables(environment->variables, settings->recipe.build.env);
    }
}

/* The reader chooses the offset, which may be inside a secret. */
GString *wy_store_read_public_log(WyStore *store, int64_t attempt, int64_t offset, GError **error)
{
    g_autoptr(Settings) settings = settings_of(store, attempt);
    if (settings->unmasked)
        return wy_fail_null(error, WY_ERROR_DENIED,
                            "this log is older than the masking of secrets, so it needs a "
                            "maintainer's token; `wheelyard logs` on the coordinator shows it");
    int64_t start = MAX(offset - WY_MAX_SECRET_PIECE_BYTES, 0);
    GString *log = wy_store_read_log(store, attempt, start);
    g_autoptr(GPtrArray) secrets = secrets_of(settings, &settings->environment);
    wy_secrets_mask(secrets, log->str, log->len);
    if (log->len >= WY_MAX_CHUNK_BYTES)
        g_string_truncate(log, log->len - WY_MAX_SECRET_PIECE_BYTES);
    return g_string_erase(log, 0, MIN(offset - start, (gssize)log->len));
}
