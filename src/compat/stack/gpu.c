#include "wheelyard/compat/stack/gpu.h"

#include "wheelyard/compat/stack/data.h"

#include <stdlib.h>

static const WyField wy_gpu_generation_fields[] = {
    WY_FIELD_WITH(WyGpuGeneration, capability, .required = true),
    WY_FIELD(WyGpuGeneration, names),
    {0},
};
WY_DEFINE_RECORD(WyGpuGeneration, wy_gpu_generation);

typedef struct {
    GPtrArray *gpus;
} Table;

static const WyField gpus_fields[] = {WY_RECORDS(Table, gpus, wy_gpu_generation_type), {0}};
const WyDataTable wy_gpus_table = {"gpus.yaml", &(const WyRecordType){sizeof(Table), gpus_fields}};

const GPtrArray *wy_gpu_generations(void)
{
    const Table *loaded = wy_data_table(&wy_gpus_table);
    return loaded->gpus;
}

char *wy_parse_gpu_arch(const char *text, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_autoptr(GPtrArray) parts =
        wy_captures("^(sm_?|compute_)?([3-9]|[12]\\d)\\.?(\\d)([af]?) *(\\+ *ptx)?$", lower);
    if (!parts)
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" is not a GPU architecture; write it as 8.0, 9.0a or 12.0+PTX",
                            text);
    bool ptx = *(char *)parts->pdata[5] || wy_equal(parts->pdata[1], "compute_");
    return g_strdup_printf("%s.%s%s%s", (char *)parts->pdata[2], (char *)parts->pdata[3],
                           (char *)parts->pdata[4], ptx ? "+PTX" : "");
}

/* "GeForce RTX3090Ti" has the words geforce, rtx, 3090 and ti. */
static GPtrArray *words_of(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *spaced =
        wy_substitute("(?<=[rg]tx)(?=[\\da])|(?<=\\d{3})(?=ti|super|d\\b|ada)", lower, " ");
    GPtrArray *words = wy_capture_all("([a-z0-9]+)", spaced);
    /* People leave out the series of a consumer card. */
    if (wy_matches("\\b[2-5]0[5-9]0\\b", spaced))
        wy_strings_add_once(words, "rtx");
    if (wy_matches("\\b1[06][5-8]0\\b", spaced))
        wy_strings_add_once(words, "gtx");
    return words;
}

static bool has_all(const GPtrArray *words, const GPtrArray *wanted)
{
    WY_EACH (const char, word, wanted)
        if (!wy_strings_has(words, word))
            return false;
    return true;
}

char *wy_gpu_capability(const char *text)
{
    g_autofree char *arch = wy_parse_gpu_arch(text, NULL);
    if (arch)
        return wy_capture("^([\\d.]+)", arch);

    g_autoptr(GPtrArray) words = words_of(text);
    const char *best = NULL;
    guint best_length = 0;
    WY_EACH (const WyGpuGeneration, generation, wy_gpu_generations())
        WY_EACH (const char, name, generation->names) {
            g_autoptr(GPtrArray) wanted = words_of(name);
            if (wanted->len > best_length && has_all(words, wanted)) {
                best = generation->capability;
                best_length = wanted->len;
            }
        }
    return g_strdup(best);
}

typedef struct {
    int number; /* 8.6 is 86 */
    char suffix;
} Arch;

static Arch arch_of(const char *text)
{
    char *rest;
    long major = strtol(text, &rest, 10);
    long minor = *rest == '.' ? strtol(rest + 1, &rest, 10) : 0;
    int number = (int)(CLAMP(major, 0, 1000) * 10 + CLAMP(minor, 0, 9));
    return (Arch){number == 101 ? 110 : number, *rest}; /* one chip, renamed in CUDA 13 */
}

static bool is_jetson(int number)
{
    return number == 53 || number == 62 || number == 72 || number == 87;
}

static bool runs_on(Arch code, bool is_ptx, int device)
{
    bool same_family = code.number / 10 == device / 10 && code.number <= device;
    if (code.suffix == 'a' || (!is_ptx && is_jetson(code.number)))
        return code.number == device;
    /* Desktop cubins run on a Jetson from CUDA 13.2 on, so they are no proof against one. */
    return is_ptx && code.suffix != 'f' ? code.number <= device : same_family;
}

WyGpuFit wy_gpu_fit(const WyGpuCode *code, const char *capability)
{
    int device = arch_of(capability).number;
    WY_EACH (const char, name, code->cubin)
        if (runs_on(arch_of(name), false, device))
            return WY_GPU_FIT_CUBIN;
    WY_EACH (const char, name, code->ptx)
        if (runs_on(arch_of(name), true, device))
            return WY_GPU_FIT_PTX;
    return WY_GPU_FIT_NONE;
}

/* A package that is asked for 9.0 may build 9.0a, which serves the same GPU. */
static bool has_arch(const GPtrArray *archs, Arch wanted)
{
    WY_EACH (const char, name, archs) {
        Arch arch = arch_of(name);
        if (arch.number == wanted.number &&
            (!g_ascii_isalpha(wanted.suffix) || arch.suffix == wanted.suffix))
            return true;
    }
    return false;
}

bool wy_gpu_code_has_arch(const WyGpuCode *code, const char *arch)
{
    return has_arch(code->cubin, arch_of(arch)) &&
           (!g_str_has_suffix(arch, "+PTX") || has_arch(code->ptx, arch_of(arch)));
}

/* That is those for data centres, Jetsons and some professional cards. A capability names none. */
bool wy_gpu_takes_cuda_compat(const char *name)
{
    g_autofree char *arch = wy_parse_gpu_arch(name, NULL);
    return !arch && !wy_matches("(?i)geforce|gtx|titan|(?<!\\d)[1-5][06][5-9]0(?!\\d)", name);
}
