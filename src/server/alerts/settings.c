#include "wheelyard/server/alerts/settings.h"

#include "wheelyard/server/db/workers.h"

const char *const wy_alert_event_names[] = {"release_ended", "target_behind", "worker_lost", NULL};
static const char *const format_names[] = {"json", "slack", NULL};

static char *parse_name(const char *text, GError **error)
{
    return wy_name_is_valid(text)
               ? g_strdup(text)
               : wy_fail_null(error, WY_ERROR_INPUT, "a webhook's name is " WY_NAME_RULE);
}

bool wy_webhook_url_is_valid(const char *url)
{
    return wy_matches("(?i)^https?://[^\\s/?#]\\S*\\z", url);
}

static char *parse_url(const char *text, GError **error)
{
    return wy_webhook_url_is_valid(text) || wy_matches("^(env:\\s*\\w+\\z|file:(?!//).)", text)
               ? g_strdup(text)
               : wy_fail_null(error, WY_ERROR_INPUT,
                              "give a URL that starts with https:// or http://, or env:VARIABLE "
                              "or file:PATH to read one from");
}

static char *parse_event(const char *text, GError **error)
{
    int event = wy_enum_find(wy_alert_event_names, text);
    if (event >= 0)
        return g_strdup(wy_alert_event_names[event]);
    g_autoptr(GPtrArray) names = wy_strings_from(wy_alert_event_names);
    g_autofree char *hint = wy_text_suggest(text, names);
    return wy_fail_null(error, WY_ERROR_INPUT, "unknown event \"%s\"; %s", text, hint);
}

static char *parse_project_pattern(const char *text, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return wy_substitute("[-_.]+", lower, "-");
}

static const WyField wy_webhook_fields[] = {
    WY_FIELD_WITH(WyWebhook, name, .required = true, .parse = parse_name),
    WY_FIELD_WITH(WyWebhook, url, .required = true, .parse = parse_url),
    WY_ENUM(WyWebhook, format, format_names),
    WY_FIELD_WITH(WyWebhook, events, .parse = parse_event),
    WY_FIELD_WITH(WyWebhook, projects, .parse = parse_project_pattern),
    WY_FIELD(WyWebhook, failures_only),
    {0},
};
WY_DEFINE_RECORD(WyWebhook, wy_webhook);

static const WyField wy_alert_settings_fields[] = {
    WY_RECORDS(WyAlertSettings, webhooks, wy_webhook_type),
    WY_FIELD_WITH(WyAlertSettings, worker_lost_after, .parse_int = wy_text_parse_duration),
    WY_FIELD_WITH(WyAlertSettings, target_behind_after, .parse_int = wy_text_parse_duration),
    {0},
};
WY_DEFINE_RECORD(WyAlertSettings, wy_alert_settings);

bool wy_alert_settings_check(const WyAlertSettings *settings, const WyYaml *section, GError **error)
{
    if (!settings)
        return true;
    const WyYaml *list = wy_yaml_get(section, "webhooks");
    if (settings->webhooks->len > WY_MAX_WEBHOOKS)
        return wy_yaml_fail(list, error, "there are more than %d webhooks", WY_MAX_WEBHOOKS);
    g_autoptr(GPtrArray) names = wy_strings_new();
    WY_EACH (const WyWebhook, webhook, settings->webhooks)
        if (!wy_strings_add_once(names, webhook->name))
            return wy_yaml_fail(wy_yaml_item(list, webhook_index), error,
                                "there is already a webhook called %s", webhook->name);
    return true;
}
