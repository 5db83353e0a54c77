/* The attempts that a worker holds, each from its order until the coordinator drops it. */
#pragma once

#include "wheelyard/protocol/connection.h"
#include "workspace.h"

typedef struct {
    uv_loop_t *loop;
    WyWorkspace *workspace;
    WyLink *link; /* NULL between connections */
    char *farm;   /* whose attempts these are */
    GPtrArray *all;
} WyHoldings;

/* Takes up the results that the folder's last worker had not delivered, and clears the rest. */
void wy_holdings_recover(WyHoldings *holdings);
/* Drops everything if the farm is another. */
void wy_holdings_set_farm(WyHoldings *holdings, const char *farm);
/* Their numbers, in decimal. */
GPtrArray *wy_holdings_numbers(const WyHoldings *holdings);

/* Takes a start, a resume or a drop. */
void wy_holdings_obey(WyHoldings *holdings, const WyMessage *message);
char *wy_holdings_locate(const WyHoldings *holdings, int64_t attempt, const char *sha256);
void wy_holdings_pulled(WyHoldings *holdings, int64_t attempt, const GError *problem);
/* Sends what the coordinator lacks: each log, and after all of it the result. */
void wy_holdings_report(WyHoldings *holdings);
void wy_holdings_disconnect(WyHoldings *holdings);

/* Drops all, but leaves results on the disk if told to. Returns whether it left any. */
bool wy_holdings_release(WyHoldings *holdings, bool keep_results);
