#include "active_attempts.h"

#include "wheelyard/build/runner/stage_context.h"
#include "wheelyard/protocol/secrets.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/base/log.h"
#include "wheelyard/util/os/tree.h"

#include <inttypes.h>

typedef struct {
    WyHoldings *owner;
    WyOrder *order;
    char *folder;
    GPtrArray *unfetched; /* the sha256s of its inputs */
    WyRun *run;
    WyResult *result;

    /* What this connection has been told. */
    bool known, reported;
    int64_t log_offset;
} Holding;

static Holding *find(const WyHoldings *holdings, int64_t attempt)
{
    WY_EACH (Holding, holding, holdings->all)
        if (holding->order->attempt == attempt)
            return holding;
    return NULL;
}

/* Takes the order and the folder. */
static Holding *add(WyHoldings *holdings, WyOrder *order, char *folder)
{
    Holding *holding = g_new(Holding, 1);
    *holding = (Holding){holdings, order, folder, wy_strings_new()};
    g_ptr_array_add(holdings->all, holding);
    return holding;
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
    if (holding->folder) {
        uv_work_t *work = g_new(uv_work_t, 1);
        work->data = holding->folder;
        uv_queue_work(holding->owner->loop, work, remove_folder, on_folder_removed);
    }
    wy_order_free(holding->order);
    wy_result_free(holding->result);
    g_ptr_array_unref(holding->unfetched);
    g_free(holding);
}

/* One that is running is freed when that has ended. */
static void drop(Holding *holding)
{
    g_ptr_array_remove(holding->owner->all, holding);
    if (holding->owner->link)
        wy_link_forget(holding->owner->link, holding->order->attempt);
    if (holding->run)
        wy_run_kill(holding->run);
    else
        holding_free(holding);
}

bool wy_holdings_release(WyHoldings *holdings, bool keep_results)
{
    bool kept = false;
    while (holdings->all->len) {
        Holding *holding = holdings->all->pdata[0];
        if (keep_results && holding->result && !holding->result->fault) {
            g_clear_pointer(&holding->folder, g_free);
            kept = true;
        }
        drop(holding);
    }
    return kept;
}

/* Running. */

static void report(Holding *holding)
{
    WyLink *link = holding->owner->link;
    int64_t attempt = holding->order->attempt;
    while (link && holding->known && !holding->reported && !wy_link_is_congested(link)) {
        g_autoptr(GString) piece =
            wy_attempt_read_log(holding->folder, holding->log_offset, holding->result,
                                holding->owner->workspace->secrets);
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

static void on_ended(WyResult *result, void *context)
{
    Holding *holding = context;
    holding->run = NULL;
    holding->result = result;
    if (!g_ptr_array_find(holding->owner->all, holding, NULL)) {
        holding_free(holding);
        return;
    }
    /* The worker's own output may be a CI job's, which is as public as the farm's pages. */
    g_autoptr(GPtrArray) secrets = wy_strings_new();
    wy_secrets_add_map(secrets, holding->order->recipe.build.env);
    wy_secrets_mask_result(secrets, result);
    wy_log("attempt %" PRId64 ": %s", holding->order->attempt,
           result->fault ? result->reason : "done");
    report(holding);
}

static void give_up(Holding *holding, const GError *problem)
{
    WyResult *result = wy_result_new();
    wy_result_set_fault(result, WY_FAULT_FARM, "%s", problem->message);
    on_ended(result, holding);
}

/* Fetches the next input or, when all are here, starts the child. */
static void advance(Holding *holding)
{
    const WyHoldings *owner = holding->owner;
    if (holding->run || holding->result)
        return;
    const char *sha256 = wy_list_at(holding->unfetched, 0);
    if (sha256) {
        g_autofree char *path = wy_path(holding->folder, WY_WORKER_BLOBS, sha256);
        wy_link_pull(owner->link, holding->order->attempt, sha256, path);
        return;
    }
    g_autoptr(GError) error = NULL;
    holding->run = wy_run_start(owner->loop, owner->workspace, holding->folder, holding->order,
                                on_ended, holding, &error);
    if (error)
        give_up(holding, error);
}

static char *farm_path(const char *folder)
{
    return wy_path(folder, "farm");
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
    g_autofree char *farm = farm_path(holding->folder);
    return wy_workspace_prepare(holding->owner->workspace, holding->folder, holding->order,
                                error) &&
           wy_file_write(farm, holding->owner->farm, -1, error);
}

static void start(WyHoldings *holdings, const WyOrder *order)
{
    g_autofree char *name =
        g_strdup_printf("%" PRId64 "-%04x", order->attempt, g_random_int() & 0xffff);
    Holding *holding = add(holdings, wy_record_copy(&wy_order_type, order),
                           wy_path(holdings->workspace->folder, name));
    holding->known = true;
    g_autofree char *id = wy_target_id(&order->target);
    wy_log("attempt %" PRId64 ": %s %s %s", order->attempt, wy_stage_names[order->stage],
           order->project, id);

    g_autoptr(GError) error = NULL;
    if (prepare(holding, &error))
        advance(holding);
    else
        give_up(holding, error);
}

void wy_holdings_obey(WyHoldings *holdings, const WyMessage *message)
{
    Holding *holding = find(holdings, message->attempt);
    if (message->type == WY_MESSAGE_START && message->order && holdings->farm && !holding) {
        start(holdings, message->order);
    } else if (message->type == WY_MESSAGE_RESUME && holding) {
        holding->known = true;
        holding->reported = false;
        holding->log_offset = message->offset;
        advance(holding);
    } else if (message->type == WY_MESSAGE_DROP && holding) {
        drop(holding);
    }
}

char *wy_holdings_locate(const WyHoldings *holdings, int64_t attempt, const char *sha256)
{
    const Holding *holding = find(holdings, attempt);
    return holding ? wy_path(holding->folder, WY_WORKER_BLOBS, sha256) : NULL;
}

void wy_holdings_pulled(WyHoldings *holdings, int64_t attempt, const GError *problem)
{
    Holding *holding = find(holdings, attempt);
    if (problem) {
        give_up(holding, problem);
        return;
    }
    g_ptr_array_remove_index(holding->unfetched, 0);
    advance(holding);
}

void wy_holdings_report(WyHoldings *holdings)
{
    WY_EACH (Holding, holding, holdings->all)
        report(holding);
}

/* From one connection, or one start of the worker, to the next. */

void wy_holdings_disconnect(WyHoldings *holdings)
{
    holdings->link = NULL;
    WY_EACH (Holding, holding, holdings->all)
        holding->known = false;
}

void wy_holdings_set_farm(WyHoldings *holdings, const char *farm)
{
    if (!wy_equal(holdings->farm, farm))
        wy_holdings_release(holdings, false);
    wy_set(&holdings->farm, farm);
}

GPtrArray *wy_holdings_numbers(const WyHoldings *holdings)
{
    GPtrArray *numbers = wy_strings_new();
    WY_EACH (const Holding, holding, holdings->all)
        wy_strings_addf(numbers, "%" PRId64, holding->order->attempt);
    return numbers;
}

static bool recover(WyHoldings *holdings, const char *folder)
{
    g_autofree char *order_path = wy_path(folder, "order.json");
    g_autofree char *path = farm_path(folder);
    g_autoptr(GString) farm = wy_file_read(path, WY_KIB, NULL);
    g_autoptr(WyOrder) order = wy_record_load(&wy_order_type, order_path, NULL);
    g_autoptr(WyResult) result = wy_attempt_result(folder, NULL);
    if (!farm || !order || result->fault ||
        (holdings->farm && !wy_equal(holdings->farm, farm->str)))
        return false;
    wy_set(&holdings->farm, farm->str);
    wy_workspace_mask(holdings->workspace, result);
    add(holdings, g_steal_pointer(&order), g_strdup(folder))->result = g_steal_pointer(&result);
    return true;
}

void wy_holdings_recover(WyHoldings *holdings)
{
    g_autoptr(GPtrArray) names = wy_folder_list(holdings->workspace->folder);
    WY_EACH (const char, name, names) {
        g_autofree char *folder = wy_path(holdings->workspace->folder, name);
        if (g_ascii_isdigit(*name) && !recover(holdings, folder))
            wy_tree_remove(folder);
    }
}
