#include "../cli.h"

WyExitStatus wy_cli_doctor(WyCli *cli, GError **error)
{
    wy_error_set(error, WY_ERROR_FAILED, "doctor is not written yet");
    return WY_EXIT_ERROR;
}
