#include "wheelyard/util/base/error.h"

#include <errno.h>

G_DEFINE_QUARK(wheelyard, wy_error)

void wy_error_set(GError **error, WyErrorCode code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(WY_ERROR, (int)code, format, args));
    va_end(args);
}

void wy_error_set_errno(GError **error, const char *verb, const char *path)
{
    int number = errno;
    bool misnamed = number == ENOENT || number == ENOTDIR || number == EISDIR;
    wy_error_set(error, misnamed ? WY_ERROR_NOT_FOUND : WY_ERROR_FAILED, "cannot %s %s: %s", verb,
                 path, g_strerror(number));
}

bool wy_error_is_input(const GError *error)
{
    return g_error_matches(error, WY_ERROR, WY_ERROR_INPUT) ||
           g_error_matches(error, WY_ERROR, WY_ERROR_NOT_FOUND) || error->domain == G_OPTION_ERROR;
}
