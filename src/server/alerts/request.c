/* One request to a webhook: its body, and the child that sends it. */
#include "private.h"

#include "wheelyard/server/publish/credentials.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/net/http.h"
#include "wheelyard/util/os/process.h"

#include <glib/gstdio.h>

#define REQUEST "request.json"
#define OUTCOME "outcome.json"

typedef struct {
    char *url; /* as in WyWebhook */
    char *body;
} Request;
WY_DECLARE_RECORD(Request, alert_request);
static const WyField alert_request_fields[] = {
    WY_FIELD(Request, url), WY_FIELD(Request, body), {0}};
WY_DEFINE_RECORD(Request, alert_request);

/* A reason quotes a build, which must not be able to write a link or call a whole channel. */
static json_t *slack_body(const WyAlert *alert)
{
    g_autoptr(GString) text = g_string_new(alert->text);
    g_string_replace(text, "&", "&amp;", 0);
    g_string_replace(text, "<", "&lt;", 0);
    g_string_replace(text, ">", "&gt;", 0);
    return json_pack("{so sb}", "text", wy_json_string(text->str), "mrkdwn", false);
}

static json_t *json_body(const WyAlert *alert, const char *farm)
{
    json_t *body = json_pack("{ss ss ss sI so}", "id", alert->uuid, "farm", farm, "event",
                             wy_alert_event_names[alert->event], "created_at", alert->created_at,
                             "text", wy_json_string(alert->text));
    json_object_update_new(body, json_loads(alert->details, 0, NULL));
    return body;
}

/* The request may hold the URL itself, so the folder is closed to others. */
bool wy_alert_request_write(const char *folder, const WyWebhook *webhook, const WyAlert *alert,
                            const char *farm, GError **error)
{
    g_autoptr(json_t) json =
        webhook->format == WY_ALERT_SLACK ? slack_body(alert) : json_body(alert, farm);
    g_autofree char *body = wy_json_text(json);
    g_autofree char *path = wy_path(folder, REQUEST);
    return (g_mkdir(folder, 0700) == 0 || wy_fail_errno(error, "make", folder)) &&
           wy_record_save(&alert_request_type, &(Request){webhook->url, body}, path, error);
}

WyAlertOutcome *wy_alert_request_outcome(const char *folder)
{
    g_autofree char *path = wy_path(folder, OUTCOME);
    return wy_record_load(&wy_alert_outcome_type, path, NULL);
}

/* The child's side. */

/* Any part of a webhook's URL may be its secret, even the host. */
static char *without_url(const char *message, const char *url)
{
    g_autofree char *host =
        wy_capture("^\\w+://(?:[^/?#]*@)?\\[?([^/?#\\]]*?)\\]?(?::\\d+)?(?:[/?#]|$)", url);
    g_autofree char *text = wy_substitute("\\w+://\\S*?(?=:?(?:\\s|$))", message, "its URL");
    if (host && *host)
        wy_take(&text, wy_replace(text, host, "its host"));
    return wy_text_one_line(text);
}

/* A reply may quote the request, so only its status is kept. */
static void judge_reply(const WyHttpReply *reply, WyAlertOutcome *outcome)
{
    if (reply->status / 100 == 2)
        return;
    outcome->problem = g_strdup_printf("it answered with status %ld", reply->status);
    outcome->hopeless = reply->status == 400 || reply->status == 413 || reply->status == 422;
    outcome->retry_after_s = reply->retry_after_s;
}

static void send_request(const Request *request, WyAlertOutcome *outcome)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *url = NULL;
    if (!wy_secret_read("url", request->url, &url, &error)) {
        outcome->problem = wy_text_one_line(error->message);
        return;
    }
    if (!wy_webhook_url_is_valid(url)) {
        outcome->problem = g_strdup("its URL does not start with https:// or http://");
        return;
    }
    g_autoptr(WyHttpReply) reply =
        wy_http_send(&(WyHttpRequest){.method = "POST", .url = url, .json = request->body}, &error);
    if (reply)
        judge_reply(reply, outcome);
    else
        outcome->problem = without_url(error->message, url);
}

bool wy_alerter_child_main(const char *folder, GError **error)
{
    wy_process_follow_parent();
    g_autofree char *request_path = wy_path(folder, REQUEST);
    g_autofree char *outcome_path = wy_path(folder, OUTCOME);
    g_autoptr(Request) request = wy_record_load(&alert_request_type, request_path, error);
    g_remove(request_path);
    if (!request)
        return false;
    if (!request->url || !request->body)
        return wy_fail(error, WY_ERROR_INPUT, "%s holds no request", folder);

    g_autoptr(WyAlertOutcome) outcome = wy_alert_outcome_new();
    send_request(request, outcome);
    return wy_record_save(&wy_alert_outcome_type, outcome, outcome_path, error);
}
