#include "wheelyard/util/os/system.h"

/* libcurl asks Windows itself. */
const char *wy_system_authorities(void)
{
    return NULL;
}
