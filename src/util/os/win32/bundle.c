#include "wheelyard/util/os/bundle.h"

#define NO_CONTAINERS "containers need a Linux worker"

GPtrArray *wy_bundle_self(const char *folder, GError **error)
{
    return wy_fail_null(error, WY_ERROR_FAILED, NO_CONTAINERS);
}

bool wy_bundle_program(const char *from, const char *to, GError **error)
{
    return wy_fail(error, WY_ERROR_FAILED, NO_CONTAINERS);
}

char *wy_bundle_user(void)
{
    return g_strdup("0:0");
}
