/* The stand-ins append a line for each compile, and the stage sums them up. */
#include "private.h"

#include "wheelyard/compat/provenance/link_map.h"
#include "wheelyard/util/os/system.h"

#include <inttypes.h>

#define MAX_JOURNAL_BYTES (256 * WY_MIB)

static const char *const torch_headers_names[] = {"stable", "declared", "other", NULL};
const char *const wy_hit_names[] = {"none", "call", "python", "gpu_code", NULL};
static const char *const verification_names[] = {"none", "same", "unrepeatable", "mismatch", NULL};
static const WyField wy_compile_fields[] = {
    WY_FIELD(WyCompile, source),
    WY_FIELD(WyCompile, is_cuda),
    WY_FIELD(WyCompile, gpu_archs),
    WY_FIELD(WyCompile, left_out),
    WY_FIELD(WyCompile, cxx_standard),
    WY_FIELD(WyCompile, adjustments),
    WY_FIELD(WyCompile, argv),
    WY_FIELD(WyCompile, call),
    WY_FIELD(WyCompile, folder),
    WY_FIELD(WyCompile, variables),
    WY_ENUM(WyCompile, hit, wy_hit_names),
    WY_ENUM(WyCompile, verification, verification_names),
    WY_FIELD(WyCompile, failed),
    WY_FIELD(WyCompile, duration_ms),
    WY_FIELD(WyCompile, peak_memory),
    WY_FIELD(WyCompile, cpu_ms),
    WY_FIELD(WyCompile, saved_ms),
    WY_ENUM(WyCompile, torch_headers, torch_headers_names),
    {0},
};
WY_DEFINE_RECORD(WyCompile, wy_compile);

static char *path_of(const WyLauncherPlan *plan)
{
    return wy_path(plan->root, plan->recording ? WY_LAUNCHER_RECORDED : WY_LAUNCHER_JOURNAL);
}

bool wy_journal_add(const WyLauncherPlan *plan, const WyCompile *compile, GError **error)
{
    g_autofree char *path = path_of(plan);
    g_autofree char *lock_path = g_strconcat(path, ".lock", NULL);
    g_autofree char *line = wy_record_to_text(&wy_compile_type, compile);
    g_autoptr(WyLock) lock = wy_lock_take(lock_path, true, error);
    g_autoptr(FILE) file = lock ? wy_file_open(path, "ab", error) : NULL;
    return file && ((fprintf(file, "%s\n", line) > 0 && fflush(file) == 0) ||
                    wy_fail_errno(error, "write", path));
}

GPtrArray *wy_journal_read(const WyLauncherPlan *plan)
{
    g_autofree char *path = path_of(plan);
    g_autoptr(GString) text = wy_file_read(path, MAX_JOURNAL_BYTES, NULL);
    g_autoptr(GPtrArray) lines = wy_strings_split(text ? text->str : "", "\n");
    GPtrArray *compiles = wy_record_list(&wy_compile_type);
    WY_EACH (const char, line, lines) {
        WyCompile *compile = wy_record_from_text(&wy_compile_type, line, NULL);
        if (compile)
            g_ptr_array_add(compiles, compile);
    }
    return compiles;
}

GPtrArray *wy_launcher_compiles(const WyStageContext *context)
{
    g_autoptr(WyLauncherPlan) plan = wy_launcher_plan_load(context->attempt->folder, NULL);
    return plan ? wy_journal_read(plan) : wy_record_list(&wy_compile_type);
}

WyTorchHeaders wy_launcher_torch_headers(const WyStageContext *context)
{
    g_autoptr(GPtrArray) compiles = wy_launcher_compiles(context);
    int greatest = -1;
    WY_EACH (const WyCompile, compile, compiles)
        if (!compile->failed)
            greatest = MAX(greatest, (int)compile->torch_headers);
    return greatest < 0 ? WY_TORCH_HEADERS_OTHER : (WyTorchHeaders)greatest;
}

static void report_adjustments(WyStageContext *context, const GPtrArray *compiles)
{
    WY_EACH (const WyCompile, compile, compiles) {
        g_autoptr(GPtrArray) keys = wy_map_keys(compile->adjustments);
        WY_EACH (const char, key, keys)
            wy_stage_adjust(context, key, "%s",
                            (char *)g_hash_table_lookup(compile->adjustments, key));
    }
}

static void report_counts(WyCompiles *counts, const GPtrArray *compiles)
{
    static const char *const outcomes[] = {[WY_HIT_NONE] = "compiled",
                                           [WY_HIT_CALL] = "cached",
                                           [WY_HIT_PYTHON] = "any-python",
                                           [WY_HIT_GPU_CODE] = "host-only"};
    *counts = (WyCompiles){.total = compiles->len};
    WY_EACH (const WyCompile, compile, compiles) {
        counts->cache_hits += compile->hit == WY_HIT_CALL || compile->hit == WY_HIT_PYTHON;
        counts->spent_ms += compile->cpu_ms;
        counts->saved_ms += compile->saved_ms;
        counts->verified += compile->verification == WY_VERIFIED;
        counts->kernels += compile->is_cuda;
        counts->kernels_shared += compile->hit == WY_HIT_GPU_CODE;
    }
    wy_attempt_say("%" PRId64 " of %" PRId64 " compiles came from the cache", counts->cache_hits,
                   counts->total);
    WY_EACH (const WyCompile, compile, compiles)
        fprintf(stderr, "%-10s %7.1f s %6" PRId64 " MB  %s\n", outcomes[compile->hit],
                (double)compile->duration_ms / 1000, compile->peak_memory / WY_MIB,
                compile->source);
    if (counts->verified)
        wy_attempt_say("%" PRId64 " of the hits compiled again to the same code", counts->verified);
}

bool wy_launcher_check_hits(WyStageContext *context)
{
    WyResult *result = context->result;
    g_autoptr(GPtrArray) compiles = wy_launcher_compiles(context);
    WY_EACH (const WyCompile, compile, compiles)
        if (compile->verification == WY_MISMATCH)
            wy_set(&result->cache_mismatch, compile->source);
        else if (compile->verification == WY_UNREPEATABLE)
            wy_strings_addf(result->warnings,
                            "the cached object of %s cannot be verified, since each compile of it "
                            "gives other code",
                            compile->source);
    /* A fault of the farm's would be tried again, and then pass unseen. */
    return !result->cache_mismatch ||
           wy_result_fail(result, WY_FAULT_PACKAGE,
                          "the compile cache gave other code for %s than the compiler does; "
                          "`wheelyard retry` builds the cell without the cache",
                          result->cache_mismatch);
}

/* Files that lack an architecture which the rest of the wheel has. */
static void warn_of_partial(WyResult *result, const GPtrArray *kernels)
{
    g_autoptr(GPtrArray) lacked = wy_strings_new();
    g_autoptr(GPtrArray) sources = wy_strings_new();
    WY_EACH (const WyCompile, compile, kernels)
        WY_EACH (const char, arch, compile->left_out)
            if (!wy_strings_has(result->environment->left_out_archs, arch)) {
                wy_strings_add_once(lacked, arch);
                wy_strings_add_once(sources, compile->source);
            }
    if (sources->len == 0)
        return;
    wy_strings_sort(sources);
    g_autofree char *archs = wy_strings_join(lacked, " ");
    g_autofree char *others = g_strdup_printf(" and %u more", sources->len - 1);
    wy_strings_addf(result->warnings,
                    "not every kernel has code for %s; the package rules that out for %s%s", archs,
                    (char *)sources->pdata[0], sources->len > 1 ? others : "");
}

/* The record says what was built, which may be less than was asked for. */
static void report_archs(WyResult *result, const GPtrArray *compiles)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    g_autoptr(GPtrArray) archs = wy_strings_new();
    bool any_left_out = false;
    WY_EACH (WyCompile, compile, compiles) {
        if (compile->failed || compile->gpu_archs->len == 0)
            continue;
        g_ptr_array_add(kernels, compile);
        wy_strings_extend(archs, compile->gpu_archs);
        any_left_out |= compile->left_out->len > 0;
    }
    if (kernels->len == 0)
        return;

    WyEnvironment *environment = result->environment;
    g_autoptr(GArray) built = wy_gpu_targets_from_archs(archs);
    if (any_left_out)
        g_ptr_array_extend_and_steal(environment->left_out_archs,
                                     wy_gpu_targets_missing(built, environment->gpu_archs));
    g_ptr_array_unref(environment->gpu_archs);
    environment->gpu_archs = wy_gpu_targets_archs(built);
    warn_of_partial(result, kernels);
}

/* Some setup.py files catch the error, and make a wheel without that extension. */
void wy_launcher_warn_of_failures(WyStageContext *context)
{
    g_autoptr(GPtrArray) compiles = wy_launcher_compiles(context);
    g_autoptr(GHashTable) failed = wy_map_new();
    WY_EACH (const WyCompile, compile, compiles)
        if (!compile->failed)
            g_hash_table_remove(failed, compile->source);
        else if (!g_str_has_prefix(compile->source, ".."))
            wy_map_set(failed, compile->source, "");
    g_autoptr(GPtrArray) sources = wy_map_keys(failed);
    g_autofree char *others = g_strdup_printf(" and %u more", sources->len - 1);
    if (sources->len)
        wy_strings_addf(context->result->warnings,
                        "%s%s did not compile, and the build went on; its log has the error",
                        (char *)sources->pdata[0], sources->len > 1 ? others : "");
}

void wy_launcher_report(WyStageContext *context)
{
    g_autoptr(WyLauncherPlan) plan = wy_launcher_plan_load(context->attempt->folder, NULL);
    g_autoptr(GPtrArray) compiles = wy_launcher_compiles(context);
    report_adjustments(context, compiles);
    if (!plan || plan->recording || compiles->len == 0)
        return;
    report_counts(context->result->compiles, compiles);
    report_archs(context->result, compiles);
    wy_link_maps_read(plan->root, context->result->environment->static_links);
}
