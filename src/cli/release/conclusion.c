/* What is printed at the end of a release: its grid, how to install a wheel, and the state of the
 * targets. */
#include "wheelyard/cli/release/release.h"

#include "wheelyard/cli/release/targets.h"
#include "wheelyard/compat/resolver/which.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/system.h"

#include <string.h>

static WyAnswer *ask_which(WyClient *client, const char *project, const WyCellReport *cell)
{
    g_autoptr(WyWheelName) name = wy_wheel_name_parse(cell->wheel, NULL);
    g_autofree char *version = wy_version_public(name->version);
    g_autoptr(json_t) reply = wy_client_get(
        client, NULL, "/which/%s?torch=%s&cuda=%s&python=%s&os=%s&version=%%3D%%3D%s%s%s", project,
        cell->torch, cell->cuda, cell->python, cell->os, version, cell->variant ? "&variant=" : "",
        cell->variant ? cell->variant : "");
    return reply ? wy_record_from_json(&wy_answer_type, reply, NULL) : NULL;
}

static void print_install(WyClient *client, const WyStatus *status, bool built_here)
{
    const WyCellReport *chosen = NULL;
    WY_EACH (const WyCellReport, cell, status->cells)
        if (cell->state == WY_CELL_PUBLISHED && wy_status_is_listed(cell) && !cell->torch_source &&
            wy_equal(cell->os, wy_system_os()))
            chosen = cell;
    g_autoptr(WyAnswer) answer = chosen ? ask_which(client, status->project, chosen) : NULL;
    if (!answer || !answer->match)
        return;

    const WyMatch *match = answer->match;
    wy_cli_print(
        "\n`wheelyard which %s` picks the wheel for any stack. For Python %s and torch %s:\n  %s\n",
        status->project, chosen->python, chosen->torch, match->install);
    g_autofree char *uv_path = wy_system_find_uv(NULL);
    if (!built_here || !uv_path || !match->evidence || !match->evidence->official)
        return;
    g_autofree char *uv = wy_text_shell_word(uv_path);
    g_autofree char *python = wy_text_shell_word(match->evidence->interpreter);
    wy_cli_print("Or, into a new environment:\n  %s venv --clear --no-project --python %s try-%s "
                 "&& %s%s --python try-%s\n",
                 uv, python, status->project, uv, match->install_uv + strlen("uv"),
                 status->project);
}

WyExitStatus wy_status_conclude(WyCli *cli, WyClient *client, const WyStatus *status,
                                bool built_here)
{
    wy_status_print(cli, status);
    if (!cli->json)
        print_install(client, status, built_here);
    bool synced =
        !status->finished || (built_here ? wy_cli_targets_check(client)
                                         : wy_cli_targets_confirm(client, WY_AFTER_RELEASE));
    return synced ? wy_status_exit(status) : WY_EXIT_NO;
}
