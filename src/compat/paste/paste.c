/* Gathers every claim that a paste makes about a stack, then settles each part. */
#include "wheelyard/compat/paste/paste.h"
#include "wheelyard/compat/stack/torch_versions.h"

#include "rules.h"
#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

#define MAX_PACKAGES 4096

typedef struct {
    WyFact fact;
    WyTrust trust;
    char *value;
    char *label; /* of a torch: its local label, or conda's build string */
    bool conda;
} Claim;

static void claim_free(void *pointer)
{
    Claim *claim = pointer;
    g_free(claim->value);
    g_free(claim->label);
    g_free(claim);
}

/* Takes the value, which may be NULL for no claim. */
static Claim *add_claim(GPtrArray *claims, WyFact fact, WyTrust trust, char *value)
{
    if (!value)
        return NULL;
    Claim *claim = g_memdup2(&(Claim){fact, trust, value}, sizeof(Claim));
    g_ptr_array_add(claims, claim);
    return claim;
}

/* From a local label, conda's build string or a bare version: cu121, py3.8_cpu_0, 12.1, None. */
static char *parse_build(const char *text)
{
    g_autofree char *conda = wy_capture("(?:^|_)(cuda\\d+(?:\\.\\d)?|cpu)(?![a-z\\d])", text);
    char *build = wy_stack_build_of_label(text);
    return build ? build : wy_parse_cuda(conda ? conda : text, NULL);
}

static void add_hit(GPtrArray *claims, const WyFactRule *rule, const WyHit *hit)
{
    g_autofree char *value =
        g_strconcat(rule->value ? rule->value : "", wy_hit_group(hit, 1), NULL);
    if (rule->fact == WY_FACT_BUILD)
        wy_take(&value, parse_build(value));
    if (rule->fact == WY_FACT_ARCH)
        wy_set(&value, wy_matches("(?i)aarch|arm", wy_hit_group(hit, 0)) ? "aarch64" : "x86_64");

    bool conda = rule->fact == WY_FACT_CONDA_TORCH;
    Claim *claim =
        add_claim(claims, conda ? WY_FACT_TORCH : rule->fact, rule->trust, g_steal_pointer(&value));
    if (claim && *wy_hit_group(hit, 2)) {
        claim->label = g_strdup(wy_hit_group(hit, 2));
        claim->conda = conda;
    }
}

static GPtrArray *gather(const char *text)
{
    GPtrArray *claims = g_ptr_array_new_with_free_func(claim_free);
    g_autofree char *firsthand = wy_paste_replace(text, wy_pattern_of_hearsay, ";");
    for (const WyFactRule *rule = wy_fact_rules; rule->pattern; rule++) {
        bool gullible = rule->trust == WY_SAID || rule->trust == WY_LISTED;
        g_autoptr(GPtrArray) hits = wy_paste_find(gullible ? firsthand : text, rule->pattern);
        WY_EACH (const WyHit, hit, hits)
            add_hit(claims, rule, hit);
    }
    return claims;
}

/* As 3.11.8 does 3.11, and anything does itself. */
static bool refines(const char *fine, const char *coarse)
{
    return g_str_has_prefix(fine, coarse) && strchr(".", fine[strlen(coarse)]);
}

static bool agree(const char *a, const char *b)
{
    return refines(a, b) || refines(b, a);
}

/* The most trusted claim, made as precise as any that agrees with it. */
static const Claim *settle(WyStack *stack, const GPtrArray *claims, WyFact fact, const char *name,
                           char **part)
{
    static const char *const sources[] = {
        [WY_HINTED] = "comes first",
        [WY_SAID] = "comes first",
        [WY_LISTED] = "is in the list of packages",
        [WY_SEEN] = "shows in the program's own output",
        [WY_REPORTED] = "is in a tool's report",
    };
    const Claim *best = NULL;
    WY_EACH (const Claim, claim, claims)
        if (claim->fact == fact && (!best || claim->trust > best->trust))
            best = claim;
    if (!best)
        return NULL;

    wy_set(part, best->value);
    g_autoptr(GPtrArray) others = wy_strings_new();
    WY_EACH (const Claim, claim, claims)
        if (claim->fact == fact && refines(claim->value, *part))
            wy_set(part, claim->value);
        else if (claim->fact == fact && claim->trust > WY_HINTED && !agree(claim->value, *part))
            wy_strings_add_once(others, claim->value);
    g_autofree char *list = wy_strings_join(others, ", ");
    if (others->len)
        wy_strings_addf(stack->notes, "the text gives %s as %s and also as %s; %s %s, and is taken",
                        name, *part, list, *part, sources[best->trust]);
    return best;
}

/* A label says how a torch was built only if that torch is the one that was settled on. */
static void settle_torch(WyStack *stack, GPtrArray *claims)
{
    const Claim *best = settle(stack, claims, WY_FACT_TORCH, "torch", &stack->torch);
    if (best && best->trust == WY_HINTED)
        wy_strings_addf(stack->notes, "torch %s is assumed, from the command that installs it",
                        stack->torch);

    const Claim *origin = NULL;
    WY_EACH (const Claim, claim, claims) {
        if (!claim->label || !agree(claim->value, stack->torch))
            continue;
        add_claim(claims, WY_FACT_BUILD, claim->trust, parse_build(claim->label));
        if (!origin || claim->trust > origin->trust)
            origin = claim;
    }
    settle(stack, claims, WY_FACT_BUILD, "torch's build", &stack->cuda);

    g_autofree char *build = origin ? parse_build(origin->label) : NULL;
    stack->foreign = (origin && (origin->conda || !build || strstr(origin->label, "cxx11"))) ||
                     (stack->torch && wy_matches("a0|post", stack->torch));
}

static void read_gpus(WyStack *stack, const char *text)
{
    g_autoptr(GPtrArray) hits = wy_paste_find(text, wy_pattern_of_gpu);
    WY_EACH (const WyHit, hit, hits)
        wy_stack_add_gpu(stack, wy_hit_group(hit, 1),
                         *wy_hit_group(hit, 2) ? wy_hit_group(hit, 2) : NULL);

    g_autofree char *stated = wy_paste_first(text, wy_pattern_of_capability);
    g_autoptr(GPtrArray) numbers = wy_strings_split(stated ? stated : "", ";");
    WY_EACH (const char, number, numbers) {
        g_autofree char *capability = wy_gpu_capability(number);
        WyGpu *named = wy_list_at(stack->gpus, number_index);
        if (capability && !named)
            wy_stack_add_gpu(stack, capability, capability);
        else if (named && !named->capability)
            named->capability = g_steal_pointer(&capability);
    }

    WY_EACH (const WyGpu, gpu, stack->gpus)
        if (!gpu->capability)
            wy_strings_addf(stack->notes, "the name \"%s\" does not settle a compute capability",
                            gpu->name);
}

WyStack *wy_paste_read(const char *clean)
{
    WyStack *stack = wy_stack_new();
    g_autofree char *text = wy_paste_replace(clean, wy_pattern_of_files, ";");
    g_autoptr(GPtrArray) claims = gather(text);
    settle_torch(stack, claims);
    settle(stack, claims, WY_FACT_PYTHON, "Python", &stack->python);
    settle(stack, claims, WY_FACT_OS, "the OS", &stack->os);
    settle(stack, claims, WY_FACT_ARCH, "the CPU", &stack->arch);
    settle(stack, claims, WY_FACT_GLIBC, "glibc", &stack->glibc);
    settle(stack, claims, WY_FACT_DRIVER, "the driver", &stack->driver);
    settle(stack, claims, WY_FACT_TOOLKIT, "nvcc", &stack->toolkit);
    settle(stack, claims, WY_FACT_DRIVER_CUDA, "the driver's CUDA", &stack->driver_cuda);
    read_gpus(stack, text);

    if (!stack->torch && wy_paste_has(text, wy_pattern_of_container)) {
        stack->foreign = true;
        wy_strings_add(stack->notes, "torch is taken to be the one in NVIDIA's container");
    }
    if (stack->python && wy_paste_has(text, wy_pattern_of_free_threading))
        wy_setf(&stack->python, "%st", stack->python);
    g_autofree char *bare =
        stack->cuda || stack->toolkit || stack->driver_cuda
            ? NULL
            : wy_paste_first(text, "(?i)\\bcuda(?:/cudnn)?" WY_PATTERN_IS "(1\\d\\.\\d)");
    if (bare)
        wy_strings_addf(stack->notes,
                        "\"CUDA %s\" may be the toolkit's or the driver's, so it is not taken for "
                        "torch's build, which torch.version.cuda gives",
                        bare);
    return stack;
}

/* The first version of each project wins, unless a `conflict` is given for those that have two. */
static GHashTable *read_versions(const char *text, const char *pattern, const char *conflict)
{
    GHashTable *versions = wy_map_new();
    g_autoptr(GPtrArray) hits = wy_paste_find_up_to(text, pattern, MAX_PACKAGES);
    WY_EACH (const WyHit, hit, hits) {
        g_autofree char *name = wy_project_normalise(wy_hit_group(hit, 1));
        const char *version = wy_hit_group(hit, 2), *known = g_hash_table_lookup(versions, name);
        if (!known || (*known && g_str_has_prefix(version, known)))
            wy_map_set(versions, name, version);
        else if (conflict && !g_str_has_prefix(known, version))
            wy_map_set(versions, name, conflict);
    }
    return versions;
}

GHashTable *wy_paste_packages(const char *clean)
{
    g_autofree char *text = wy_paste_replace(clean, wy_pattern_of_files, ";");
    wy_take(&text, wy_paste_replace(text, wy_pattern_of_hearsay, ";"));
    return read_versions(text, wy_pattern_of_package, NULL);
}

GHashTable *wy_paste_wheels(const char *clean)
{
    return read_versions(clean, wy_pattern_of_wheel, "");
}

WyStack *wy_paste_stack(const char *text, size_t size, GError **error)
{
    g_autofree char *clean = wy_paste_clean(text, size, error);
    if (!clean)
        return NULL;
    g_autoptr(WyStack) stack = wy_paste_read(clean);
    if (wy_stack_is_empty(stack))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "the text names no torch, Python, OS, driver or GPU; give the output "
                            "of `python -m torch.utils.collect_env`, `pip list` or `nvidia-smi`");

    g_autofree char *version = stack->torch ? wy_parse_torch(stack->torch, NULL) : NULL;
    if (version && wy_matches("^\\d+\\.\\d+$", stack->torch))
        wy_strings_addf(stack->notes, "torch %s is taken for its newest patch, %s", stack->torch,
                        version);
    wy_set(&stack->torch, version);
    return g_steal_pointer(&stack);
}
