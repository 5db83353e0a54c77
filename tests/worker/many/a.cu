#include "kernel.h"

KERNEL(a, 1)
