#include "kernel.h"

KERNEL(e, 50000)
