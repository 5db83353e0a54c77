/* A pack gives back what was written into it. */
#include "wheelyard/compat/torch/profile_pack.h"

#include "wheelyard/util/os/tree.h"

enum { PROFILES = 3, LIBRARIES = 4, SYMBOLS = 6000 }; /* enough for many blocks */

static char *symbol_name(int number)
{
    return g_strdup_printf("_ZN5space%dE", number);
}

static WyProfileBuilder *random_builder(GRand *rand, int number)
{
    WyProfileBuilder *builder = wy_profile_builder_of(wy_profile_new());
    builder->profile->key = g_strdup_printf("key%d", number);
    builder->profile->name = g_strdup_printf("name%d", number);
    for (int i = 0; i < LIBRARIES; i++) {
        WyLibrary *library = wy_library_new();
        library->name = g_strdup_printf("lib%d.so", i);
        g_ptr_array_add(builder->profile->libraries, library);

        GPtrArray *exports = wy_strings_new();
        for (int symbol = 0; symbol < SYMBOLS; symbol++)
            if (g_rand_int_range(rand, 0, 10) < i)
                g_ptr_array_add(exports, symbol_name(symbol));
        wy_strings_sort(exports);
        g_ptr_array_add(builder->exports, exports);
    }
    return builder;
}

static void assert_same(const WyProfile *profile, const WyProfileBuilder *builder)
{
    g_autoptr(WyProfileBuilder) extracted = wy_profile_pack_extract(profile);
    WY_EACH (GPtrArray, exports, builder->exports) {
        g_autofree char *written = wy_strings_join(exports, " ");
        g_autofree char *read = wy_strings_join(extracted->exports->pdata[exports_index], " ");
        g_assert_cmpstr(read, ==, written);

        bool only[LIBRARIES] = {0};
        only[exports_index] = true;
        for (int number = (int)exports_index; number < SYMBOLS; number += LIBRARIES) {
            g_autofree char *symbol = symbol_name(number);
            g_assert_cmpint(wy_profile_exports(profile, symbol, only), ==,
                            wy_binary_exports(&(WyBinary){.exports = exports}, symbol));
        }
    }
    g_assert_false(wy_profile_exports(profile, "", NULL));
    g_assert_false(wy_profile_exports(profile, "past the last", NULL));
}

static void test_round_trip(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) builders = g_ptr_array_new_with_free_func(wy_profile_builder_free);
    for (int i = 0; i < PROFILES; i++)
        g_ptr_array_add(builders, random_builder(rand, i));
    g_autoptr(WyScratch) folder = wy_scratch_new(NULL);
    g_autofree char *path = wy_path(folder, "a.book");
    g_assert_true(wy_profile_pack_write(path, builders, false, NULL));

    g_autoptr(WyProfilePack) pack = wy_profile_pack_open(path, NULL);
    g_assert_cmpuint(wy_profile_pack_profiles(pack)->len, ==, PROFILES);
    WY_EACH (const WyProfile, profile, wy_profile_pack_profiles(pack))
        assert_same(profile, builders->pdata[profile_index]);

    g_autoptr(GString) bytes = wy_file_read(path, G_MAXINT, NULL);
    for (size_t size = 0; size < bytes->len; size += 97)
        g_assert_null(wy_profile_pack_parse(bytes->str, size, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/profile-pack/round-trip", test_round_trip);
    return g_test_run();
}
