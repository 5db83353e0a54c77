/*
 * Many packages give one list of architectures to all their files, though some of those use what
 * only newer GPUs have, or only one. No name or flag tells which, so the compiler is asked.
 */
#include "private.h"

#include <stdlib.h>

/* As nvcc's front end, the preprocessor and ptxas give one. */
#define SOURCE_ERROR "(?:\\(\\d+\\): |:\\d+:\\d+: |, line \\d+; )(error\\b[^\\r\\n]*)"
/* A syntax error, and a warning that -Werror has raised. */
#define MISTAKE "^error(: expected | #\\d+-D)"
/* A file that could not be read or written, and a compiler that did not run to its end. */
#define ACCIDENT                                                                                   \
    "(?i)(fatal|catastrophic|internal( compiler)?) error|killed|died due to signal|"               \
    "segmentation fault|out of memory|bad_alloc|no space left"

typedef struct {
    WyCompilerCommand *trial;
    int oldest; /* by what ptxas has said so far */
    bool unsure;
} Search;

char *wy_gpu_refusal(const char *log)
{
    g_autofree char *first = wy_capture(SOURCE_ERROR, log);
    bool counts = first && !wy_matches(MISTAKE, first) && !wy_matches(ACCIDENT, log);
    return counts ? g_steal_pointer(&first) : NULL;
}

static bool is_refusal(Search *search, const char *log)
{
    g_autoptr(GPtrArray) needs = wy_capture_all("requires \\.target sm_(\\d{2,3}) or higher", log);
    WY_EACH (const char, number, needs)
        search->oldest = MAX(search->oldest, (int)strtol(number, NULL, 10));
    g_autofree char *refusal = wy_gpu_refusal(log);
    return refusal;
}

static bool compiles_for(Search *search, WyGpuTarget target)
{
    if (search->unsure || target.number < search->oldest)
        return false;
    g_autoptr(GArray) alone = wy_gpu_targets_new();
    wy_gpu_targets_add(alone, (WyGpuTarget){target.number, target.suffix, WY_CODE_CUBIN});
    wy_gpu_targets_set(search->trial, alone);
    g_autoptr(GPtrArray) argv = wy_compiler_command_argv(search->trial);
    g_autoptr(WyExit) exit = wy_command_run(&(WyCommand){argv}, NULL);
    bool compiled = exit && wy_exit_ok(exit);
    search->unsure = !compiled && (!exit || !is_refusal(search, exit->log->str));
    return compiled;
}

/* A file that compiles for a plain architecture must do so for all later ones. */
static void keep_from_the_first(Search *search, const GArray *tried, GArray *kept)
{
    bool has_plain = false;
    for (guint i = 0; i < tried->len; i++) {
        WyGpuTarget target = wy_gpu_target_at(tried, i);
        if (has_plain || compiles_for(search, target)) {
            wy_gpu_targets_add(kept, target);
            has_plain |= !target.suffix;
        }
    }
}

static bool has(const GArray *targets, WyGpuTarget target)
{
    for (guint i = 0; i < targets->len; i++)
        if (wy_gpu_target_at(targets, i).number == target.number)
            return true;
    return false;
}

GArray *wy_gpu_fallback(const WyCompilerCommand *command, const GArray *tried, const GArray *own,
                        const char *log, const char *scratch)
{
    g_autofree char *output = wy_path(scratch, "trial.cubin");
    g_autoptr(WyCompilerCommand) trial = wy_compiler_command_until(command, "-cubin", output);
    Search search = {trial};
    if (!is_refusal(&search, log))
        return NULL;

    /* A plain mistake is the likeliest cause, and should not cost a trial for each architecture. */
    bool is_about_instructions = wy_matches("(?m)^ptxas .*\\.target", log);
    if (!is_about_instructions &&
        (tried->len < 2 || !compiles_for(&search, wy_gpu_target_at(tried, tried->len - 1))))
        return NULL;

    g_autoptr(GArray) kept = wy_gpu_targets_new();
    keep_from_the_first(&search, tried, kept);
    if (kept->len == tried->len)
        return NULL;
    for (guint i = 0; i < own->len && kept->len == 0; i++) {
        WyGpuTarget target = wy_gpu_target_at(own, i);
        if (!has(tried, target) && compiles_for(&search, target))
            wy_gpu_targets_add(kept, target);
    }
    return kept->len && !search.unsure ? g_steal_pointer(&kept) : NULL;
}
