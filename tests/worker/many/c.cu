#include "kernel.h"

KERNEL(c, 300)
