#include "command.h"

#include <stdlib.h>
#include <string.h>

#define REAL_CODE (WY_CODE_CUBIN | WY_CODE_LTO)
#define ANY_CODE (REAL_CODE | WY_CODE_PTX)

static const struct {
    WyCodeKind kind;
    const char *prefix;
} codes[] = {{WY_CODE_CUBIN, "sm"}, {WY_CODE_LTO, "lto"}, {WY_CODE_PTX, "compute"}};

GArray *wy_gpu_targets_new(void)
{
    return g_array_new(false, false, sizeof(WyGpuTarget));
}

static int compare(WyGpuTarget a, WyGpuTarget b)
{
    return a.number != b.number ? a.number - b.number : a.suffix - b.suffix;
}

void wy_gpu_targets_add(GArray *targets, WyGpuTarget target)
{
    guint at = 0;
    while (at < targets->len && compare(wy_gpu_target_at(targets, at), target) < 0)
        at++;
    if (at < targets->len && compare(wy_gpu_target_at(targets, at), target) == 0)
        wy_gpu_target_at(targets, at).kinds |= target.kinds;
    else
        g_array_insert_val(targets, at, target);
}

/* From "90a", and whatever follows that. */
static WyGpuTarget target_from(const char *text, unsigned kinds)
{
    char *rest;
    int number = (int)strtol(text, &rest, 10);
    return (WyGpuTarget){number, (char)(g_ascii_islower(*rest) ? *rest : 0), kinds};
}

static WyGpuTarget target_from_arch(const char *arch)
{
    g_autofree char *joined = wy_replace(arch, ".", "");
    return target_from(joined, WY_CODE_CUBIN | (g_str_has_suffix(arch, "+PTX") ? WY_CODE_PTX : 0));
}

GArray *wy_gpu_targets_from_archs(const GPtrArray *archs)
{
    GArray *targets = wy_gpu_targets_new();
    WY_EACH (const char, arch, archs)
        wy_gpu_targets_add(targets, target_from_arch(arch));
    return targets;
}

GPtrArray *wy_gpu_targets_archs(const GArray *targets)
{
    GPtrArray *archs = wy_strings_new();
    for (guint i = 0; i < targets->len; i++) {
        WyGpuTarget target = wy_gpu_target_at(targets, i);
        wy_strings_addf(archs, "%d.%d%.1s%s", target.number / 10, target.number % 10,
                        &target.suffix, target.kinds & WY_CODE_PTX ? "+PTX" : "");
    }
    return archs;
}

/* nvcc's options. */

static void add_codes(GArray *targets, const char *list, unsigned more_kinds)
{
    g_autoptr(GPtrArray) names = wy_capture_all("\\b([a-z]+_\\d{2,3}[af]?)\\b", list);
    WY_EACH (const char, name, names)
        for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
            if (g_str_has_prefix(name, codes[i].prefix))
                wy_gpu_targets_add(targets,
                                   target_from(strchr(name, '_') + 1, codes[i].kind | more_kinds));
}

GArray *wy_gpu_targets_of(const WyCompilerCommand *command)
{
    GArray *targets = wy_gpu_targets_new();
    const char *arch = NULL;
    bool has_code = false;
    WY_EACH (const char, option, command->gpu_options) {
        if (g_str_has_prefix(option, "-arch=")) {
            arch = option;
            continue;
        }
        g_autofree char *list = wy_substitute("\\barch=\\w+", option, "");
        add_codes(targets, list, 0);
        has_code |= g_str_has_prefix(option, "-code=");
    }
    if (arch && wy_matches("=(native|all)", arch))
        g_array_set_size(targets, 0);
    else if (arch && !has_code)
        add_codes(targets, arch, WY_CODE_PTX);
    return targets;
}

/* With -gencode, a compile asks for link-time optimisation by its codes, and refuses -dlto. */
static bool drop_lto_option(WyCompilerCommand *command)
{
    WY_EACH (const char, word, command->words)
        if (command->sources->len && wy_matches("^(-dlto|--dlink-time-opt|--?lto)$", word)) {
            g_ptr_array_remove_index(command->words, word_index);
            return true;
        }
    return false;
}

void wy_gpu_targets_set(WyCompilerCommand *command, const GArray *targets)
{
    bool is_lto = command->phase != WY_PHASE_LINK && drop_lto_option(command);
    g_ptr_array_set_size(command->gpu_options, 0);
    for (guint t = 0; t < targets->len; t++) {
        WyGpuTarget target = wy_gpu_target_at(targets, t);
        if (is_lto && command->phase == WY_PHASE_OBJECT && target.kinds & WY_CODE_CUBIN)
            target.kinds = (target.kinds & WY_CODE_PTX) | WY_CODE_LTO;
        g_autofree char *name = g_strdup_printf("%d%.1s", target.number, &target.suffix);
        for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
            if (target.kinds & codes[i].kind)
                wy_strings_addf(command->gpu_options, "-gencode=arch=compute_%s,code=%s_%s", name,
                                codes[i].prefix, name);
    }
}

/* The choice. */

static bool is_for(WyGpuTarget target, int number)
{
    bool in_family = target.number / 10 == number / 10 && target.number < number;
    return target.number == number || (target.suffix == 'f' && in_family);
}

/* The suffix with which the package compiles for this GPU; or 0. */
static char own_suffix(const GArray *own, int number, unsigned kinds)
{
    char suffix = 0;
    for (guint i = 0; i < own->len; i++) {
        WyGpuTarget target = wy_gpu_target_at(own, i);
        if (target.suffix && target.kinds & kinds && is_for(target, number))
            suffix = target.suffix;
    }
    return suffix;
}

GArray *wy_gpu_targets_choose(const GArray *own, const GArray *wanted, int local)
{
    unsigned real = 0;
    bool is_specific = own->len > 0, is_local = true;
    for (guint i = 0; i < own->len; i++) {
        WyGpuTarget target = wy_gpu_target_at(own, i);
        real |= target.kinds & REAL_CODE;
        is_specific &= target.suffix != 0;
        is_local &= target.number == local && !target.suffix;
    }
    real = real ? real : WY_CODE_CUBIN;
    int oldest = is_local ? 0 : wy_gpu_target_at(own, 0).number;

    GArray *chosen = wy_gpu_targets_new();
    for (guint i = 0; i < wanted->len; i++) {
        WyGpuTarget target = wy_gpu_target_at(wanted, i);
        char suffix = own_suffix(own, target.number, ANY_CODE);
        if (target.number < oldest || (is_specific && !suffix))
            continue;
        /* Plain PTX serves later GPUs too, so it has a suffix only if the package's must. */
        char ptx_suffix = own_suffix(own, target.number, is_specific ? ANY_CODE : WY_CODE_PTX);
        if (target.suffix)
            suffix = ptx_suffix = target.suffix;
        wy_gpu_targets_add(chosen, (WyGpuTarget){target.number, suffix, real});
        if (target.kinds & WY_CODE_PTX)
            wy_gpu_targets_add(chosen, (WyGpuTarget){target.number, ptx_suffix, WY_CODE_PTX});
    }
    if (chosen->len == 0 && own->len)
        wy_gpu_targets_add(chosen, wy_gpu_target_at(own, 0));
    return chosen;
}

GPtrArray *wy_gpu_targets_missing(const GArray *targets, const GPtrArray *archs)
{
    GPtrArray *missing = wy_strings_new();
    WY_EACH (const char, arch, archs) {
        bool found = false;
        for (guint i = 0; i < targets->len; i++)
            found |= wy_gpu_target_at(targets, i).number == target_from_arch(arch).number;
        if (!found)
            wy_strings_add(missing, arch);
    }
    return missing;
}
