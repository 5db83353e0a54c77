#include "wheelyard/worker/agent.h"

#include "stages.h"
#include "wheelyard/base/hash.h"
#include "wheelyard/base/log.h"
#include "wheelyard/os/system.h"
#include "wheelyard/os/tree.h"

#include <inttypes.h>

#define TICK_MS 200
#define FIRST_RETRY_MS 250
#define LAST_RETRY_MS 10000

/* An attempt, from its order until it is dropped. */
typedef struct {
    WyAgent *agent;
    WyOrder *order;
    char *folder;
    GPtrArray *unfetched; /* the sha256s of its inputs */
    WyChild *child;
    WyResult *result;

    /* What this connection has been told. */
    bool known, reported;
    int64_t log_offset;
} Holding;

struct WyAgent {
    uv_loop_t *loop;
    WyWorkerConfig *config;
    WyOffer *offer;
    char *program, *folder, *farm;
    WyLock *lock;
    GPtrArray *holdings;

    WyLink *link;
    struct sockaddr_storage address; /* with no family, there is nowhere to dial */
    uv_timer_t tick, retry;
    uint64_t retry_ms;
};

static Holding *find(const WyAgent *agent, int64_t attempt)
{
    WY_EACH (Holding, holding, agent->holdings)
        if (holding->order->attempt == attempt)
            return holding;
    return NULL;
}

/* Dropping. A folder may hold a whole environment, so another thread removes it. */

static void remove_folder(uv_work_t *work)
{
    wy_tree_remove(work->data);
}

static void on_folder_removed(uv_work_t *work, int status)
{
    g_free(work->data);
    g_free(work);
}

static void holding_free(Holding *holding)
{
    uv_work_t *work = g_new(uv_work_t, 1);
    work->data = holding->folder;
    uv_queue_work(holding->agent->loop, work, remove_folder, on_folder_removed);
    wy_order_free(holding->order);
    wy_result_free(holding->result);
    g_ptr_array_unref(holding->unfetched);
    g_free(holding);
}

/* A holding with a child is freed when that has exited. */
static void drop(Holding *holding)
{
    WyAgent *agent = holding->agent;
    g_ptr_array_remove(agent->holdings, holding);
    if (agent->link)
        wy_link_forget(agent->link, holding->order->attempt);
    if (holding->child)
        wy_child_kill(holding->child);
    else
        holding_free(holding);
}

static void drop_all(WyAgent *agent)
{
    while (agent->holdings->len)
        drop(agent->holdings->pdata[0]);
}

/* Running. */

/* Sends what the coordinator lacks: the log, and after all of it the result. */
static void report(Holding *holding)
{
    WyLink *link = holding->agent->link;
    int64_t attempt = holding->order->attempt;
    while (link && holding->known && !holding->reported && !wy_link_is_congested(link)) {
        g_autoptr(GString) piece =
            wy_attempt_read_log(holding->folder, holding->log_offset, holding->result);
        if (piece->len == 0) {
            holding->reported = holding->result;
            if (holding->result)
                wy_link_send(link, &(WyMessage){WY_MESSAGE_RESULT, .attempt = attempt,
                                                .result = holding->result});
            return;
        }
        wy_link_send(link,
                     &(WyMessage){WY_MESSAGE_LOG, .attempt = attempt, .offset = holding->log_offset,
                                  .payload = piece->str, .payload_size = piece->len});
        holding->log_offset += (int64_t)piece->len;
    }
}

static void finish(Holding *holding, WyResult *result)
{
    holding->result = result;
    wy_log("attempt %" PRId64 ": %s", holding->order->attempt,
           result->fault ? result->reason : "done");
    report(holding);
}

static void give_up(Holding *holding, const char *problem)
{
    WyResult *result = wy_result_new();
    wy_result_set_fault(result, WY_FAULT_FARM, "%s", problem);
    finish(holding, result);
}

static void on_child_exited(const char *how, void *context)
{
    Holding *holding = context;
    holding->child = NULL;
    if (g_ptr_array_find(holding->agent->holdings, holding, NULL))
        finish(holding, wy_attempt_result(holding->folder, how));
    else
        holding_free(holding);
}

/* Fetches the next input or, when all are here, starts the child. */
static void advance(Holding *holding)
{
    WyAgent *agent = holding->agent;
    if (holding->child || holding->result)
        return;
    const char *sha256 = wy_list_at(holding->unfetched, 0);
    if (sha256) {
        g_autofree char *path = wy_path(holding->folder, WY_WORKER_BLOBS, sha256);
        wy_link_pull(agent->link, holding->order->attempt, sha256, path);
        return;
    }
    g_autoptr(GError) error = NULL;
    holding->child = wy_attempt_spawn(agent->loop, agent->program, holding->folder, on_child_exited,
                                      holding, &error);
    if (error)
        give_up(holding, error->message);
}

static bool prepare(Holding *holding, GError **error)
{
    g_autoptr(GPtrArray) names = wy_map_keys(holding->order->inputs);
    WY_EACH (const char, name, names) {
        const char *sha256 = g_hash_table_lookup(holding->order->inputs, name);
        if (!wy_hash_is_valid(sha256))
            return wy_fail(error, WY_ERROR_INPUT, "the order's input %s has no valid hash", name);
        wy_strings_add_once(holding->unfetched, sha256);
    }
    g_autofree char *blobs = wy_path(holding->folder, WY_WORKER_BLOBS);
    g_autofree char *config = wy_path(holding->folder, WY_WORKER_CONFIG);
    return wy_attempt_prepare(holding->folder, holding->order, error) &&
           wy_folder_make(blobs, error) &&
           wy_record_save(&wy_worker_config_type, holding->agent->config, config, error);
}

static void start(WyAgent *agent, const WyOrder *order)
{
    g_autofree char *name =
        g_strdup_printf("%" PRId64 "-%04x", order->attempt, g_random_int() & 0xffff);
    Holding *holding = g_new(Holding, 1);
    *holding = (Holding){agent, wy_record_copy(&wy_order_type, order), wy_path(agent->folder, name),
                         wy_strings_new(), .known = true};
    g_ptr_array_add(agent->holdings, holding);
    g_autofree char *id = wy_target_id(&order->target);
    wy_log("attempt %" PRId64 ": %s %s %s", order->attempt, wy_stage_names[order->stage],
           order->project, id);

    g_autoptr(GError) error = NULL;
    if (prepare(holding, &error))
        advance(holding);
    else
        give_up(holding, error->message);
}

/* The connection. */

static void on_message(void *context, const WyMessage *message)
{
    WyAgent *agent = context;
    Holding *holding = find(agent, message->attempt);
    if (message->type == WY_MESSAGE_WELCOME) {
        if (!wy_equal(agent->farm, message->farm))
            drop_all(agent);
        wy_set(&agent->farm, message->farm);
        agent->retry_ms = FIRST_RETRY_MS;
        wy_log("joined the farm as %s", agent->offer->name);
    } else if (message->type == WY_MESSAGE_REFUSE) {
        wy_link_close(agent->link, message->text ? message->text : "refused");
    } else if (message->type == WY_MESSAGE_START && message->order && !holding) {
        start(agent, message->order);
    } else if (message->type == WY_MESSAGE_RESUME && holding) {
        holding->known = true;
        holding->reported = false;
        holding->log_offset = message->offset;
        advance(holding);
    } else if (message->type == WY_MESSAGE_DROP && holding) {
        drop(holding);
    }
}

static char *on_locate(void *context, int64_t attempt, const char *sha256)
{
    const Holding *holding = find(context, attempt);
    return holding ? wy_path(holding->folder, WY_WORKER_BLOBS, sha256) : NULL;
}

static void on_pulled(void *context, int64_t attempt, const char *problem)
{
    Holding *holding = find(context, attempt);
    if (problem) {
        give_up(holding, problem);
        return;
    }
    g_ptr_array_remove_index(holding->unfetched, 0);
    advance(holding);
}

static void on_retry(uv_timer_t *retry)
{
    WyAgent *agent = retry->data;
    wy_agent_dial(agent, &agent->address);
}

static void on_closed(void *context, const char *why)
{
    WyAgent *agent = context;
    agent->link = NULL;
    WY_EACH (Holding, holding, agent->holdings)
        holding->known = false;
    if (!agent->address.ss_family)
        return;
    wy_log("no connection to the coordinator: %s; trying again", why);
    uv_timer_start(&agent->retry, on_retry, agent->retry_ms, 0);
    agent->retry_ms = MIN(agent->retry_ms * 2, LAST_RETRY_MS);
}

static const WyLinkHandlers handlers = {on_message, on_locate, on_pulled, on_closed};

static void say_hello(WyAgent *agent)
{
    g_autoptr(GPtrArray) held = wy_strings_new();
    WY_EACH (const Holding, holding, agent->holdings)
        wy_strings_addf(held, "%" PRId64, holding->order->attempt);
    wy_link_send(agent->link,
                 &(WyMessage){WY_MESSAGE_HELLO, WY_PROTOCOL_VERSION, .farm = agent->farm,
                              .offer = agent->offer, .held = held});
}

void wy_agent_dial(WyAgent *agent, const struct sockaddr_storage *address)
{
    agent->address = *address;
    agent->link = wy_link_new(agent->loop, &handlers, agent);
    wy_link_connect(agent->link, (const struct sockaddr *)&agent->address);
    say_hello(agent);
}

void wy_agent_adopt(WyAgent *agent, uv_os_sock_t socket)
{
    agent->link = wy_link_new(agent->loop, &handlers, agent);
    wy_link_adopt(agent->link, socket);
    say_hello(agent);
}

static void on_tick(uv_timer_t *tick)
{
    const WyAgent *agent = tick->data;
    WY_EACH (Holding, holding, agent->holdings)
        report(holding);
}

/* Each worker on a machine takes the first free number, and clears what its last holder left. */
static bool claim_folder(WyAgent *agent, GError **error)
{
    g_autofree char *work = wy_system_cache_path("work");
    if (!wy_folder_make(work, error))
        return false;
    int number = 0;
    while (!agent->lock) {
        wy_setf(&agent->folder, "%s%c%d", work, G_DIR_SEPARATOR, ++number);
        g_autofree char *path = g_strconcat(agent->folder, ".lock", NULL);
        g_autoptr(GError) problem = NULL;
        agent->lock = wy_lock_take(path, false, &problem);
        if (problem && problem->code != WY_ERROR_BUSY) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
    }
    wy_tree_remove(agent->folder);
    if (!agent->offer->name)
        agent->offer->name = number > 1 ? g_strdup_printf("%s-%d", g_get_host_name(), number)
                                        : g_strdup(g_get_host_name());
    return true;
}

WyAgent *wy_agent_new(uv_loop_t *loop, WyWorkerConfig *config, const char *program, GError **error)
{
    g_autoptr(WyAgent) agent = g_new(WyAgent, 1);
    *agent = (WyAgent){loop,
                       config,
                       wy_worker_survey(config, error),
                       g_strdup(program),
                       .holdings = g_ptr_array_new(),
                       .retry_ms = FIRST_RETRY_MS};
    if (!agent->offer || !claim_folder(agent, error))
        return NULL;
    uv_timer_init(loop, &agent->tick);
    uv_timer_init(loop, &agent->retry);
    agent->tick.data = agent->retry.data = agent;
    uv_timer_start(&agent->tick, on_tick, TICK_MS, TICK_MS);
    return g_steal_pointer(&agent);
}

void wy_agent_stop(WyAgent *agent)
{
    agent->address.ss_family = 0;
    drop_all(agent);
    if (agent->link)
        wy_link_close(agent->link, "the worker is stopping");
    uv_close((uv_handle_t *)&agent->tick, NULL);
    uv_close((uv_handle_t *)&agent->retry, NULL);
}

void wy_agent_free(WyAgent *agent)
{
    wy_worker_config_free(agent->config);
    wy_offer_free(agent->offer);
    g_clear_pointer(&agent->lock, wy_lock_release);
    g_ptr_array_unref(agent->holdings);
    g_free(agent->program);
    g_free(agent->folder);
    g_free(agent->farm);
    g_free(agent);
}
