/* A seeded property: over random catalogs and stacks, `which` agrees with `check`. */
#include "wheelyard/compat/resolver/which.h"

#include "wheelyard/server/catalog/import.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/tree.h"

#include <string.h>

#define WHEELS 60
#define STACKS 150

static const WyQuery demo = {.project = "demo"};

#define PICK(random, ...)                                                                          \
    pick(random, (const char *const[]){__VA_ARGS__},                                               \
         sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))
static const char *pick(GRand *random, const char *const *choices, size_t count)
{
    return choices[g_rand_int_range(random, 0, (gint32)count)];
}

static const WyProfile *pick_linux_profile(GRand *random)
{
    const GPtrArray *atlas = wy_atlas_profiles();
    const WyProfile *profile;
    do
        profile = atlas->pdata[g_rand_int_range(random, 0, (gint32)atlas->len)];
    while (!wy_equal(profile->os, "linux"));
    return profile;
}

/* A binary that imports a few real exports of one torch, so that it loads on some of the others. */
static WyBinary *random_binary(GRand *random, const WyProfile *built_with)
{
    WyBinary *binary = wy_binary_new();
    binary->path = g_strdup("demo/_C.so");
    binary->machine = g_strdup("x86_64");
    wy_strings_add(binary->needed, "libtorch_python.so");
    wy_strings_add(binary->needed,
                   PICK(random, "libc10_cuda.so", "libcudart.so.12", "libcudart.so.13"));
    wy_strings_add(binary->gpu_code.cubin, PICK(random, "7.5", "8.0", "9.0a"));

    WyImports *torch = wy_imports_new(), *libc = wy_imports_new();
    g_autoptr(GPtrArray) exports = wy_profile_exports_from(built_with, "_ZN3c104impl");
    for (int i = 0; i < 2; i++)
        wy_strings_add(torch->names,
                       exports->pdata[g_rand_int_range(random, 0, (gint32)exports->len)]);
    libc->library = g_strdup("libc.so.6");
    libc->version = g_strdup(PICK(random, "GLIBC_2.17", "GLIBC_2.34"));
    g_ptr_array_add(binary->import_groups, torch);
    g_ptr_array_add(binary->import_groups, libc);
    return binary;
}

static WyImport *random_wheel(GRand *random, int number)
{
    const WyProfile *built_with = pick_linux_profile(random);
    const char *tag = PICK(random, "cp311-cp311", "cp312-cp312", "cp39-abi3");
    WyImport *import = wy_import_new();
    WyManifest *manifest = import->manifest = wy_manifest_new();
    manifest->version = g_strdup(PICK(random, "1.9", "1.10", "2.0", "2.1rc1"));
    manifest->filename =
        g_strdup_printf("demo-%s+n%d-%s-linux_x86_64.whl", manifest->version, number, tag);
    wy_strings_addf(manifest->tags, "%s-linux_x86_64", tag);
    if (g_rand_boolean(random))
        wy_strings_addf(manifest->requires, "torch%s%s", PICK(random, "==", ">="),
                        built_with->torch);
    g_ptr_array_add(manifest->binaries, random_binary(random, built_with));
    wy_needs_sum(&manifest->needs, manifest->binaries);

    import->origin = g_strconcat("https://example.org/", manifest->filename, NULL);
    import->sha256 = wy_hash_bytes(import->origin, strlen(import->origin));
    g_autoptr(GPtrArray) keys = wy_catalog_ruled_out(manifest);
    wy_strings_extend(import->ruled_out, keys);
    return import;
}

static WyStack *random_stack(GRand *random)
{
    const char *const parts[][2] = {
        {"torch", pick_linux_profile(random)->torch},
        {"cuda", PICK(random, NULL, NULL, NULL, "cpu", "12.6")},
        {"python", PICK(random, "3.11", "3.12", "3.13")},
        {"os", "linux"},
        {"glibc", PICK(random, NULL, "2.28", "2.35")},
        {"driver", PICK(random, NULL, "550.54.14", "580.65.06")},
        {"gpu", PICK(random, NULL, "T4", "RTX 4090", "H100")},
    };
    WyStack *stack = wy_stack_new();
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_assert_true(!parts[i][1] || wy_stack_set(stack, parts[i][0], parts[i][1], NULL));
    wy_stack_assume_pypi(stack, NULL);
    return stack;
}

/* The rules of docs/users/which.md that come before the version. The higher is the better. */
static int standing(const WyManifest *manifest, const WyVerdict *verdict, const WyStack *stack)
{
    bool other_torch = false, old_driver = false, unproven = false;
    WY_EACH (const WyFinding, finding, verdict->findings) {
        if (finding->weight != WY_FINDING_DOUBT)
            continue;
        other_torch |= finding->cause == WY_CAUSE_TORCH_VERSION;
        old_driver |= wy_equal(finding->part, "driver");
        unproven |= !wy_equal(finding->part, "driver");
    }
    g_autofree char *pin = wy_manifest_torch_pin(manifest);
    bool related = !unproven || (pin && g_str_has_prefix(pin, "=="));
    return 16 * !other_torch + 8 * !old_driver + 4 * !unproven + 2 * related +
           !strstr(manifest->version, "rc");
}

/* By looking at every wheel: it is never incompatible, and no other should have come first. */
static void assert_is_best(const WyMatch *match, const GPtrArray *wheels, const WyStack *stack,
                           WyProfileSet *profile_set)
{
    const char *best = NULL, *chosen = NULL;
    int best_standing = -1, chosen_standing = -1;
    WY_EACH (const WyImport, wheel, wheels) {
        g_autoptr(WyVerdict) verdict = wy_verdict_judge(wheel->manifest, stack, NULL, profile_set);
        g_autofree char *pin = wy_manifest_torch_pin(wheel->manifest);
        bool fits =
            verdict->verdict != WY_INCOMPATIBLE && (!pin || wy_specifier_admits(pin, stack->torch));
        int own = standing(wheel->manifest, verdict, stack);
        bool is_newer = wy_version_compare(wheel->manifest->version, best) > 0;
        if (fits && (own > best_standing || (own == best_standing && is_newer))) {
            best = wheel->manifest->version;
            best_standing = own;
        }
        if (match && g_str_equal(match->sha256, wheel->sha256)) {
            g_assert_true(fits);
            g_assert_cmpint(match->verdict, ==, verdict->verdict);
            chosen = wheel->manifest->version;
            chosen_standing = own;
        }
    }
    g_assert_cmpint(chosen_standing, ==, best_standing);
    g_assert_cmpstr(chosen, ==, best);
}

static void assert_changes_give_a_hit(const WyNearest *nearest, WyStack *stack,
                                      const WyCatalog *catalog, WyProfileSet *profile_set)
{
    WY_EACH (const WyChange, change, nearest->changes)
        if (g_str_equal(change->part, "cuda"))
            wy_set(&stack->cuda, change->to);
        else
            g_assert_true(wy_stack_set(stack, change->part, change->to, NULL));
    g_autoptr(WyAnswer) answer = wy_which(catalog, profile_set, &demo, stack);
    g_assert_nonnull(answer->match);
}

static void test_which_agrees_with_check(const void *seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    g_autoptr(WyScratch) folder = wy_scratch_new(NULL);
    g_autoptr(WyStore) store = wy_store_open(folder, WY_STORE_WRITE, NULL);
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(NULL);
    g_autoptr(GPtrArray) wheels = wy_record_list(&wy_import_type);
    wy_store_begin(store);
    for (int i = 0; i < WHEELS; i++) {
        g_ptr_array_add(wheels, random_wheel(random, i));
        g_assert_true(wy_import_add(store, wheels->pdata[i], &(bool){0}, &(int64_t){0}, NULL));
    }

    const WyCatalog catalog = wy_store_catalog(store);
    int hits = 0, near_misses = 0;
    for (int i = 0; i < STACKS; i++) {
        g_autoptr(WyStack) stack = random_stack(random);
        g_autoptr(WyAnswer) answer = wy_which(&catalog, profile_set, &demo, stack);
        assert_is_best(answer->match, wheels, stack, profile_set);
        if (answer->nearest)
            assert_changes_give_a_hit(answer->nearest, stack, &catalog, profile_set);
        hits += answer->match != NULL;
        near_misses += answer->nearest != NULL;
    }
    g_assert_true(wy_store_commit(store, NULL));
    g_assert_cmpint(hits, >, STACKS / 10);
    g_assert_cmpint(near_misses, >, STACKS / 20);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/which/agrees-with-check/1", GUINT_TO_POINTER(1),
                         test_which_agrees_with_check);
    g_test_add_data_func("/which/agrees-with-check/2", GUINT_TO_POINTER(2),
                         test_which_agrees_with_check);
    return g_test_run();
}
