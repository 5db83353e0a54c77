/* SEEDS says how many farms to simulate, from FIRST_SEED on. */
#include "simulation.h"

static guint32 setting(const char *name, guint32 usual)
{
    return g_getenv(name) ? (guint32)g_ascii_strtoull(g_getenv(name), NULL, 10) : usual;
}

static void test_farms(void)
{
    g_autoptr(GHashTable) tally = g_hash_table_new(g_str_hash, g_str_equal);
    guint32 first = setting("FIRST_SEED", 1), count = setting("SEEDS", 10);
    for (guint32 seed = first; seed < first + count; seed++)
        world_run(seed, tally);

    g_autoptr(GPtrArray) names = wy_map_keys(tally);
    WY_EACH (const char, name, names)
        g_test_message("%s: %u", name, GPOINTER_TO_UINT(g_hash_table_lookup(tally, name)));
    g_assert_true(g_hash_table_contains(tally, "published"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/simulation/farms", test_farms);
    return g_test_run();
}
