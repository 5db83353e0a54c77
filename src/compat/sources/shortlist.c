#include "wheelyard/compat/sources/shortlist.h"

#include "wheelyard/compat/sources/download.h"
#include "wheelyard/compat/stack/marker.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"

#include <stdlib.h>
#include <string.h>

/* How much trouble each change is. A name is often wrong about the ABI, and seldom about a tag. */
enum { OTHER_ABI = 100, OTHER_CUDA = 300, OTHER_TORCH = 400, OTHER_PYTHON = 600, OLD_GLIBC = 900 };
enum { OTHER_MACHINE = -1 };

void wy_public_wheel_free(void *pointer)
{
    WyPublicWheel *wheel = pointer;
    wy_wheel_name_free(wheel->name);
    g_free(wheel->version);
    wy_claim_free(wheel->claim);
    g_free(wheel);
}

WyWanted wy_wanted_on(const WyStack *stack, WyProfileSet *profile_set, const WySourceTable *table)
{
    WyWanted wanted = {stack, .labels = table->labels};
    const char *platform = wy_stack_platform(stack);
    if (!stack->torch || !wy_equal(stack->os, "linux"))
        return wanted;
    const WyProfile *profile = wy_profile_set_find(profile_set, stack, platform);
    if (profile)
        wanted.string_abi = profile->string_abi;
    else if (wy_stack_is_official(stack))
        wanted.string_abi = wy_torch_string_abi(stack->torch, stack->cuda, platform);
    return wanted;
}

/* In minor versions, twice over; of two that are as far, the newer is the nearer. */
static int gap(const char *to, const char *from)
{
    WyVersion x, y;
    if (!wy_version_parse(to, &x) || !wy_version_parse(from, &y))
        return 0;
    int minors = (int)CLAMP(20 * CLAMP(x.release[0] - y.release[0], -1, 1) +
                                CLAMP(x.release[1] - y.release[1], -20, 20),
                            -40, 40);
    return 2 * abs(minors) + (minors < 0);
}

static int distance_of_tag(const char *tag, const WyStack *stack)
{
    if (!wy_tag_admits_platform(tag, stack))
        return OTHER_MACHINE;
    g_autofree char *glibc = stack->glibc ? wy_tag_glibc(tag) : NULL;
    int distance = glibc && wy_version_compare(glibc, stack->glibc) > 0 ? OLD_GLIBC : 0;
    if (wy_tag_admits_python(tag, stack->python))
        return distance;
    g_autofree char *python = wy_substitute("^\\w\\w3(\\d*).*", tag, "3.\\1");
    g_autofree char *own = wy_replace(stack->python, "t", "");
    return distance + OTHER_PYTHON + gap(python, own);
}

/* `tags` is "python-abi-platform.whl". */
static int distance_of_tags(const char *tags, const WyStack *stack)
{
    g_autofree char *filename = g_strconcat("a-0-", tags, NULL);
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, NULL);
    g_autoptr(GPtrArray) all = name ? wy_wheel_name_tags(name) : wy_strings_new();
    int least = OTHER_MACHINE;
    WY_EACH (const char, tag, all) {
        int distance = distance_of_tag(tag, stack);
        if (distance != OTHER_MACHINE && (least == OTHER_MACHINE || distance < least))
            least = distance;
    }
    return least;
}

static bool serves_build(const char *claimed, const char *cuda)
{
    return wy_cuda_is_version(claimed) ? wy_version_same_prefix(claimed, cuda, 1)
                                       : g_str_has_prefix(cuda, claimed);
}

static int distance_of_claim(const WyClaim *claim, const WyWanted *wanted)
{
    const WyStack *stack = wanted->stack;
    int distance = 0;
    if (claim->cuda && stack->cuda && !serves_build(claim->cuda, stack->cuda)) {
        /* Nobody with a GPU wants a wheel without kernels, or one for another maker's. */
        if (!wy_cuda_is_version(claim->cuda) || wy_cuda_is_rocm(stack->cuda))
            return OTHER_MACHINE;
        distance += OTHER_CUDA;
    }
    int minors = gap(claim->torch, stack->torch);
    if (minors && !(claim->or_newer && wy_version_compare(claim->torch, stack->torch) < 0))
        distance += OTHER_TORCH + minors;
    if (claim->string_abi && wanted->string_abi && claim->string_abi != wanted->string_abi)
        distance += OTHER_ABI;
    return distance;
}

static int affinity_of(const WyClaim *claim, const WyStack *stack)
{
    int torch = !claim->torch                                         ? 0
                : wy_version_compare(claim->torch, stack->torch) == 0 ? 3
                : gap(claim->torch, stack->torch) == 0                ? 2
                                                                      : 1;
    int cuda = !claim->cuda                                       ? 0
               : wy_equal(claim->cuda, stack->cuda)               ? 3
               : wy_version_compare(claim->cuda, stack->cuda) < 0 ? 2
                                                                  : 1;
    return 4 * torch + cuda;
}

static int compare_wheels(const void *a, const void *b)
{
    const WyPublicWheel *x = a, *y = b;
    int order = WY_ORDER(x->distance, y->distance);
    order = order ? order : WY_ORDER(x->publisher, y->publisher);
    order = order ? order : x->is_unwanted_prerelease - y->is_unwanted_prerelease;
    order = order ? order : wy_version_compare(y->version, x->version);
    order = order ? order : y->affinity - x->affinity;
    if (order || x->source != y->source)
        return order; /* the sort is stable, so the table's order of sources decides */
    order = wy_version_compare(y->claim->torch, x->claim->torch);
    order = order ? order : wy_version_compare(y->name->version, x->name->version);
    return order ? order : wy_version_compare(y->name->build, x->name->build);
}

/* A page for one stack speaks for the wheels on it whose names say nothing. */
static WyClaim *claim_of(const char *label, const WyListingRequest *request, const WyWanted *wanted)
{
    const WyWheelSource *source = request->source;
    const char *url = wy_wheel_source_url(source);
    WyClaim *claim = wy_claim_new();
    claim->torch = url && strstr(url, "{torch") ? g_strdup(request->torch) : NULL;
    claim->cuda = url && strstr(url, "{cuda}") ? g_strdup(request->cuda) : NULL;
    if (*label && !wy_label_read(label, source->labels, claim))
        wy_label_read(label, wanted->labels, claim);
    return claim;
}

/* Thousands of names have a few dozen labels and sets of tags, so each of those is read once. */
typedef struct {
    const WyListingRequest *request;
    const WyWanted *wanted;
    GHashTable *distances; /* by the tags that end a name */
    GHashTable *claims;    /* by label */
} Reader;

static int known_distance_of_tags(Reader *reader, const char *filename)
{
    const char *tags = filename + strlen(filename);
    for (int dashes = 0; dashes < 3 && tags > filename;)
        dashes += *--tags == '-';
    void *distance;
    if (!g_hash_table_lookup_extended(reader->distances, tags, NULL, &distance)) {
        distance = GINT_TO_POINTER(distance_of_tags(tags + 1, reader->wanted->stack));
        g_hash_table_insert(reader->distances, (char *)tags, distance);
    }
    return GPOINTER_TO_INT(distance);
}

static const WyClaim *known_claim(Reader *reader, const char *filename)
{
    const char *plus = strchr(filename, '+');
    g_autofree char *label =
        plus ? g_ascii_strdown(plus + 1, (gssize)strcspn(plus + 1, "-")) : g_strdup("");
    WyClaim *claim = g_hash_table_lookup(reader->claims, label);
    if (!claim) {
        claim = claim_of(label, reader->request, reader->wanted);
        g_hash_table_insert(reader->claims, g_steal_pointer(&label), claim);
    }
    return claim;
}

static WyPublicWheel *read_name(const WyWheelLink *link, const WyClaim *claim,
                                const WyWanted *wanted)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(link->filename, NULL);
    WyVersion version;
    if (!name || !wy_version_parse(name->version, &version) ||
        (wanted->version && !wy_specifier_admits(wanted->version, name->version)))
        return NULL;
    const WyClaim copy = {g_strdup(claim->torch), claim->or_newer, g_strdup(claim->cuda),
                          claim->string_abi};
    WyPublicWheel *wheel = g_new(WyPublicWheel, 1);
    *wheel = (WyPublicWheel){.link = link,
                             .version = wy_version_public(name->version),
                             .claim = g_memdup2(&copy, sizeof copy),
                             .affinity = affinity_of(claim, wanted->stack),
                             .is_unwanted_prerelease =
                                 !wanted->pre && (version.pre_kind || version.dev >= 0)};
    wheel->name = g_steal_pointer(&name);
    return wheel;
}

/* Takes the wheel. Of those for one other stack, only the best is ever downloaded. */
static void add_far(GPtrArray *shortlist, GHashTable *places, WyPublicWheel *wheel,
                    const WyClaim *claim)
{
    char *key = g_strdup_printf("%d %p", wheel->distance, (const void *)claim);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
    if (!place) {
        g_ptr_array_add(shortlist, wheel);
        g_hash_table_insert(places, key, GUINT_TO_POINTER(shortlist->len));
        return;
    }
    WyPublicWheel *rival = shortlist->pdata[place - 1];
    bool wins = compare_wheels(wheel, rival) < 0;
    shortlist->pdata[place - 1] = wins ? wheel : rival;
    wy_public_wheel_free(wins ? rival : wheel);
    g_free(key);
}

void wy_shortlist_add(GPtrArray *shortlist, const WyListingRequest *request,
                      const WyListing *listing, WyPublisherKind publisher, const WyWanted *wanted,
                      bool far)
{
    g_autoptr(GHashTable) distances = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) claims =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, wy_claim_free);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reader reader = {request, wanted, distances, claims};
    bool is_own_page = wy_equal(request->torch, wanted->stack->torch) &&
                       wy_equal(request->cuda, wanted->stack->cuda);
    WY_EACH (const WyWheelLink, link, listing->links) {
        int of_tags = known_distance_of_tags(&reader, link->filename);
        if (of_tags == OTHER_MACHINE || (of_tags && !far))
            continue;
        const WyClaim *claim = known_claim(&reader, link->filename);
        int of_claim = distance_of_claim(claim, wanted);
        if (of_claim == OTHER_MACHINE || (is_own_page && far != (of_tags + of_claim > 0)))
            continue;
        WyPublicWheel *wheel = read_name(link, claim, wanted);
        if (!wheel)
            continue;
        wheel->source = request->source;
        wheel->place = listing->place;
        wheel->publisher = publisher;
        wheel->distance = of_tags + of_claim;
        if (far)
            add_far(shortlist, places, wheel, claim);
        else
            g_ptr_array_add(shortlist, wheel);
    }
    wy_list_sort(shortlist, compare_wheels);
}

bool wy_public_wheel_check_metadata(WyPublicWheel *wheel, const WyWanted *wanted)
{
    const WyStack *stack = wanted->stack;
    const char *range = wheel->link->requires_python;
    if (!wy_requires_python_admits(range, stack->python))
        wheel->distance += OTHER_PYTHON;
    g_autoptr(GPtrArray) requirements = stack->torch && !wheel->distance && !wheel->claim->torch
                                            ? wy_wheel_link_requirements(wheel->link)
                                            : NULL;
    for (guint i = 0; requirements && !wheel->distance && i < requirements->len; i++) {
        g_autoptr(WyRequirement) need = wy_requirement_parse(requirements->pdata[i]);
        if (!need || !g_str_equal(need->name, "torch") || wy_pin_admits(need->specifier, stack) ||
            wy_marker_holds(need->marker, stack, WY_NO) != WY_YES)
            continue;
        wheel->claim->torch = wy_capture("[=>~]=(\\d+\\.\\d+(?:\\.\\d+)?)", need->specifier);
        wheel->distance = OTHER_TORCH + gap(wheel->claim->torch, stack->torch);
    }
    return wheel->distance == 0;
}

bool wy_public_wheel_may_fit(const WyPublicWheel *wheel)
{
    return wheel->distance <= OTHER_ABI;
}

static int distance_of_build(const WyBuildConfig *build, const WyStack *stack)
{
    return 100 * gap(build->torch, stack->torch) + gap(build->cuda, stack->cuda);
}

static int compare_builds(const void *a, const void *b, void *stack)
{
    const WyBuildConfig *x = *(WyBuildConfig *const *)a, *y = *(WyBuildConfig *const *)b;
    int order = distance_of_build(x, stack) - distance_of_build(y, stack);
    const char *torch = ((const WyStack *)stack)->torch;
    order = order ? order : wy_equal(y->torch, torch) - wy_equal(x->torch, torch);
    return order ? order : wy_version_compare(y->torch, x->torch);
}

GPtrArray *wy_torch_builds_near(const WyStack *stack)
{
    g_autoptr(GPtrArray) all = wy_torch_build_configs();
    GPtrArray *builds = wy_record_list(&wy_build_config_type);
    const WyBuildConfig *last = NULL; /* those that differ only in their Python come in a row */
    WY_EACH (WyBuildConfig, config, all) {
        if (!wy_equal(config->os, wy_stack_platform(stack)) ||
            (!wy_build_config_has_cuda(config) && !wy_equal(stack->cuda, "cpu")) ||
            (last && wy_equal(last->torch, config->torch) && wy_equal(last->cuda, config->cuda)))
            continue;
        last = config;
        g_ptr_array_add(builds, g_steal_pointer(&all->pdata[config_index]));
    }
    g_ptr_array_sort_with_data(builds, compare_builds, (void *)stack);
    return builds;
}

static bool is_claimed(const WyBuildConfig *build, const WyClaim *claim, const WyStack *stack)
{
    const char *torch = claim->torch ? claim->torch : stack->torch;
    bool is_newer = claim->or_newer && wy_version_compare(build->torch, torch) > 0;
    return (is_newer || gap(build->torch, torch) == 0) &&
           (!claim->cuda || serves_build(claim->cuda, build->cuda));
}

WyBuildConfig *wy_public_wheel_config(const WyPublicWheel *wheel, const WyStack *stack)
{
    if (!wheel->claim->torch && !wheel->claim->cuda)
        return NULL;
    g_autoptr(GPtrArray) builds = wy_torch_builds_near(stack);
    WY_EACH (const WyBuildConfig, build, builds)
        if (is_claimed(build, wheel->claim, stack))
            return g_ptr_array_steal_index(builds, build_index);
    return NULL;
}
