/*
 * A worker on an event loop: it takes jobs, runs each in a child, and reports. It keeps building
 * without a connection, and keeps each result until the coordinator drops it (I4).
 */
#pragma once

#include "wheelyard/build/runner/worker_config.h"
#include "wheelyard/protocol/connection.h"

typedef struct WyAgent WyAgent;

/*
 * Takes the settings. Attempts run as this program's `attempt FOLDER`: wy_agent_attempt().
 * With no `coordinator` among the settings, it is the worker of a `build`.
 */
WyAgent *wy_agent_new(uv_loop_t *loop, WyWorkerConfig *config, GError **error);

typedef struct {
    struct sockaddr_storage address;
    const char *token; /* NULL on loopback; must outlive the agent */
    /* It has been idle for too long or, with an error, has been refused for good. Stop it then. */
    void (*done)(void *context, const GError *error);
    void *context;
} WyDial;

/* Connects, and connects again whenever the connection ends. */
void wy_agent_dial(WyAgent *agent, const WyDial *dial);
/* Uses a socket that is already connected, once. */
void wy_agent_adopt(WyAgent *agent, uv_os_sock_t socket);

/* Its deadline is near: it takes no new job, and is done as soon as it has none. */
void wy_agent_wind_down(WyAgent *agent);

/* Kills every running attempt and hangs up. The loop then runs dry, and the agent may be freed. */
void wy_agent_stop(WyAgent *agent);
void wy_agent_free(WyAgent *agent);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyAgent, wy_agent_free)

/* The main() of an attempt's child. */
int wy_agent_attempt(const char *folder);
/* The main() of `program survey FOLDER`, which detects a container's capabilities from inside. */
int wy_agent_detect(const char *folder);
