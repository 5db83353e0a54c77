#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_binary(data, size, "\177ELF", "fuzzed.so");
    return 0;
}
