#include "kernel.h"

KERNEL(d, 4000)
