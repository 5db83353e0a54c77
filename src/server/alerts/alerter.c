/* Each webhook has at most one request under way, so a slow one delays no other. */
#include "private.h"

#include "wheelyard/build/runner/supervisor.h"
#include "wheelyard/server/publish/credentials.h"
#include "wheelyard/util/base/file.h"
#include "wheelyard/util/base/log.h"
#include "wheelyard/util/os/tree.h"

#define REQUEST_TIMEOUT_S 60

typedef struct {
    const WyWebhook *webhook;

    /* While it has a request. */
    char *folder;
    WySupervisor *child;
    int64_t alert;
    char *problem; /* why the child may have left no outcome */
} Sender;

struct WyAlerter {
    uv_loop_t *loop;
    WyStore *store;
    const WyAlertSettings *settings;
    const char *program;
    char *farm;
    int64_t started_at;
    GPtrArray *senders;
};

static void sender_reset(Sender *sender)
{
    if (sender->folder)
        wy_tree_remove(sender->folder);
    g_free(sender->folder);
    g_free(sender->problem);
    *sender = (Sender){sender->webhook};
}

static void sender_free(void *sender)
{
    sender_reset(sender);
    g_free(sender);
}

WyAlerter *wy_alerter_start(uv_loop_t *loop, WyStore *store, const WyAlertSettings *settings,
                            const char *program, GError **error)
{
    g_autoptr(GPtrArray) webhooks =
        settings ? g_ptr_array_ref(settings->webhooks) : g_ptr_array_new();
    wy_store_begin(store);
    wy_alert_queue_configure(store, webhooks);
    if (!wy_store_commit(store, error))
        return NULL;

    WyAlerter *alerter = g_new(WyAlerter, 1);
    *alerter = (WyAlerter){.loop = loop,
                           .store = store,
                           .settings = settings,
                           .program = program,
                           .farm = wy_store_farm(store),
                           .started_at = wy_store_now(),
                           .senders = g_ptr_array_new_with_free_func(sender_free)};
    WY_EACH (const WyWebhook, webhook, webhooks)
        g_ptr_array_add(alerter->senders, g_memdup2(&(Sender){webhook}, sizeof(Sender)));
    return alerter;
}

static void on_exited(const char *how, bool timed_out, void *context)
{
    Sender *sender = context;
    sender->child = NULL;
    if (timed_out)
        wy_setf(&sender->problem, "it gave no answer in %d s", REQUEST_TIMEOUT_S);
    else
        wy_setf(&sender->problem, "the process that calls it %s", how ? how : "left no result");
}

static void begin_request(WyAlerter *alerter, Sender *sender, const WyAlert *alert)
{
    sender->alert = alert->id;
    sender->folder = wy_store_scratch_path(alerter->store);
    g_autofree char *log = wy_path(sender->folder, "log");
    g_autoptr(GPtrArray) argv = wy_strings_of(alerter->program, "alert", sender->folder);
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_SELF | WY_FOR_NETWORK);
    g_autofree char *variable = wy_secret_variable(sender->webhook->url);
    if (variable)
        wy_environment_pass(env, variable);

    const WySupervision options = {.argv = argv,
                                   .env = env,
                                   .log = log,
                                   .timeout_s = REQUEST_TIMEOUT_S,
                                   .exited = on_exited,
                                   .context = sender};
    g_autoptr(GError) error = NULL;
    if (wy_alert_request_write(sender->folder, sender->webhook, alert, alerter->farm, &error))
        sender->child = wy_supervisor_start(alerter->loop, &options, &error);
    if (error)
        wy_set(&sender->problem, error->message);
}

static void end_request(WyAlerter *alerter, Sender *sender)
{
    const char *name = sender->webhook->name;
    g_autoptr(WyAlertOutcome) left = wy_alert_request_outcome(sender->folder);
    const WyAlertOutcome *outcome = left ? left : &(WyAlertOutcome){sender->problem};
    wy_alert_queue_settle(alerter->store, name, sender->alert, outcome);
    if (outcome->problem)
        wy_log("webhook %s: %s, so the alert %s", name, outcome->problem,
               outcome->hopeless ? "is dropped" : "waits");
    sender_reset(sender);
}

void wy_alerter_tick(WyAlerter *alerter)
{
    if (alerter->senders->len == 0)
        return;
    GError *error = NULL;
    wy_store_begin(alerter->store);
    WY_EACH (Sender, sender, alerter->senders)
        if (sender->folder && !sender->child)
            end_request(alerter, sender);
    wy_alert_events_collect(alerter->store, alerter->settings, alerter->started_at);
    if (!wy_store_commit(alerter->store, &error)) {
        wy_store_fail(alerter->store, error);
        return;
    }

    WY_EACH (Sender, sender, alerter->senders) {
        g_autoptr(WyAlert) alert =
            sender->folder ? NULL : wy_alert_queue_next(alerter->store, sender->webhook->name);
        if (alert)
            begin_request(alerter, sender, alert);
    }
}

void wy_alerter_stop(WyAlerter *alerter)
{
    WY_EACH (Sender, sender, alerter->senders)
        wy_supervisor_kill(sender->child);
}

void wy_alerter_free(WyAlerter *alerter)
{
    g_ptr_array_unref(alerter->senders);
    g_free(alerter->farm);
    g_free(alerter);
}
