#include "target.h"

#include "../../src/compat/binary/cursor.h"
#include "wheelyard/compat/stack/gpu.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autoptr(FILE) file = fuzz_open(data, size);
    g_autoptr(WySource) source = wy_source_new(file);
    g_autoptr(WyBinary) binary = wy_binary_new();
    wy_fatbin_read(wy_cursor_whole(source), binary);
    const WyGpuCode *code = &binary->gpu_code;

    WY_EACH (const char, arch, code->cubin)
        g_assert_true(wy_gpu_code_has_arch(code, arch));
    g_assert_true(!code->ptx->len == !code->ptx_version);
    wy_gpu_fit(code, "9.0");
    return 0;
}
