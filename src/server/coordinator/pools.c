/* What the pools know of the coordinator. */
#include "private.h"

static bool is_well(void *c)
{
    return wy_coordinator_check(c);
}

static bool is_connected(void *c, const char *worker)
{
    return wy_workers_link(c, worker);
}

/* Its jobs need not wait for their leases to run out. */
static void on_retired(void *c, const char *worker, bool evicted)
{
    wy_coordinator_step(
        c, &(WyEvent){WY_EVENT_LEAVE, .worker = worker, .for_good = true, .hands_over = evicted});
    wy_workers_review(c, &(WyApiChange){.revoked = worker});
}

void wy_coordinator_start_pools(WyCoordinator *c)
{
    const WyPoolHost host = {.loop = c->loop,
                             .store = c->store,
                             .scheduler = c->dispatcher.sched,
                             .farm = c->farm,
                             .program = c->options.program,
                             .address = c->live.workers,
                             .pin = wy_identity_pin(c->identity),
                             .is_well = is_well,
                             .is_connected = is_connected,
                             .retired = on_retired,
                             .context = c};
    c->pools = wy_pools_start(&host, c->config->pools, c->live.pools);
    wy_server_refresh(c->server);
}
