/* How evidence and optional binaries bear on a verdict. tests/compat/binaries has the rest. */
#include "wheelyard/compat/verdict/verdict.h"

/* JSON, with single quotes. */
static void *from_text(const WyRecordType *type, const char *text)
{
    g_autofree char *json = wy_replace(text, "'", "\"");
    g_autoptr(GError) error = NULL;
    void *record = wy_record_from_text(type, json, &error);
    g_assert_no_error(error);
    return record;
}

static WyVerdictKind judge(const char *binaries, const char *stack_text, const char *evidence_text)
{
    g_autofree char *text = g_strdup_printf("{'filename': 'a.whl', 'binaries': [%s]}", binaries);
    g_autoptr(WyManifest) manifest = from_text(&wy_manifest_type, text);
    wy_needs_sum(&manifest->needs, manifest->binaries);
    g_autoptr(WyStack) stack = from_text(&wy_stack_type, stack_text);
    g_autoptr(WyEvidence) evidence =
        evidence_text ? from_text(&wy_evidence_type, evidence_text) : NULL;
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(NULL);
    g_autoptr(WyVerdict) verdict = wy_verdict_judge(manifest, stack, evidence, profile_set);
    g_assert_cmpuint(verdict->reasons->len, >, 0);
    return verdict->verdict;
}

#define BINARY(path, needed, more)                                                                 \
    "{'path': '" path "', 'machine': 'x86_64', 'needed': [" needed "]" more "}"
#define IMPORTS(names) ", 'import_groups': [{'names': [" names "]}]"
#define USES_TORCH IMPORTS("'aoti_torch_get_dim'")
#define CORE BINARY("a/_C.so", "'libtorch_cpu.so'", USES_TORCH ", 'gpu_code': {'cubin': ['8.0']}")
#define TARGET "'target': {'torch': '2.13.0', 'cuda': '13.0', 'python': '3.12', 'os': 'linux'}"

static void test_evidence(void)
{
    static const struct {
        const char *stack;
        WyVerdictKind verdict;
    } rows[] = {
        {"{'torch': '2.13.0', 'python': '3.12.4', 'os': 'linux'}", WY_TESTED},
        {"{'torch': '2.13.0', 'gpus': [{'name': 'A10', 'capability': '8.6'}]}", WY_TESTED},
        {"{'torch': '2.13.0', 'gpus': [{'name': 'H100', 'capability': '9.0'}]}", WY_INCOMPATIBLE},
        {"{'torch': '2.13.0', 'python': '3.13'}", WY_LINKS},
        {"{'torch': '2.14.1'}", WY_LINKS},
        {"{'torch': '2.13.0', 'cuda': '12.6'}", WY_LINKS}, /* by its sibling */
        {"{'torch': '2.13.0', 'foreign': true}", WY_UNKNOWN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_cmpint(judge(CORE, rows[i].stack, "{'official': true, " TARGET "}"), ==,
                        rows[i].verdict);
    /* It ran on a torch that someone had installed, which may have been patched. */
    g_assert_cmpint(judge(CORE, rows[0].stack, "{" TARGET "}"), ==, WY_LINKS);
}

static void test_a_smoke_test_does_not_excuse_a_lack_of_gpu_code(void)
{
    const char *binary = BINARY("a/_C.so", "'libtorch_cpu.so'", USES_TORCH);
    const char *stack = "{'torch': '2.13.0', 'gpus': [{'name': 'A10', 'capability': '8.6'}]}";
    g_assert_cmpint(judge(binary, stack, "{'official': true, " TARGET "}"), ==, WY_UNKNOWN);
    const char *jit = "{'official': true, 'waivers': ['" WY_JIT_WAIVER "'], " TARGET "}";
    g_assert_cmpint(judge(binary, stack, jit), ==, WY_TESTED);
}

static void test_optional_binaries(void)
{
    static const struct {
        const char *binaries;
        WyVerdictKind verdict;
    } rows[] = {
        {BINARY("a/video.so", "'libavcodec.so.60'", ""), WY_UNKNOWN},
        {CORE "," BINARY("a/video.so", "'libavcodec.so.60'", ""), WY_LINKS},
        {CORE "," BINARY("a/gpu.so", "'libcudart.so.12'", ""), WY_INCOMPATIBLE},
        {BINARY("a/cu12.so", "'libcudart.so.12'", "") "," BINARY("a/cu13.so", "'libcudart.so.13'",
                                                                 ""),
         WY_LINKS},
        {BINARY("a/_C.so", "'libtorch_cpu.so', 'libother.so'", USES_TORCH) "," BINARY("a/util.so",
                                                                                      "", ""),
         WY_UNKNOWN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_cmpint(judge(rows[i].binaries, "{'torch': '2.13.0'}", NULL), ==, rows[i].verdict);
}

static void test_libraries_in_a_ring(void)
{
    const char *ring =
        BINARY("a/x.so", "'y.so'", "") "," BINARY("a/y.so", "'x.so'", IMPORTS("'f'"));
    g_assert_cmpint(judge(ring, "{'torch': '2.13.0'}", NULL), ==, WY_INCOMPATIBLE);
}

static void test_a_dll_that_is_elf_meets_no_need(void)
{
    const char *binaries =
        BINARY("a/_C.pyd", "'b.dll'", ", 'format': 'pe'") "," BINARY("a/b.dll", "", IMPORTS("'f'"));
    g_assert_cmpint(judge(binaries, "{'torch': '2.13.0'}", NULL), ==, WY_INCOMPATIBLE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/verdict/evidence", test_evidence);
    g_test_add_func("/verdict/no-gpu-code", test_a_smoke_test_does_not_excuse_a_lack_of_gpu_code);
    g_test_add_func("/verdict/optional-binaries", test_optional_binaries);
    g_test_add_func("/verdict/ring", test_libraries_in_a_ring);
    g_test_add_func("/verdict/dll-that-is-elf", test_a_dll_that_is_elf_meets_no_need);
    return g_test_run();
}
