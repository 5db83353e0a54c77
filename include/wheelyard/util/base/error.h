/* Errors are GErrors whose message is a sentence for the user: what is wrong, and the fix. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define WY_ERROR (wy_error_quark())
GQuark wy_error_quark(void);

typedef enum {
    WY_ERROR_INPUT,     /* the input is wrong; the same call will fail again */
    WY_ERROR_NOT_FOUND, /* the input names something that does not exist */
    WY_ERROR_DENIED,    /* the caller has no right to this */
    WY_ERROR_BUSY,      /* another process holds what is needed */
    WY_ERROR_FAILED,    /* the input may be right, but the work could not be carried out */
} WyErrorCode;

void wy_error_set(GError **error, WyErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Sets "cannot VERB PATH: REASON" from errno. */
void wy_error_set_errno(GError **error, const char *verb, const char *path);

/* `return wy_fail(error, WY_ERROR_INPUT, "...")`, in a function that returns bool or a pointer. */
#define wy_fail(...) (wy_error_set(__VA_ARGS__), false)
#define wy_fail_null(...) (wy_error_set(__VA_ARGS__), NULL)
#define wy_fail_errno(...) (wy_error_set_errno(__VA_ARGS__), false)

/* Whether the caller's input is at fault, so that trying again cannot help. */
bool wy_error_is_input(const GError *error);
