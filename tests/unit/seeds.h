/* Property tests, each run once for every seed. `-p /AREA/NAME/seed-7` plays one of them again. */
#pragma once

#include <glib.h>

#define PICK(random, array) ((array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))])
#define ONE_IN(random, count) (g_rand_int_range(random, 0, count) == 0)

typedef struct {
    void (*property)(GRand *random);
    guint32 seed;
} Trial;

static inline void run_trial(const void *data)
{
    const Trial *trial = data;
    g_test_message("seed %u", trial->seed); /* a failed assertion does not name its test */
    g_autoptr(GRand) random = g_rand_new_with_seed(trial->seed);
    trial->property(random);
}

static inline void add_property(const char *name, void (*property)(GRand *random), guint32 seeds)
{
    for (guint32 seed = 0; seed < seeds; seed++) {
        g_autofree char *path = g_strdup_printf("%s/seed-%u", name, seed);
        g_test_add_data_func_full(path, g_memdup2(&(Trial){property, seed}, sizeof(Trial)),
                                  run_trial, g_free);
    }
}
