/*
 * Random versions, against a model that shares no code with the parser: each is drawn as numbers,
 * which give its spellings and, by PEP 440's rules, a key that sorts as text.
 */
#include "../seeds.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define SEEDS 10
#define DRAWS 1000
#define ABSENT (-1)
#define SIGN(number) (((number) > 0) - ((number) < 0))

typedef struct {
    int epoch, parts, release[3];
    int phase, pre, post, dev; /* a phase is 0 for a, 1 for b, 2 for rc */
    int local;                 /* an index into `locals` */
} Model;

/* In ascending order: none, then words before numbers, and the shorter before the longer. */
static const struct {
    const char *normal, *loose;
} locals[] = {
    {"", ""},
    {"+cu118", "+CU118"},
    {"+cu128", "+Cu128"},
    {"+cu128.torch2", "+cu128-torch2"},
    {"+cu128.torch2.9", "+cu128_torch2-09"},
    {"+cu128.torch2.10", "+cu128.TORCH2_10"},
    {"+2", "+002"},
    {"+10", "+010"},
};

/* Few values, so that two draws often agree on their first parts. */
static int draw_number(GRand *random)
{
    static const int numbers[] = {0, 0, 0, 1, 1, 2, 10};
    return PICK(random, numbers);
}

static int draw_suffix(GRand *random)
{
    return ONE_IN(random, 3) ? draw_number(random) : ABSENT;
}

static Model draw(GRand *random)
{
    Model model = {.epoch = ONE_IN(random, 20), .parts = g_rand_int_range(random, 1, 4)};
    for (int i = 0; i < model.parts; i++)
        model.release[i] = i == 0 ? 2 - ONE_IN(random, 8) : draw_number(random);
    model.pre = draw_suffix(random);
    model.phase = model.pre == ABSENT ? ABSENT : g_rand_int_range(random, 0, 3);
    model.post = draw_suffix(random);
    model.dev = draw_suffix(random);
    model.local = ONE_IN(random, 3) ? g_rand_int_range(random, 1, G_N_ELEMENTS(locals)) : 0;
    return model;
}

static bool is_prerelease(Model model)
{
    return model.pre != ABSENT || model.dev != ABSENT;
}

static char *key_of(Model model)
{
    enum { FIRST = 0, LAST = 99 };
    bool only_dev = model.pre == ABSENT && model.post == ABSENT && model.dev != ABSENT;
    int phase = only_dev ? FIRST : model.pre == ABSENT ? LAST : model.phase + 1;
    return g_strdup_printf("%d %02d %02d %02d %02d %02d %02d %02d %d", model.epoch,
                           model.release[0], model.release[1], model.release[2], phase,
                           model.pre + 1, model.post + 1, model.dev == ABSENT ? LAST : model.dev,
                           model.local);
}

static int compare(Model a, Model b)
{
    g_autofree char *x = key_of(a), *y = key_of(b);
    return SIGN(strcmp(x, y));
}

/* Without `random`, in the normal form. */
static void spell_suffix(GString *text, const char *words, int number, GRand *random)
{
    static const char *const separators[] = {"", ".", "-", "_"};
    if (number == ABSENT)
        return;
    g_autoptr(GPtrArray) choices = wy_strings_split(words, " ");
    if (!random) {
        g_string_append_printf(text, "%s%d", (char *)choices->pdata[0], number);
        return;
    }
    g_string_append(text, PICK(random, separators));
    g_string_append(text, choices->pdata[g_rand_int_range(random, 1, (int)choices->len)]);
    if (number > 0 || g_rand_boolean(random))
        g_string_append_printf(text, "%s%d", PICK(random, separators), number);
}

static char *spell(Model model, GRand *random)
{
    static const char *const phases[] = {"a a ALPHA", "b B beta", "rc rc C pre preview"};
    GString *text = g_string_new(random && ONE_IN(random, 4) ? " v" : "");
    if (model.epoch || (random && ONE_IN(random, 8)))
        g_string_append_printf(text, "%d!", model.epoch);
    for (int i = 0; i < model.parts; i++)
        g_string_append_printf(text, "%s%0*d", i ? "." : "", random && ONE_IN(random, 8) ? 3 : 1,
                               model.release[i]);
    spell_suffix(text, phases[MAX(model.phase, 0)], model.pre, random);
    spell_suffix(text, ".post post REV r", model.post, random);
    spell_suffix(text, ".dev dev DEV", model.dev, random);
    g_string_append(text, random ? locals[model.local].loose : locals[model.local].normal);
    return g_string_free(text, false);
}

static void every_spelling_has_one_normal_form(GRand *random)
{
    for (int i = 0; i < DRAWS; i++) {
        Model model = draw(random);
        g_autofree char *normal = spell(model, NULL), *loose = spell(model, random);
        const char *const spellings[] = {normal, loose};
        for (size_t j = 0; j < G_N_ELEMENTS(spellings); j++) {
            WyVersion version;
            g_autofree char *formatted =
                wy_version_parse(spellings[j], &version) ? wy_version_format(&version) : NULL;
            if (!wy_equal(formatted, normal))
                g_test_fail_printf("\"%s\" gives %s, not %s", spellings[j], formatted, normal);
        }
    }
}

static void order_follows_the_keys(GRand *random)
{
    for (int i = 0; i < DRAWS; i++) {
        Model a = draw(random), b = draw(random);
        g_autofree char *x = spell(a, random), *y = spell(b, random);
        int order = wy_version_compare(x, y);
        if (SIGN(order) != compare(a, b))
            g_test_fail_printf("\"%s\" against \"%s\" gives %d", x, y, order);
    }
}

static void expect(const char *sign, Model bound, const char *end, Model version, bool admitted)
{
    g_autofree char *spelled = spell(bound, NULL), *text = spell(version, NULL);
    g_autofree char *specifier = g_strconcat(sign, spelled, end, NULL);
    if (wy_specifier_admits(specifier, text) != admitted)
        g_test_fail_printf("%s should %s %s", specifier, admitted ? "admit" : "exclude", text);
}

static bool shares_prefix(Model a, Model b, int parts)
{
    return a.epoch == b.epoch && memcmp(a.release, b.release, (size_t)parts * sizeof(int)) == 0;
}

static void expect_ordered(Model bound, Model version)
{
    Model public = version;
    public.local = bound.local = 0;
    int order = compare(public, bound);
    expect("<=", bound, "", version, order <= 0);
    expect(">=", bound, "", version, order >= 0);
    expect("~=", bound, "", version,
           bound.parts > 1 && order >= 0 && shares_prefix(version, bound, bound.parts - 1));

    /* Neither admits the bound's own pre-releases or post-releases, unless the bound is one. */
    bool same_release = shares_prefix(version, bound, 3);
    bool precedes = same_release && is_prerelease(version) && !is_prerelease(bound) &&
                    (bound.post == ABSENT || (version.pre == ABSENT && version.post == bound.post));
    bool follows = same_release && version.post != ABSENT && bound.post == ABSENT &&
                   bound.dev == ABSENT && version.phase == bound.phase && version.pre == bound.pre;
    expect("<", bound, "", version, order < 0 && !precedes);
    expect(">", bound, "", version, order > 0 && !follows);
}

static void specifiers_follow_the_order(GRand *random)
{
    for (int i = 0; i < DRAWS; i++) {
        Model bound = draw(random), version = ONE_IN(random, 8) ? bound : draw(random);
        expect_ordered(bound, version);

        Model matched = version;
        matched.local = bound.local ? version.local : 0;
        expect("==", bound, "", version, compare(matched, bound) == 0);
        expect("!=", bound, "", version, compare(matched, bound) != 0);

        /* Only a release can take a wildcard; a specifier that is not valid admits nothing. */
        bool plain = !is_prerelease(bound) && bound.post == ABSENT && !bound.local;
        expect("==", bound, ".*", version, plain && shares_prefix(version, bound, bound.parts));
        expect("!=", bound, ".*", version, plain && !shares_prefix(version, bound, bound.parts));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_property("/version/normal-form", every_spelling_has_one_normal_form, SEEDS);
    add_property("/version/order", order_follows_the_keys, SEEDS);
    add_property("/version/specifiers", specifiers_follow_the_order, SEEDS);
    return g_test_run();
}
