#include "wheelyard/cli/user/commands.h"

const WyCliCommand wy_user_commands[] = {
    {"which", wy_cli_which, "PROJECT [STACK]", "Find the wheel that fits a stack",
     "wheelyard which flash-attn --torch 2.10.0 --python 3.12 --gpu 'RTX 4090'"},
    {"install", wy_cli_install, "PROJECT",
     "Install the wheel that fits an environment, and check that it imports",
     "wheelyard install flash-attn"},
    {"check", wy_cli_check, "FILE [STACK]", "Say whether a wheel loads on a stack, and if not, why",
     "wheelyard check fused_ops.whl --torch 2.10.0 --python 3.12 --gpu H100"},
    {"doctor", wy_cli_doctor, "[FILE] [STACK]",
     "Explain why an import or build failed, and how to fix it",
     "python train.py 2>&1 | wheelyard doctor"},
    {"inspect", wy_cli_inspect, "FILE", "Show what a wheel, .so or .pyd needs and provides",
     "wheelyard inspect fused_ops.whl --symbols"},
    {"torch", wy_cli_torch, "add SOURCE | list | diff A B | pack FILE [LIBRARY...]",
     "Profile, list and compare builds of torch", "wheelyard torch diff 2.4.0 2.4.1"},
    {"update", wy_cli_update, "[URL]",
     "Load newer data about torch, CUDA and the sources of wheels",
     "wheelyard update https://example.org/wheelyard-data.bundle"},
    {0},
};
