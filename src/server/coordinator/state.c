/* What every part of the coordinator uses: its health, its queue of results and its workers. */
#include "private.h"

void wy_coordinator_halt(WyCoordinator *c, const GError *error)
{
    bool first = !c->halted;
    c->halted = true;
    if (first)
        c->options.failed(c->options.context, error);
}

bool wy_coordinator_check(WyCoordinator *c)
{
    g_autoptr(GError) error = NULL;
    if (!wy_store_check(c->store, &error))
        wy_coordinator_halt(c, error);
    return !c->halted;
}

void wy_coordinator_queue_result(WyCoordinator *c, const char *worker, int64_t attempt,
                                 WyResult *result)
{
    WyQueuedResult *queued = g_new(WyQueuedResult, 1);
    *queued = (WyQueuedResult){.worker = g_strdup(worker), .attempt = attempt, .result = result};
    g_queue_push_tail(&c->results, queued);
}

void wy_queued_result_free(void *pointer)
{
    WyQueuedResult *queued = pointer;
    wy_result_free(queued->result);
    g_free(queued->worker);
    g_free(queued);
}

WyLink *wy_workers_link(const WyCoordinator *c, const char *worker)
{
    const WyPeer *peer = g_hash_table_lookup(c->peers, worker);
    return peer ? peer->link : NULL;
}

void wy_workers_send(WyCoordinator *c, const char *worker, const WyMessage *message)
{
    WyLink *link = wy_workers_link(c, worker);
    if (link)
        wy_link_send(link, message);
}
