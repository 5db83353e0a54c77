#include "../cli.h"

#include "wheelyard/base/limits.h"
#include "wheelyard/compat/diagnosis.h"

WyExitStatus wy_cli_doctor(WyCli *cli, GError **error)
{
    if (!wy_cli_parse(cli, WY_CLI_SERVER | WY_CLI_STACK, NULL, 0, 1, error))
        return WY_EXIT_ERROR;
    const char *path = wy_cli_argument(cli, 0);
    g_autoptr(GString) text = wy_file_read(path ? path : "-", WY_MAX_PASTE_BYTES, error);
    g_autoptr(WyDiagnosis) diagnosis =
        text ? wy_diagnose(text->str, text->len, NULL, cli->shelf, error) : NULL;
    if (!diagnosis)
        return WY_EXIT_ERROR;
    g_autoptr(json_t) json = wy_diagnosis_report(diagnosis);
    wy_cli_print_json(json);
    return diagnosis->cause ? WY_EXIT_YES : WY_EXIT_NO;
}
