#include "wheelyard/worker/agent.h"

#include "active_attempts.h"
#include "wheelyard/util/base/log.h"
#include "wheelyard/util/net/token.h"

#define TICK_MS 200
#define FIRST_RETRY_MS 250
#define LAST_RETRY_MS 10000
#define UPDATE_MS 5000
#define GC_MS 600000

struct WyAgent {
    WyActiveAttempts attempts;
    WyDial dial; /* with no `done`, there is nowhere to dial */
    char *refusal;
    bool welcomed;

    uv_timer_t tick, retry;
    uint64_t retry_ms, busy_at, next_update, next_gc;
    WyChild *gc;
};

/* The connection. */

/* A token's pin has proved the coordinator, and the one of a `build` is this process. */
static bool is_trusted(const WyAgent *agent)
{
    return agent->dial.token || !agent->dial.done || wy_link_peer_is_own(agent->attempts.link);
}

static void on_message(void *context, const WyMessage *message)
{
    WyAgent *agent = context;
    if (message->type == WY_MESSAGE_WELCOME && !is_trusted(agent)) {
        wy_set(&agent->refusal, "another user listens on that port, and its jobs would run as "
                                "this one; to work for it, give a token");
        wy_link_close(agent->attempts.link, agent->refusal);
    } else if (message->type == WY_MESSAGE_WELCOME) {
        wy_active_attempts_set_farm(&agent->attempts, message->farm);
        agent->retry_ms = FIRST_RETRY_MS;
        agent->welcomed = true;
        wy_log("joined the farm as %s", agent->attempts.workspace->capabilities->name);
    } else if (message->type == WY_MESSAGE_REFUSE) {
        const char *why = message->text ? message->text : "refused";
        wy_set(&agent->refusal, message->final ? why : NULL);
        wy_link_close(agent->attempts.link, why);
    } else if (agent->welcomed) {
        wy_active_attempts_handle(&agent->attempts, message);
    }
}

static char *on_locate(void *agent, int64_t attempt, const char *sha256)
{
    return wy_active_attempts_locate(&((WyAgent *)agent)->attempts, attempt, sha256);
}

static void on_pulled(void *agent, int64_t attempt, const GError *problem)
{
    wy_active_attempts_pulled(&((WyAgent *)agent)->attempts, attempt, problem);
}

static void dial(uv_timer_t *retry);

/* A worker with attempts keeps trying even after a refusal, as the coordinator may be fixed. */
static void on_closed(void *context, const char *why)
{
    WyAgent *agent = context;
    g_autofree char *refusal = g_steal_pointer(&agent->refusal);
    agent->welcomed = false;
    wy_active_attempts_disconnect(&agent->attempts);
    if (!agent->dial.done)
        return;
    if ((refusal || g_str_equal(why, WY_TLS_WRONG_KEY)) && agent->attempts.all->len == 0) {
        g_autoptr(GError) error =
            g_error_new(WY_ERROR, WY_ERROR_DENIED, "cannot join the coordinator: %s", why);
        agent->dial.done(agent->dial.context, error);
        return;
    }
    /* At random, or a farm's workers would all come back in the same instant. */
    wy_log("no connection to the coordinator: %s; trying again", why);
    uv_timer_start(&agent->retry, dial,
                   agent->retry_ms * (uint64_t)g_random_int_range(50, 100) / 100, 0);
    agent->retry_ms = MIN(agent->retry_ms * 2, LAST_RETRY_MS);
}

static WyLink *new_link(WyAgent *agent)
{
    static const WyLinkHandlers handlers = {on_message, on_locate, on_pulled, on_closed};
    return agent->attempts.link = wy_link_new(agent->attempts.loop, &handlers, agent);
}

static void say_hello(WyAgent *agent)
{
    const WyActiveAttempts *attempts = &agent->attempts;
    g_autoptr(GPtrArray) held = wy_active_attempts_numbers(attempts);
    wy_workspace_list_warm(attempts->workspace);
    wy_link_send(attempts->link,
                 &(WyMessage){WY_MESSAGE_HELLO, WY_PROTOCOL_VERSION, .farm = attempts->farm,
                              .token = (char *)agent->dial.token,
                              .offer = attempts->workspace->capabilities, .held = held});
}

static void dial(uv_timer_t *retry)
{
    WyAgent *agent = retry->data;
    g_autofree char *pin = wy_token_pin(agent->dial.token);
    wy_link_connect(new_link(agent), (const struct sockaddr *)&agent->dial.address, pin);
    say_hello(agent);
}

void wy_agent_dial(WyAgent *agent, const WyDial *how)
{
    agent->dial = *how;
    dial(&agent->retry);
}

void wy_agent_adopt(WyAgent *agent, uv_os_sock_t socket)
{
    wy_link_adopt(new_link(agent), socket);
    say_hello(agent);
}

/* Periodic work. */

static void update_capabilities(WyAgent *agent)
{
    WyCapabilities *capabilities = agent->attempts.workspace->capabilities;
    int64_t disk = wy_attempt_free_disk(agent->attempts.workspace->folder);
    bool matters = (disk < WY_MIN_DISK_BYTES) != (capabilities->disk < WY_MIN_DISK_BYTES) ||
                   ABS(disk - capabilities->disk) > capabilities->disk / 8;
    if (!agent->welcomed)
        return;
    matters |= wy_workspace_list_warm(agent->attempts.workspace);
    if (!matters)
        return;
    capabilities->disk = disk;
    wy_link_send(agent->attempts.link,
                 &(WyMessage){WY_MESSAGE_CAPABILITIES, .offer = capabilities});
}

void wy_agent_wind_down(WyAgent *agent)
{
    WyCapabilities *capabilities = agent->attempts.workspace->capabilities;
    capabilities->ending = true;
    if (agent->attempts.link)
        wy_link_send(agent->attempts.link,
                     &(WyMessage){WY_MESSAGE_CAPABILITIES, .offer = capabilities});
}

static void on_gc_exited(const char *how, void *agent)
{
    ((WyAgent *)agent)->gc = NULL;
}

static void start_gc(WyAgent *agent)
{
    const WyWorkspace *workspace = agent->attempts.workspace;
    g_autofree char *log = wy_system_cache_path("gc.log");
    g_autoptr(GPtrArray) argv = wy_strings_of(workspace->program, "gc");
    wy_strings_addf(argv, "--max-size=%.9fG", (double)workspace->config->max_cache / WY_GIB);
    remove(log);
    g_autoptr(GHashTable) env = wy_environment_for(WY_FOR_SELF);
    agent->gc = wy_child_start(agent->attempts.loop, &(WyCommand){argv, env}, log, on_gc_exited,
                               agent, NULL);
}

static bool is_due(uint64_t *next, uint64_t now, uint64_t period)
{
    bool due = now >= *next;
    *next = due ? now + period : *next;
    return due;
}

static void on_tick(uv_timer_t *tick)
{
    WyAgent *agent = tick->data;
    const WyWorkerConfig *config = agent->attempts.workspace->config;
    uint64_t now = uv_now(tick->loop);
    wy_active_attempts_report(&agent->attempts);
    if (is_due(&agent->next_update, now, UPDATE_MS))
        update_capabilities(agent);
    if (!agent->dial.done)
        return;

    if (config->max_cache && !agent->gc && is_due(&agent->next_gc, now, GC_MS))
        start_gc(agent);
    if (agent->attempts.all->len)
        agent->busy_at = now;
    else if (agent->attempts.workspace->capabilities->ending ||
             (config->idle_exit && now - agent->busy_at > (uint64_t)config->idle_exit * 1000))
        agent->dial.done(agent->dial.context, NULL);
}

WyAgent *wy_agent_new(uv_loop_t *loop, WyWorkerConfig *config, GError **error)
{
    const char *name = config->name ? config->name : "w";
    g_autofree char *stem =
        wy_substitute("[^A-Za-z0-9-]", config->coordinator ? name : "build", "_");
    WyWorkspace *workspace = wy_workspace_open(config, stem, error);
    if (!workspace)
        return NULL;

    uv_update_time(loop);
    WyAgent *agent = g_new(WyAgent, 1);
    *agent = (WyAgent){{loop, workspace, .all = g_ptr_array_new()},
                       .retry_ms = FIRST_RETRY_MS,
                       .busy_at = uv_now(loop)};
    wy_active_attempts_recover(&agent->attempts);
    uv_timer_init(loop, &agent->tick);
    uv_timer_init(loop, &agent->retry);
    agent->tick.data = agent->retry.data = agent;
    uv_timer_start(&agent->tick, on_tick, TICK_MS, TICK_MS);
    return agent;
}

void wy_agent_stop(WyAgent *agent)
{
    WyLink *link = agent->attempts.link;
    bool may_restart = agent->dial.done && !agent->attempts.workspace->capabilities->ending;
    bool comes_back = wy_active_attempts_release(&agent->attempts, may_restart);
    agent->dial.done = NULL;
    if (agent->welcomed && !comes_back)
        wy_link_send(link, &(WyMessage){WY_MESSAGE_GOODBYE});
    if (link)
        wy_link_close(link, "the worker is stopping");
    if (agent->gc)
        wy_child_kill(agent->gc);
    uv_close((uv_handle_t *)&agent->tick, NULL);
    uv_close((uv_handle_t *)&agent->retry, NULL);
}

void wy_agent_free(WyAgent *agent)
{
    wy_workspace_close(agent->attempts.workspace);
    g_ptr_array_unref(agent->attempts.all);
    g_free(agent->attempts.farm);
    g_free(agent);
}
