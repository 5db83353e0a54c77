/*
 * Which binaries a package can do without. Nothing in a binary says so, so each is judged by itself
 * first, and its findings are then weighed against how the others fared.
 */
#include "scope.h"

typedef struct {
    const WyScope *scope;
    WyVerdict *found;
    WyFindingWeight worst;
    bool for_another_torch; /* by the headers that it was compiled with */
    char *stem;             /* its path, less all that tells flavours apart */
    guint torch_imports;
} Trial;

static void trial_free(void *pointer)
{
    Trial *trial = pointer;
    wy_verdict_free(trial->found);
    g_free(trial->stem);
    g_free(trial);
}

/* ffmpeg5/_C.so and ffmpeg6/_C.so have one stem, as do ops_cpu.so and ops_cuda128_nocublas.so. */
static char *stem_of(const char *path)
{
    g_autofree char *plain = wy_substitute(
        "(?i)(?<![a-z])(cpu|gpu|cuda|cu|rocm|hip|xpu|sm|avx)(\\d+[af]?(_no[a-z]+)?)?(?![a-z])",
        path, "");
    return wy_substitute("[^A-Za-z]", plain, "");
}

static Trial *try_scope(const WyJudge *judge, const WyScope *scope)
{
    Trial *trial = g_new(Trial, 1);
    *trial = (Trial){scope, wy_verdict_new(), .stem = stem_of(scope->root->path)};
    WyJudge alone = *judge;
    alone.verdict = trial->found;
    wy_judge_scope(&alone, scope);
    WY_EACH (const WyBinary, member, scope->members) {
        trial->for_another_torch = trial->for_another_torch || wy_judge_headers(&alone, member);
        trial->torch_imports += wy_binary_count_torch_imports(member);
    }
    WY_EACH (const WyFinding, finding, trial->found->findings)
        trial->worst = MAX(trial->worst, finding->weight);
    return trial;
}

static bool is_for_gpu(const Trial *trial)
{
    return wy_matches("(?i)(?<![a-z])(gpu|cuda|cu|rocm|hip|xpu|sm)(?![a-z])",
                      trial->scope->root->path);
}

/*
 * The most that a fault can weigh beside a flavour that fared better. Some packages fall back from
 * the GPU to the CPU and some do not, and a wheel whose label names a CUDA build is no use if it
 * does. Nor are names that differ in a digit always flavours, as conv1d.so and conv2d.so show.
 */
static WyFindingWeight beside_flavour(const WyJudge *judge, const Trial *trial, const Trial *better)
{
    const char *version = judge->manifest->version;
    if (is_for_gpu(trial) != is_for_gpu(better))
        return trial->scope->absent->len == 0 || (version && wy_matches("\\+.*cu\\d", version))
                   ? WY_FINDING_PROOF
                   : WY_FINDING_DOUBT;
    bool is_for_elsewhere =
        trial->scope->absent->len > 0 || (trial->for_another_torch && !better->for_another_torch);
    return is_for_elsewhere ? WY_FINDING_OPTIONAL : WY_FINDING_DOUBT;
}

/*
 * The same beside another binary that lacks no library. One that lacks a third party's is a plug-in
 * unless it is the main user of torch. A package that ships flavours expects them to fail.
 */
static WyFindingWeight beside_core(const Trial *trial, const Trial *core, bool has_flavours)
{
    if (core->scope->absent->len > 0 || !wy_scope_lacks_third_party(trial->scope))
        return WY_FINDING_PROOF;
    if (core->torch_imports >= trial->torch_imports || (has_flavours && core->torch_imports > 0))
        return WY_FINDING_OPTIONAL;
    return core->torch_imports > 0 ? WY_FINDING_DOUBT : WY_FINDING_PROOF;
}

/* A library that links one of the package's modules extends it, and the module may work alone. */
static bool extends(const Trial *trial, const Trial *module)
{
    return module->worst < WY_FINDING_PROOF && module->torch_imports > 0 &&
           wy_is_module(module->scope->root) && !wy_is_module(trial->scope->root) &&
           g_ptr_array_find(trial->scope->members, module->scope->root, NULL);
}

static WyFindingWeight weigh(const WyJudge *judge, const GPtrArray *trials, const Trial *trial)
{
    if (judge->strict || trial->worst < WY_FINDING_DOUBT)
        return trial->worst;
    bool has_flavours = false;
    WY_EACH (const Trial, other, trials)
        has_flavours |= other != trial && g_str_equal(other->stem, trial->stem);

    WyFindingWeight weight = trial->worst;
    WY_EACH (const Trial, other, trials) {
        WyFindingWeight most = WY_FINDING_PROOF;
        if (!g_str_equal(other->stem, trial->stem))
            most = beside_core(trial, other, has_flavours);
        else if (other->worst < trial->worst)
            most = beside_flavour(judge, trial, other);
        if (extends(trial, other))
            most = MIN(most, WY_FINDING_DOUBT);
        if (most < weight && other != trial && wy_is_entry(judge->manifest, other->scope->root))
            weight = most;
    }
    return weight;
}

/* An optional binary gets one sentence, however much is wrong with it. */
static void adopt(WyJudge *judge, const Trial *trial, WyFindingWeight most)
{
    WY_EACH (const WyFinding, finding, trial->found->findings) {
        if (most == WY_FINDING_OPTIONAL && finding->weight < WY_FINDING_DOUBT)
            continue;
        bool is_lowered = most == WY_FINDING_DOUBT && finding->weight == WY_FINDING_PROOF;
        wy_judge_find(judge, MIN(finding->weight, most), finding->cause, finding->part, "%s%s",
                      finding->text,
                      is_lowered ? "; it works only if it can do without that binary" : "");
        if (most == WY_FINDING_OPTIONAL)
            return;
    }
    if (most == WY_FINDING_PROOF)
        wy_strings_extend(judge->verdict->missing, trial->found->missing);
}

void wy_judge_linking(WyJudge *judge)
{
    g_autoptr(GPtrArray) scopes = wy_scopes_gather(judge);
    g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func(trial_free);
    WY_EACH (const WyScope, scope, scopes)
        if (!judge->evidence || !wy_strings_match(judge->evidence->skip_load, scope->root->path))
            g_ptr_array_add(trials, try_scope(judge, scope));
    WY_EACH (const Trial, trial, trials)
        adopt(judge, trial, weigh(judge, trials, trial));
}
