#define KERNEL(name, digit)                                                                        \
    __global__ void name##_kernel(int *out)                                                        \
    {                                                                                              \
        *out = digit;                                                                              \
    }                                                                                              \
    extern "C" int name(void)                                                                      \
    {                                                                                              \
        return digit;                                                                              \
    }
