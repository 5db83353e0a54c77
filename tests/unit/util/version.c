#include "wheelyard/util/formats/version.h"

static void test_order(void)
{
    static const char *const ascending[] = {
        "not a version",
        "1.0.dev1",
        "1.0a1.dev1",
        "1.0a1",
        "1.0b2",
        "1.0rc1",
        "1.0",
        "1.0+cu128",
        "1.0+cu128.torch2.9",
        "1.0+cu128.torch2.10",
        "1.0+5",
        "1.0.post1.dev0",
        "1.0.post1",
        "1.2",
        "1.10",
        "570.26",
        "570.124.06",
        "1!0.1",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ascending); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(ascending); j++) {
            int order = wy_version_compare(ascending[i], ascending[j]);
            g_assert_cmpint((order > 0) - (order < 0), ==, (i > j) - (i < j));
        }
}

static void test_normal_form(void)
{
    static const char *const cases[][2] = {
        {"1.0+CU128_Torch-2.09", "1.0+cu128.torch.2.9"},
        {"v1.0-ALPHA.2", "1.0a2"},
        {"1.0-3", "1.0.post3"},
        {" 2.2.0a0+81ea7a4 ", "2.2.0a0+81ea7a4"},
        {"1.0c1", "1.0rc1"},
        {"1.0+", NULL},
        {"1..0", NULL},
        {"99999999999999999999", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        WyVersion version;
        g_autofree char *normal =
            wy_version_parse(cases[i][0], &version) ? wy_version_format(&version) : NULL;
        g_assert_cmpstr(normal, ==, cases[i][1]);
    }
}

static void test_specifiers(void)
{
    static const struct {
        const char *specifier, *version;
        bool admits;
    } cases[] = {
        {"==2.4.0", "2.4.0+cu121", true},
        {"==2.4.0+cu121", "2.4.0+cu124", false},
        {"==2.4.*", "2.4.1", true},
        {"==2.2.0", "2.2.0a0", false},
        {">1.0", "1.0+x", false},
        {"<2.2", "2.2.0a0", false},
        {"~=2.4.0", "2.5.0", false},
        {">=2.6, !=2.7.*", "2.7.1", false},
        {"", "3", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpint(wy_specifier_admits(cases[i].specifier, cases[i].version), ==,
                        cases[i].admits);
    g_assert_false(wy_specifier_is_valid(">=1.0+cu128"));
}

static void test_requirement(void)
{
    g_autoptr(WyRequirement) requirement =
        wy_requirement_parse("Fused_Ops[all] (>=1.2, <2) ; extra == 'dev'");
    g_assert_cmpstr(requirement->name, ==, "fused-ops");
    g_assert_cmpstr(requirement->specifier, ==, ">=1.2,<2");
    g_assert_cmpstr(requirement->marker, ==, "extra == 'dev'");
    g_assert_null(wy_requirement_parse("--index-url x"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/version/order", test_order);
    g_test_add_func("/version/normal-form", test_normal_form);
    g_test_add_func("/version/specifiers", test_specifiers);
    g_test_add_func("/version/requirement", test_requirement);
    return g_test_run();
}
