/*
 * A farm with no sockets, processes or clock. The scheduler, the pipeline and the store are the
 * real ones. world.c plays the workers and the network, and referee.c knows what may happen.
 */
#pragma once

#include "wheelyard/server/pipeline/dispatch.h"

#define WORKERS 4
#define FILES 5 /* of each build. A claim's request is the number of its file, from 1 */

typedef struct {
    WyCapabilities *capabilities;
    bool connected, drained, quarantined;
    GPtrArray *work; /* what it holds */
    GQueue up, down; /* messages on their way to, and from, the coordinator */
    bool is_broken;  /* everything fails there, by the farm's fault */
} Machine;

typedef struct {
    GRand *dice;
    int64_t now;
    bool calm; /* nothing goes wrong any more */
    char *folder;
    WyDispatcher dispatcher;
    Machine machines[WORKERS + 1]; /* the last is the coordinator itself */

    /* The referee's. */
    GHashTable *attempts; /* to their jobs */
    GHashTable *helpers;  /* the attempts that help now, to their workers' names */
    GHashTable *jobs;
    GHashTable *passed; /* "STAGE SHA256" */
    GHashTable *names;  /* of wheels, to their hashes */
} World;

/* Ends the program, naming what was broken, unless the condition holds. */
#define require(condition, rule)                                                                   \
    do {                                                                                           \
        if (!(condition))                                                                          \
            referee_foul(rule, #condition);                                                        \
    } while (0)
G_GNUC_NORETURN void referee_foul(const char *rule, const char *condition);

Machine *world_machine(World *world, const char *name);
void world_run(guint32 seed, GHashTable *tally);

void referee_start(World *world, guint32 seed);
/* Sees each step once it is committed. */
void referee_watch(World *world, const WyEvent *event, const GPtrArray *decisions);
void referee_inspect(World *world);
void referee_finish(World *world);
