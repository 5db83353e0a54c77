/* The attempts that a worker has, each from its start message until the coordinator drops it. */
#pragma once

#include "wheelyard/build/results/relay.h"
#include "wheelyard/protocol/connection.h"
#include "workspace.h"

typedef struct {
    uv_loop_t *loop;
    WyWorkspace *workspace;
    WyLink *link; /* NULL between connections */
    char *farm;   /* whose attempts these are */
    GPtrArray *all;
} WyActiveAttempts;

/* Takes up the results that the folder's last worker had not reported, and clears the rest. */
void wy_active_attempts_recover(WyActiveAttempts *attempts);
/* Drops everything if the farm is another. */
void wy_active_attempts_set_farm(WyActiveAttempts *attempts, const char *farm);
/* Their numbers, in decimal. */
GPtrArray *wy_active_attempts_numbers(const WyActiveAttempts *attempts);

/* Takes a start, a resume, a drop, or a reply of the farm's cache. */
void wy_active_attempts_handle(WyActiveAttempts *attempts, const WyMessage *message);
char *wy_active_attempts_locate(const WyActiveAttempts *attempts, int64_t attempt,
                                const char *sha256);
void wy_active_attempts_pulled(WyActiveAttempts *attempts, int64_t attempt, const GError *problem);
/* Sends what the coordinator lacks: each log, and after all of it the result. */
void wy_active_attempts_report(WyActiveAttempts *attempts);
void wy_active_attempts_disconnect(WyActiveAttempts *attempts);

/* Drops all, but leaves results on the disk if told to. Returns whether it left any. */
bool wy_active_attempts_release(WyActiveAttempts *attempts, bool keep_results);
