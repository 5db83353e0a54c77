/*
 * Counts the stacks for which `which` found nothing. The counts are kept in memory and saved now
 * and then, so that no read waits for a commit (I10).
 *
 * Nothing says who asked, and nothing is free text: each part is a name or a version in its one
 * spelling, and a stack with any other is not counted.
 */
#pragma once

#include "wheelyard/compat/resolver/which.h"
#include "wheelyard/server/db/store.h"

#define WY_MAX_MISSES 1000 /* distinct stacks */
#define WY_MAX_MISS_AGE_DAYS 90

typedef struct {
    char *project, *torch, *cuda, *python, *os;
    /*
     * Only where the farm has a wheel for the parts above, so that one of these was the obstacle.
     */
    char *gpu, *driver, *glibc, *version, *variant;
    int64_t count;
    int64_t asked_at; /* the hour in which it was last asked for */

    /* From wy_miss_advise(). */
    char *line; /* a command, or a value for its matrix, that would build it; NULL if none would */
    char *advice; /* what to do with that line; or NULL */
    GPtrArray *notes;
} WyMiss;
WY_DECLARE_RECORD(WyMiss, wy_miss);

/* What to count for a query that has no match; NULL if the stack is too vague or too odd. */
WyMiss *wy_miss_describe(WyStore *store, WyProfileSet *profile_set, const WyQuery *query,
                         const WyStack *stack);

WyStack *wy_miss_stack(const WyMiss *miss);

/* Asks again. Unless a wheel fits by now, this says how to get one, and returns true. */
bool wy_miss_advise(WyMiss *miss, WyStore *store, WyProfileSet *profile_set);

/* Any thread may count and list. */
typedef struct WyMissCounter WyMissCounter;

WyMissCounter *wy_miss_counter_load(WyStore *store);
void wy_miss_counter_free(WyMissCounter *counter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyMissCounter, wy_miss_counter_free)

/* Takes the miss, which may be NULL. */
void wy_miss_counter_add(WyMissCounter *counter, WyMiss *miss);

/* Copies of the WyMiss, from the most wanted. */
GPtrArray *wy_miss_counter_list(WyMissCounter *counter);

/*
 * For the store's writer, outside any transaction. Unless it is the `last` call, this writes only
 * every few seconds. A failure is logged, and the next call tries again.
 */
void wy_miss_counter_save(WyMissCounter *counter, WyStore *store, bool last);
