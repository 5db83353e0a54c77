#include "kernel.h"

KERNEL(b, 20)
