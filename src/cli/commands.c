/* The commands that need no state folder, and so are in the Windows program too. */
#include "wheelyard/cli/common/commands.h"

const WyCliCommand wy_user_commands[] = {
    {"which", wy_cli_which, "PROJECT [STACK]", "Find the wheel that fits a stack",
     "wheelyard which fused-ops --torch 2.10.0 --python 3.12 --gpu 'RTX 4090'"},
    {"install", wy_cli_install, "PROJECT",
     "Install the wheel that fits an environment, and try its import",
     "wheelyard install fused-ops --env .venv"},
    {"check", wy_cli_check, "FILE [STACK]", "Say whether a wheel loads on a stack, and if not, why",
     "wheelyard check fused_ops.whl --torch 2.10.0 --python 3.12 --gpu H100"},
    {"doctor", wy_cli_doctor, "[FILE] [STACK]",
     "Name the cause of a failed import or build, and the mend",
     "python train.py 2>&1 | wheelyard doctor"},
    {"inspect", wy_cli_inspect, "FILE", "Show what a wheel, .so or .pyd needs and offers",
     "wheelyard inspect fused_ops.whl --symbols"},
    {"torch", wy_cli_torch, "add SOURCE | list | diff A B | pack FILE [LIBRARY...]",
     "Profile, list and compare builds of torch", "wheelyard torch diff 2.4.0 2.4.1"},
    {0},
};

const WyCliCommand wy_release_commands[] = {
    {"init", wy_cli_init, "[FOLDER]", "Write a starting matrix for the project in a folder",
     "wheelyard init ../fused-ops"},
    {"plan", wy_cli_plan, "MATRIX [CELL]", "Show the cells of a matrix, or one cell's settings",
     "wheelyard plan matrix.yaml"},
    {"submit", wy_cli_submit, "MATRIX", "Give a matrix to a coordinator",
     "wheelyard submit matrix.yaml --server http://127.0.0.1:8470 --wait"},
    {"status", wy_cli_status, "[RELEASE]", "Show a release's grid", "wheelyard status 3 --wait"},
    {"logs", wy_cli_logs, "[RELEASE] [CELL]", "Show the logs of a cell, or of a release",
     "wheelyard logs -f torch2.13.0-cu130-py3.12-linux"},
    {"cancel", wy_cli_cancel, "[RELEASE] [CELL...]", "Stop unfinished cells",
     "wheelyard cancel 3 py3.11"},
    {"retry", wy_cli_retry, "[RELEASE] [CELL...]",
     "Run failed and cancelled cells again, from where they stopped",
     "wheelyard retry 3 --from smoke"},
    {0},
};
